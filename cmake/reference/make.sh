#!/bin/sh
# make.sh DOXYGEN VERSION FOLDER: makes the pages in FOLDER/man3. Run it in the source tree.
set -eu
rm -rf "$3/man3"
mkdir -p "$3"
PLUGREG_VERSION=$2 PLUGREG_PAGES=$3 "$1" cmake/reference/Doxyfile
cd "$3/man3"

# Doxygen also writes a page for each file, under names such as log.h that are not ours to take.
find . -type f \( -name '*.h.3' -o ! -iname 'plugreg*' \) -exec rm {} +

# Doxygen has no setting for these, in order:
# - The date goes, since it would differ between builds.
# - Code is set in italics, since a terminal has no font for it.
# - SYNOPSIS becomes a full heading.
# - A macro's string gets its double quotes back.
sed -i -e '1s/^\(\.TH "[^"]*" 3\) "[^"]*"/\1 ""/' \
    -e 's/\\f[CR]/\\fI/g' \
    -e 's/^\.SS "SYNOPSIS"/.SH SYNOPSIS/' \
    -e "/^\.RI \"#define/s/'/\\\\(dq/g" ./*.3
