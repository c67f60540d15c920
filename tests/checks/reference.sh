# shellcheck shell=bash
# make the man pages, and require a full entry for each public call and macro
cd "${root:?}" || exit
need "${build_packages[@]:?}" doxygen man-db

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
faults=0
complain() {
    echo "reference: $*" >&2
    faults=$((faults + 1))
}

# make_pages SOURCE FOLDER: prints Doxygen's warnings.
make_pages() {
    (cd "$1" && sh cmake/reference/make.sh doxygen 1.0 "$2" 2>&1)
}

warnings=$(make_pages . "$work/man")
[[ -z $warnings ]] || complain "Doxygen warns (in a header, the line may be an earlier one):"$'\n'"$warnings"
pages=$work/man/man3
warnings=$(groff -man -Tutf8 -z -ww "$pages"/*.3 2>&1)
[[ -z $warnings ]] || complain "groff warns:"$'\n'"$warnings"
[[ $(man -M "$work/man" 3 plugreg_slot_load) == *PLUGREG_FIXED* ]] || complain "man finds no page"

# entry NAME: the page as a reader sees it, with each paragraph on one line.
entry() {
    groff -man -Tascii -P-cbou -rLL=2000n "$pages/$1.3" | tr -s ' '
}

# The exports, less the adapters' node and the names that end in an underscore.
mapfile -t calls < <(sed -sn '/^PLUGREG_PRIVATE/,$d; s/^ *\(plugreg_[a-z0-9_]*[a-z0-9]\);$/\1/p' cmake/abi/*.map)
mapfile -t macros < <(grep -h --exclude=adapter.h '^#define' include/plugreg/*.h |
    sed -n 's/^#define \(PLUGREG_[A-Z0-9_]*[A-Z0-9]\)[( ].*/\1/p')
[[ " ${calls[*]} " == *' plugreg_slot_load '* && " ${macros[*]} " == *' PLUGREG_PARAM_INT '* ]]

for name in "${calls[@]}" "${macros[@]}"; do
    if [[ ! -f $pages/$name.3 ]]; then
        complain "$name has no page; give it a /** comment */"
        continue
    fi
    text=$(entry "$name")
    [[ $text =~ $'NAME\n '$name\ -\ [A-Z][^$'\n']*\.$'\n' ]] ||
        complain "$name: the comment's first line must be a whole sentence"
    [[ $text == *'#include <plugreg/'* ]] || complain "$name: its page names no header"
    while read -r argument; do
        [[ ${text%%DESCRIPTION*} =~ [\ *\(]"$argument"[,\)] ]] || complain "$name has no argument $argument"
    done < <(sed -n '/^ Parameters$/,/^$/s/^ \([a-z_]*\) .*/\1/p' <<<"$text")
    [[ $name == plugreg_* ]] || continue
    [[ $text =~ [\ *]$name\ ?\( ]] || complain "$name: its page has no prototype"
    [[ $text =~ $'\n Threads\n '[A-Z] ]] || complain "$name: say with @threads who may call it"
    # That a status is returned is a rule for all, so only other results must be described.
    [[ $text =~ (void|enum\ plugreg_status)\ $name\ \( || $text == *$'\n Returns\n'* ]] ||
        complain "$name: describe its result with @return"
done

# Doxygen 1.9.4 does not warn of an enum's value that has no comment. It leaves it out of VALUES.
values=$(sed -sn '/^\.SH "VALUES"/,$p' "$pages"/*.3)
while read -r name; do
    [[ $values == *"\\fI$name \\fP"* ]] || complain "$name has no comment"
done < <(grep -h --exclude=adapter.h '^    PLUGREG_' include/plugreg/*.h |
    sed -n 's/^    \(PLUGREG_[A-Z0-9_]*[A-Z0-9]\)\( = .*\)\?,\( .*\)\?$/\1/p')

while read -r name; do
    [[ -f $pages/$name.3 ]] || complain "a page refers to $name(3), which does not exist"
done < <(grep -ohiE 'plugreg[a-z0-9_-]*\(3\)' "$pages"/*.3 | sed 's/(3)//' | sort -u)

while read -r name; do
    [[ ! -e $pages/$name.3 ]] || complain "$name is private, and has a page"
done < <(sed -n '/^PLUGREG_PRIVATE/,$s/^ *\(plugreg_.*\);$/\1/p' cmake/abi/libplugreg.map)
if grep -E '\<(plugreg|PLUGREG)_[A-Za-z0-9_]*_\>' "$pages"/*.3; then
    complain "those pages show a private name"
fi

# Another folder and another day must give the same bytes.
mkdir "$work/other source"
cp -r cmake include "$work/other source"
SOURCE_DATE_EPOCH=86400 make_pages "$work/other source" "$work/other man" >/dev/null
diff -r "$work/man" "$work/other man" >&2 || complain "the pages differ between builds"

configure() {
    cmake -S . -B "$work/build" -G Ninja -DBUILD_TESTING=OFF -DPLUGREG_BENCH=OFF -DPLUGREG_ADAPTERS=OFF \
        -DPLUGREG_CLI=OFF -DCMAKE_DISABLE_FIND_PACKAGE_Doxygen=ON "$@" 2>&1
}
if ! output=$(configure) || [[ $output != *'need Doxygen'* ]]; then
    complain "without Doxygen, CMake must go on and say why there are no pages"
fi
if output=$(configure -DPLUGREG_MAN=ON) || [[ $output != *'PLUGREG_MAN is on'* ]]; then
    complain "without Doxygen, PLUGREG_MAN=ON must be an error"
fi

((faults == 0)) || exit 1
echo "reference: ${#calls[@]} calls and ${#macros[@]} macros have their entries"
