# shellcheck shell=bash
# Each script works in a new folder, and runs each of its functions named test_* in a subfolder.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset LD_LIBRARY_PATH GLIBC_TUNABLES PLUGREG_LOG
export PLUGREG_COPY_DIR=$work LC_ALL=C DEBUGINFOD_URLS=
ulimit -c 0

headers=(-D_GNU_SOURCE -I"$here/../../include" -I"${BUILD:?}/include")
# By its whole path, so that a program needs no search path of its own to find it.
cp "$BUILD/lib/libplugreg.so.2" "$work/libplugreg.so.2"
patchelf --set-soname "$work/libplugreg.so.2" "$work/libplugreg.so.2"
plugreg=("$work/libplugreg.so.2" -ldl)

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 0
}

# library OUT TEXT [ARGS...]
library() {
    mkdir -p "$(dirname "$1")"
    "${CC:?}" -g -fPIC -shared -o "$1" -x c - -x none "${@:3}" <<<"$2"
}

# plugin OUT NUMBER [ARGS...]: its function `value` gives that number.
plugin() {
    library "$1" "int value(void) { return $2; }" "${@:3}"
}

# opener OUT [ARGS...]: opener.c as a program, or with -shared as a library.
opener() {
    [[ -e $work/opener.o ]] || "$CC" -g -fPIC -c -o "$work/opener.o" "${headers[@]}" "$here/opener.c"
    mkdir -p "$(dirname "$1")"
    "$CC" -o "$1" "$work/opener.o" "${@:2}" "${plugreg[@]}"
}

# matches TEXT PATTERN
matches() {
    # shellcheck disable=SC2053 # it is a pattern
    [[ $1 == $2 ]] || fail "expected $2, got: $1"
}

# agrees PATTERN WAYS COMMAND...: dlopen's answer matches, and each way of ours gives the same.
agrees() {
    local theirs ours way
    theirs=$(WAY=dlopen "${@:3}")
    matches "$theirs" "$1"
    for way in $2; do
        ours=$(WAY=$way "${@:3}")
        [[ ${ours%%:*} == "${theirs%%:*}" ]] || fail "dlopen: $theirs; $way: $ours"
    done
}

run_tests() {
    local name
    for name in $(compgen -A function test_); do
        echo "$name"
        mkdir "$work/$name"
        (
            cd "$work/$name"
            "$name"
        )
    done
}
