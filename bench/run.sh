# shellcheck shell=bash
# ./dev bench [--quick] [SUITE[:REGEX]...]: builds and runs the suites, and reports on them.
: "${root:?}"

timing=(--benchmark_repetitions=9 --benchmark_min_time=0.03)
chosen=()
for argument; do
    case $argument in
    --quick) timing=(--benchmark_repetitions=3 --benchmark_min_time=0.01) ;;
    -*)
        echo "usage: ./dev bench [--quick] [SUITE[:REGEX]...]" >&2
        exit 2
        ;;
    *) chosen+=("$argument") ;;
    esac
done

need_for_bench
results=$root/build/bench/results
options=(-DPLUGREG_BENCH=ON -DBUILD_TESTING=OFF -DPLUGREG_CLI=OFF)

# run_suite FOLDER FILE 'BUILD' [OPTIONS]
run_suite() {
    local bin=$root/build/$1/bench file=$2 name=$3 out=$results/$1.$2.json host=()
    shift 3
    [[ $file != *.so ]] || host=("$bin/bench-host")
    echo "bench: ${file%%.*} ($name), at ${SECONDS}s" >&2
    "${host[@]}" "$bin/bin/$file" "$@" "${timing[@]}" --benchmark_enable_random_interleaving \
        --benchmark_context="build=$name" --benchmark_out="$out"
    [[ -s $out ]] || rm "$out"
}

targets=("${chosen[@]%%:*}")
((${#targets[@]})) || targets=(suites)
CC=gcc CXX=g++ build bench "bench-report ${targets[*]/#/bench-}" "${options[@]}"
rm -rf "$results"
mkdir -p "$results"
for suite in "${chosen[@]}"; do
    [[ $suite == *:* ]] || suite+=:.
    run_suite bench "${suite%%:*}.so" "gcc C library" --benchmark_filter="${suite#*:}"
done
"$root/build/bench/bench/bench-report" "$results/report.md" "$results"/*.json
