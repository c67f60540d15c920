# shellcheck shell=bash
# [tsan-gcc|tsan-clang|asan [CTEST ARGS]] every test under the sanitizers
need_for_tests clang libclang-rt-dev
need_conda mpich mpich=5

kinds=(tsan-gcc tsan-clang asan)
if (($#)); then
    kinds=("$1")
    shift
fi
for kind in "${kinds[@]}"; do
    test_sanitized "$kind" all "$@"
done
