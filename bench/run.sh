# shellcheck shell=bash
# ./dev bench [--quick] [SUITE[:REGEX]...]: builds and runs the suites, and reports on them.
: "${root:?}"

timing=(--benchmark_repetitions=9 --benchmark_min_time=0.025)
chosen=()
for argument; do
    case $argument in
    --quick) timing=(--benchmark_repetitions=3 --benchmark_min_time=0.008) ;;
    -*)
        echo "usage: ./dev bench [--quick] [SUITE[:REGEX]...]" >&2
        exit 2
        ;;
    *) chosen+=("$argument") ;;
    esac
done

results=$root/build/bench/results
folly=$root/build/conda/folly
options=(-DPLUGREG_BENCH=ON -DBUILD_TESTING=OFF -DPLUGREG_CLI=ON)
processor=$(LC_ALL=C lscpu | sed -n 's/^Model name: *//p' | head -n 1 | tr -d ',=')

# launch FILE [WRAPPER...] -- [OPTIONS]: runs one build of one suite.
launch() {
    local file=$1 wrapper=()
    shift
    while [[ $1 != -- ]]; do
        wrapper+=("$1")
        shift
    done
    shift
    [[ $file != */folly.so ]] || wrapper=(env "LD_LIBRARY_PATH=$folly/lib" "${wrapper[@]}")
    [[ $file != *.so ]] || wrapper+=("${file%/bin/*}/bench-host")
    "${wrapper[@]}" "$file" "$@"
}

# measure COMPILER FILE [OPTIONS]
measure() {
    local compiler=$1 file=$2 name=${2##*/} language=C form=lib
    shift 2
    [[ $name != *.cxx.* ]] || language=C++
    [[ $name != *.exe ]] || form=exe
    local build="$compiler $language $form" out=$results/$compiler.$name.json
    [[ $build == "gcc C lib" ]] || set -- --other-build "$@"
    echo "[$((++step))/$steps, ${SECONDS}s] ${name%%.*}: $build" >&2
    launch "$file" -- "$@" "${timing[@]}" --benchmark_enable_random_interleaving \
        --benchmark_context="build=$build,processor=$processor" --benchmark_out="$out"
    [[ ! -s $out ]] || outputs+=("$out")
}

# count_instructions FILE
count_instructions() {
    local out=$results/${1##*/}.callgrind
    if launch "$1" valgrind -q --tool=callgrind --instr-atstart=no --combine-dumps=yes \
        --callgrind-out-file="$out" -- --instructions; then
        outputs+=("$out")
    else
        echo "bench: callgrind could not run ${1##*/}, so it has no instruction counts" >&2
    fi
}

run_everything() {
    CC=gcc CXX=g++ build bench "bench-report bench-suites bench-other-builds" "${options[@]}"
    CC=clang CXX=clang++ build bench-clang bench-other-builds "${options[@]}" -DPLUGREG_FOLLY=
    local suites portable suite variant
    mapfile -t suites <"$root/build/bench/bench/suites.txt"
    mapfile -t portable <"$root/build/bench/bench/portable.txt"
    steps=$((${#suites[@]} + 7 * ${#portable[@]} + 1))
    SECONDS=0
    for suite in "${suites[@]}"; do
        measure gcc "$root/build/bench/bench/bin/$suite.so"
    done
    for suite in "${portable[@]}"; do
        for variant in exe cxx.so cxx.exe; do
            measure gcc "$root/build/bench/bench/bin/$suite.$variant"
        done
        for variant in so exe cxx.so cxx.exe; do
            measure clang "$root/build/bench-clang/bench/bin/$suite.$variant"
        done
    done
    echo "[$steps/$steps, ${SECONDS}s] instruction counts" >&2
    for suite in "${suites[@]}"; do
        count_instructions "$root/build/bench/bench/bin/$suite.so"
    done
}

run_chosen() {
    local suites=("${chosen[@]%%:*}") suite
    CC=gcc CXX=g++ build bench "bench-report ${suites[*]/#/bench-}" "${options[@]}"
    steps=${#chosen[@]}
    SECONDS=0
    for suite in "${chosen[@]}"; do
        [[ $suite == *:* ]] || suite+=:.
        measure gcc "$root/build/bench/bench/bin/${suite%%:*}.so" --benchmark_filter="${suite#*:}"
    done
}

need_for_bench clang gnuplot-nox
options+=(-DPLUGREG_FOLLY=)
if [[ ${chosen[*]:-folly} == *folly* ]]; then
    need_conda folly folly=2026.01.19.00
fi
[[ ! -e $folly/lib/libfolly.so ]] || options+=("-DPLUGREG_FOLLY=$folly")
if [[ ${chosen[*]:-profiler} == *profiler* && $(uname -m) == x86_64 ]]; then
    need_conda nccl-2.32.3 nccl=2.32.3
fi
export BENCH_LIBNCCL=$root/build/conda/nccl-2.32.3/lib/libnccl.so.2

rm -rf "$results"
mkdir -p "$results"
outputs=() step=0
if ((${#chosen[@]})); then
    run_chosen
else
    run_everything
fi
((${#outputs[@]})) || exit 1

cd "$results" || exit
"$root/build/bench/bench/bench-report" "${outputs[@]}"
for data in *.dat; do
    [[ ! -e $data ]] || GNUPLOT_LIB=$root/bench/plots \
        gnuplot -e "name = '${data%.dat}'; cores = $(nproc)" "$root/bench/plots/${data%%-*}.gp"
done
echo "The JSON, report.md and the plots are in $results"
