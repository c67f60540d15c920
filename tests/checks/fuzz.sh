# shellcheck shell=bash
# [SECONDS [NAME...]] libFuzzer on each parser
cd "${root:?}" || exit
need_for_tests clang libclang-rt-dev
seconds=${1:-10}
shift || true

CC=clang CXX=clang++ build fuzz fuzzers -DPLUGREG_FUZZ=ON -DPLUGREG_ADAPTERS=OFF -DPLUGREG_CLI=OFF \
    -DCMAKE_C_FLAGS='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

(($#)) || set -- tests/fuzz/*.c
for target; do
    name=$(basename "$target" .c)
    work=$root/build/fuzz/corpus/$name
    mkdir -p "$work"
    corpus=("$work")
    [[ ! -d tests/fuzz/$name ]] || corpus+=("tests/fuzz/$name")
    if ! "build/fuzz/tests/fuzz/fuzz.$name" -max_total_time="$seconds" -timeout=25 \
        -artifact_prefix="$work-" "${corpus[@]}" >"$work.log" 2>&1; then
        tail -n 60 "$work.log"
        exit 1
    fi
    echo "fuzz $name: $(tail -n 1 "$work.log")"
done
