# shellcheck shell=bash
# Our search against the loader's, for each library that this machine has.
# shellcheck source=tests/loader/common.sh
source "$(dirname "$0")/common.sh"

# With RTLD_NOLOAD the loader searches, and runs nothing. The last file that it tries is its choice.
test_each_name_in_the_cache_gives_the_loaders_file() {
    "$CC" -o locate "${headers[@]}" -x c - -x none "${plugreg[@]}" <<<'#include <plugreg/library.h>
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int c, char **v) {
            for (int i = 1; i < c; i++) {
                char *path;
                if (!dlopen(v[i], RTLD_LAZY | RTLD_NOLOAD) &&
                    !plugreg_library_locate_from(plugreg_here(), v[i], &path, NULL))
                    printf("%s %s\n", v[i], path);
            } }'
    local names
    mapfile -t names < <(PATH=$PATH:/sbin:/usr/sbin ldconfig -p | awk '/=>/ { print $1 }' | sort -u)
    LD_DEBUG=libs LD_DEBUG_OUTPUT=trace ./locate "${names[@]}" | sort >ours
    sed -n 's/.*trying file=//p' trace.* |
        awk -F/ '{ last[$NF] = $0 } END { for (name in last) print name, last[name] }' | sort >theirs
    (($(wc -l <ours) > ${#names[@]} / 2)) || fail "only $(wc -l <ours) of ${#names[@]} were found"
    matches "$(comm -23 ours theirs)" ''
}

test_real_libraries_load_as_they_do_with_dlopen() {
    opener open
    local name
    for name in libz.so.1 libstdc++.so.6 libgomp.so.1 libblas.so.3 libopenblas.so.0 libmpich.so.12 \
        libmpi.so.40 libfabric.so.1 libOpenCL.so.1 libm.so libabsent.so; do
        agrees '*' 'place copy' ./open "$name"
    done
}

run_tests
