# shellcheck shell=bash
# shellcheck disable=SC2016 # the loader expands $ORIGIN, not the shell
# What dlopen refuses, a private copy refuses. And where the folder of copies cannot be, a memfd is.
# shellcheck source=tests/loader/common.sh
source "$(dirname "$0")/common.sh"
opener "$work/open"

# mounted OPTIONS COMMAND...: with plugin.so on a new file system at disk.
mounted() {
    mkdir -p disk
    unshare -rm sh -c 'mount -t tmpfs -o "mode=700,$0" none disk && cp plugin.so disk && exec "$@"' "$@"
}

need_mounts() {
    plugin plugin.so 1
    mounted exec true 2>/dev/null || skip "no mount namespace"
}

test_a_file_on_a_noexec_mount() {
    need_mounts
    agrees '* gives 1' 'place copy' mounted exec "$work/open" disk/plugin.so
    agrees 'refused*' 'place copy' mounted noexec "$work/open" disk/plugin.so
    matches "$(WAY=place mounted noexec "$work/open" disk/plugin.so)" '*noexec*'
    matches "$(WAY=copy mounted noexec "$work/open" disk/plugin.so)" '*noexec*'
}

test_a_folder_of_copies_that_is_noexec_or_full() {
    need_mounts
    export WAY=copy PLUGREG_COPY_DIR=disk
    matches "$(mounted noexec "$work/open" ./plugin.so 2>&1)" '*from a memfd*noexec* gives 1'
    matches "$(mounted size=20k "$work/open" ./plugin.so 2>&1)" '*from a memfd*No space* gives 1'
}

test_a_copy_on_overlayfs_is_locked_while_it_is_open() {
    mkdir lower upper scratch merged
    local mount='mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=scratch none merged'
    unshare -rm sh -c "$mount" 2>/dev/null || skip "no overlayfs"
    library plugin.so '#include <stdlib.h>
        int value(void) { return system("flock -xn merged/plugreg-*/*/plugin.so true") != 0; }'
    matches "$(WAY=copy PLUGREG_COPY_DIR=merged unshare -rm sh -c "$mount"' &&
        "$0" ./plugin.so && flock -xn merged/plugreg-*/*/plugin.so echo free' "$work/open")" '* gives 1?free'
    chmod -R u+rwx scratch
}

test_a_level_that_the_processor_lacks() {
    [[ $(uname -m) == x86_64 ]] || skip "levels are x86-64's"
    local note='__asm__(".section .note.gnu.property, \"a\", @note; .balign 8; .long 4, 16, 5;"
        ".asciz \"GNU\"; .long 0xc0008002, 4, " LEVEL ", 0; .text"); int value(void) { return 1; }'
    library base.so "$note" -DLEVEL='"1"' -Wl,-rpath,'$ORIGIN'
    library future.so "$note" -DLEVEL='"16"' -Wl,-rpath,'$ORIGIN'
    agrees '* gives 1' copy "$work/open" ./base.so
    agrees '*' copy "$work/open" ./future.so
}

test_origin_in_a_setgid_program() {
    cp "$work/open" open
    if ! chgrp "$(($(id -g) + 1))" open 2>/dev/null || findmnt -no OPTIONS -T . | grep -q nosuid; then
        skip "no setgid program can be made"
    fi
    chmod g+s open
    plugin plugin.so 1
    agrees 'refused*' 'place copy' ./open '$ORIGIN/plugin.so'

    local uses='int part(void); int value(void) { return part(); }'
    library own/libpart.so 'int part(void) { return 5; }'
    library first.so "$uses" -Lown -lpart -Wl,-rpath,'$ORIGIN/own'
    library inner.so "$uses" -Lown -lpart -Wl,-rpath,'/.$ORIGIN/own'
    cp first.so needed.so
    patchelf --replace-needed libpart.so '$ORIGIN/own/libpart.so' needed.so
    agrees '* gives 5' 'place copy' ./open ./first.so
    local name
    for name in inner needed; do
        agrees '* gives 5' 'place copy' "$work/open" "./$name.so"
        agrees 'refused*' 'place copy' ./open "./$name.so"
    done
    # Its user could change a named copy.
    WAY=copy strace -o trace -e trace=mkdir,memfd_create ./open ./plugin.so >/dev/null || skip "no strace"
    matches "$(grep -o '^[a-z_]*(' trace)" 'memfd_create('
}

run_tests
