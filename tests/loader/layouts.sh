# shellcheck shell=bash
# shellcheck disable=SC2016 # the loader expands $ORIGIN and its kin, not the shell
# A name gives the same file as dlopen, in place and as a copy, however the folders are laid out.
# shellcheck source=tests/loader/common.sh
source "$(dirname "$0")/common.sh"
both='place copy'
opener "$work/open"
loader=$(patchelf --print-interpreter "$work/open")
libc=$(ldd "$work/open" | awk '$1 == "libc.so.6" { print $3 }')
runpath=-Wl,--enable-new-dtags,-rpath
rpath=-Wl,--disable-new-dtags,-rpath

# outer OUT [ARGS...]: a program that leaves the work to the library that it is linked with.
outer() {
    "$CC" -o "$1" -x c - -x none "${@:2}" -Wl,--allow-shlib-undefined \
        <<<'int open_all(int, char **); int main(int c, char **v) { return open_all(c - 1, v + 1); }'
}

test_a_bundle_with_its_own_c_library() {
    plugin bundle/libz.so.1 1
    cp "$libc" bundle
    agrees '*/bundle/libz.so.1 gives 1' "$both" env LD_LIBRARY_PATH="$PWD/bundle" "$work/open" libz.so.1
}

test_a_program_that_the_loader_was_told_to_run() {
    plugin given/libz.so.1 1
    plugin ignored/libz.so.1 2
    plugin app/own/libown.so 3
    opener app/open "$runpath"',$ORIGIN/own'
    local run=(env LD_LIBRARY_PATH="$PWD/ignored" "$loader" --library-path given app/open)
    agrees '* gives 1' "$both" "${run[@]}" libz.so.1
    agrees '* gives 3' "$both" "${run[@]}" libown.so
}

test_a_loader_with_a_cache_of_its_own() {
    plugin prefix/libcached.so.1 1 -Wl,-soname,libcached.so.1
    PATH=$PATH:/sbin:/usr/sbin ldconfig -X -f /dev/null -C ld.so.cache "$PWD/prefix"
    # Its path is fixed when glibc is built. This one has the same length.
        sed 's|/etc/ld.so.cache\x00|/mnt/ld.so.cache\x00|' "$loader" >ld.so
    chmod +x ld.so
    local with_cache=(unshare -rm sh -c 'mount --bind . /mnt && exec "$@"' sh)
    "${with_cache[@]}" true 2>/dev/null || skip "no mount namespace"
    agrees '* gives 1' "$both" "${with_cache[@]}" ./ld.so "$work/open" libcached.so.1
}

test_lib_and_platform_in_names_and_search_paths() {
    local token folder
    for token in LIB PLATFORM; do
        opener "open$token" "$runpath,$PWD/\$$token"
        folder=$(LD_DEBUG=libs WAY=dlopen "./open$token" libtoken.so 2>&1 |
            sed -n "s|.*trying file=\($PWD/.*\)/libc.so.6|\1|p" | tail -n 1)
        plugin "${folder:?}/libtoken.so" 1
        agrees '* gives 1' "$both" "./open$token" libtoken.so
        agrees '* gives 1' "$both" "$work/open" "$PWD/\${$token}/libtoken.so"

        library "$folder/libpart.so" 'int part(void) { return 5; }'
        library user.so 'int part(void); int value(void) { return part(); }' \
            -L"$folder" -lpart "$runpath,\$ORIGIN/\$$token"
        agrees '* gives 5' "$both" "$work/open" ./user.so
        truncate -s 5000 "$folder/libpart.so"
        matches "$(WAY=place "$work/open" ./user.so)" 'refused: *truncated*'
        rm "$folder"/lib*.so
    done
}

test_a_caller_without_the_default_folders() {
    opener libopener.so -shared -Wl,-z,nodefaultlib
    outer open "$PWD/libopener.so"
    agrees 'refused*' "$both" ./open libz.so.1
    matches "$(WAY=place ./open libz.so.1)" '*nodefaultlib*'
}

test_an_auditor_that_redirects_names() {
    plugin libchosen.so 1
    library audit.so '#include <string.h>
        unsigned la_version(unsigned version) { return version; }
        char *la_objsearch(char *name, void *cookie, unsigned flag) {
            return !strcmp(name, "libz.so.1") || !strcmp(name, "libnowhere.so") ? CHOSEN : name; }' \
        -DCHOSEN="\"$PWD/libchosen.so\""
    agrees '* gives 1' place env LD_AUDIT="$PWD/audit.so" "$work/open" libz.so.1
    agrees '* gives 1' place env LD_AUDIT="$PWD/audit.so" "$work/open" libnowhere.so
}

test_a_library_is_known_by_the_name_that_it_was_opened_as() {
    library own/libbase.so 'int base(void) { return 5; }'
    library user.so 'int base(void); int value(void) { return base(); }' -Lown -lbase
    opener open "$runpath,$PWD/own"
    agrees '* gives 5' place ./open libbase.so ./user.so
    agrees '* gives 5' place ./open own/libbase.so libbase.so ./user.so
    agrees 'refused*' place ./open own/libbase.so ./user.so
}

test_an_rpath_is_inherited_unless_there_is_a_runpath() {
    plugin programs/libx.so 1
    plugin parents/libx.so 2
    plugin programs/liby.so 3
    opener libopener.so -shared
    library libparent.so 'int open_all(int, char **); int pass_on(int c, char **v) { return open_all(c, v); }' \
        "$PWD/libopener.so" "$rpath"',$ORIGIN/parents'
        outer open -Dopen_all=pass_on "$PWD/libparent.so" "$rpath,$PWD/programs"
agrees '* gives 2' "$both" ./open libx.so
    agrees '* gives 3' "$both" ./open liby.so
    opener libopener.so -shared "$runpath,/nowhere"
    agrees 'refused*' "$both" ./open liby.so
}

test_the_programs_rpath_does_not_serve_a_plugin_with_a_runpath() {
    library own/libpart.so 'int part(void) { return 5; }'
    library user.so 'int part(void); int value(void) { return part(); }' -Lown -lpart "$runpath"',$ORIGIN/own'
    mkdir programs
    head -c 5000 own/libpart.so >programs/libpart.so
    opener open "$rpath,$PWD/programs"
    agrees '* gives 5' "$both" ./open ./user.so
}

test_a_caller_that_was_opened_by_a_relative_path() {
    plugin app/own/libx.so 1
    opener app/libopener.so -shared "$runpath"',$ORIGIN/own'
    "$CC" -o open -x c - -ldl <<<'#include <dlfcn.h>
        #include <unistd.h>
        int main(int c, char **v) {
            int (*run)(int, char **) = dlsym(dlopen("app/libopener.so", RTLD_NOW), "open_all");
            return chdir("/") || run(c - 1, v + 1); }'
    agrees '* gives 1' "$both" ./open libx.so
    agrees '* gives 1' "$both" ./open '$ORIGIN/own/libx.so'
}

test_a_caller_in_a_namespace_of_its_own() {
    plugin own/libx.so 1
    opener libopener.so -shared "$runpath"',$ORIGIN/own'
    "$CC" -D_GNU_SOURCE -o open -x c - -ldl <<<'#include <dlfcn.h>
        int main(int c, char **v) {
            int (*run)(int, char **) = dlsym(dlmopen(LM_ID_NEWLM, "./libopener.so", RTLD_NOW), "open_all");
            return run(c - 1, v + 1); }'
    agrees '* gives 1' "$both" ./open libx.so
    matches "$(WAY=place ./open '(host program)')" "$PWD/open gives 0"
}

test_subfolders_for_the_processor() {
    plugin libx.so 1
    local folder
    while read -r folder; do
        mkdir -p "$folder"
        cp libx.so "$folder"
        agrees "$folder/libx.so gives 1" "$both" env LD_LIBRARY_PATH="$PWD/tuned" "$work/open" libx.so
    done < <(LD_DEBUG=libs LD_LIBRARY_PATH=$PWD/tuned "$work/open" 2>&1 |
        sed -n 's/.*search path=\([^\t]*\)\t*(LD_LIBRARY_PATH)/\1/p' | head -n 1 | tr : '\n' |
        awk '!seen[$0]++' | tac)
    [[ -d tuned ]]
}

test_a_folder_that_is_too_large_to_list_or_has_a_colon_in_its_path() {
    plugin large/libx.so 1
    (cd large && seq -f 'lib-filler-%g.so' 2000 | xargs touch)
    agrees '* gives 1' "$both" env LD_LIBRARY_PATH="/nowhere::$PWD/large/" "$work/open" libx.so
    plugin a:b/own/libx.so 2
    opener a:b/open "$runpath"',$ORIGIN/own'
    agrees '* gives 2' "$both" a:b/open libx.so
}

test_a_folder_that_the_loader_found_absent() {
    plugin later/libx.so 1
    library libmaker.so '#include <stdio.h>
        __attribute__((constructor)) static void make(void) { rename("later", "made"); }'
    local way
    for way in dlopen place; do
        matches "$(WAY=$way LD_LIBRARY_PATH=$PWD/made "$work/open" ./libmaker.so libx.so)" 'refused*'
        mv made later
    done
    matches "$(WAY=place LD_LIBRARY_PATH=$PWD/made "$work/open" ./libmaker.so libx.so)" '*give its path*'
}

test_a_filter_that_is_named_by_origin() {
    library plugin.so 'int inner(void) { return 0; } int value(void) { return inner(); }' \
        -Wl,--auxiliary,'$ORIGIN/own/libtuned.so'
    library own/libtuned.so 'int inner(void) { return 9; }'
    agrees '* gives 9' "$both" "$work/open" ./plugin.so
}

run_tests
