# shellcheck shell=bash
# On a shared file system each look-up by path is a round trip, for every rank.
# shellcheck source=tests/loader/common.sh
source "$(dirname "$0")/common.sh"
strace -o /dev/null true || exit 77
opener "$work/open"

# count WAY NAME: the system calls with a path, but for the marks and those on a descriptor.
count() {
    WAY=$1 strace -f -o trace -e trace=%file -E LD_LIBRARY_PATH="$folders" "$work/open" "$2" >answer
    matches "$(<answer)" '* gives *'
    sed -n '/"trace begins"/,/"trace ends"/p' trace | grep -cE '^[^"]*"([^"t]|t[^r])'
}

at_most_half_as_many_again() {
    mkdir -p module{1..8}
    folders=$(printf '%s:' "$PWD"/module{1..7})$PWD/module8
    local theirs ours
    theirs=$(count dlopen "$1")
    ours=$(count place "$1")
    echo "$1: $ours look-ups against dlopen's $theirs"
    ((ours > theirs && ours * 2 <= theirs * 3))
}

test_a_plugin_with_many_parts() {
    local i parts=()
    plugin part.so 0
    mkdir module8
    for i in {1..20}; do
        cp part.so "module8/libpart$i.so"
        parts+=("-lpart$i")
    done
    plugin module8/libnet.so 1 -Lmodule8 -Wl,--no-as-needed "${parts[@]}"
    at_most_half_as_many_again libnet.so
}

test_real_libraries() {
    at_most_half_as_many_again libopenblas.so.0
    at_most_half_as_many_again libmpi.so.40
    at_most_half_as_many_again libfabric.so.1
}

run_tests
