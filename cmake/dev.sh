# shellcheck shell=bash
# What ./dev and the scripts that it runs share. They are sourced, with $root set.
: "${root:?}"

build_packages=(gcc libc6-dev cmake ninja-build pkgconf liburcu-dev libxxhash-dev libck-dev)
demo_packages=(zlib1g-dev liblz4-dev libzstd-dev)
adapter_packages=(libjansson-dev opencl-c-headers)
test_packages=(
    g++ libcmocka-dev locales
    gdb valgrind strace linux-perf patchelf libfabric1
    libblas3 libopenblas0-serial
    clinfo ocl-icd-libopencl1 pocl-opencl-icd mesa-opencl-icd
    openmpi-bin libopenmpi-dev mpich libmpich-dev
)
bench_packages=(
    g++ libbenchmark-dev valgrind
    ocl-icd-libopencl1 pocl-opencl-icd mesa-opencl-icd
    libtbb-dev libabsl-dev libglib2.0-dev
    libfabric1 libopenmpi3 libopenblas0-serial
)

# need PACKAGE...: installs the missing ones with apt, or lists them where that cannot be done.
need() {
    if ! command -v apt-get >/dev/null; then
        echo "dev: this needs your system's equivalents of these Debian packages: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "dev: as root, run: apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    echo "dev: installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME PACKAGE...: installs conda-forge's packages into build/conda/NAME. Where it
# cannot, it says so and goes on: whatever uses that folder must then skip.
need_conda() {
    local folder=$root/build/conda/$1
    shift
    [[ $(cat "$folder/.installed" 2>/dev/null) != "$*" ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "dev: no micromamba on PATH; skipping what needs conda-forge's $*" >&2
        return
    fi
    echo "dev: installing $* from conda-forge" >&2
    rm -rf "$folder"
    if micromamba create -q -y -p "$folder" -c conda-forge "$@" >/dev/null; then
        echo "$*" >"$folder/.installed"
    else
        rm -rf "$folder"
        echo "dev: that failed; skipping what needs conda-forge's $*" >&2
    fi
}

# need_for_tests [PACKAGE...]
need_for_tests() {
    need "${build_packages[@]}" "${demo_packages[@]}" "${adapter_packages[@]}" \
        "${test_packages[@]}" "$@"
}

# need_for_bench [PACKAGE...]
need_for_bench() {
    need "${build_packages[@]}" "${adapter_packages[@]}" "${bench_packages[@]}" "$@"
}

# build NAME 'TARGET...' [CMAKE ARGS]: configures and builds in build/NAME.
build() {
    local folder=$root/build/$1 targets
    read -ra targets <<<"$2"
    shift 2
    cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING \
        -DPLUGREG_BENCH=OFF -DPLUGREG_WERROR="${CI:-OFF}" "$@" >/dev/null
    NINJA_STATUS='[%f/%t] ' cmake --build "$folder" --target "${targets[@]}" | show_progress
}

# Builds in build/package all that a Debian package holds.
build_package() {
    CC=gcc build package all -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=/usr
}

# Shows a build's progress on one line of a terminal, and its diagnostics anywhere.
show_progress() {
    local line
    while IFS= read -r line; do
        if [[ $line != \[* && $line != 'ninja: no work'* ]]; then
            printf '%s\n' "$line"
        elif [[ -t 1 ]]; then
            printf '%.78s\e[K\r' "$line"
        fi
    done
    [[ ! -t 1 ]] || printf '\e[K'
}

# run_tests NAME [CTEST ARGS]
run_tests() {
    local folder=$root/build/$1
    shift
    ctest --test-dir "$folder" --output-on-failure --no-tests=error -j "$(nproc)" "$@"
}

# test_sanitized tsan-gcc|tsan-clang|asan 'TARGET...' [CTEST ARGS]: any report fails its test.
test_sanitized() {
    local kind=$1 names=$2 c=gcc cxx=g++ flags=-fsanitize=thread
    shift 2
    case $kind in
    tsan-gcc) ;;
    tsan-clang) c=clang cxx=clang++ ;;
    asan) flags='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer' ;;
    *)
        echo "dev: $kind is none of tsan-gcc, tsan-clang and asan" >&2
        exit 2
        ;;
    esac
    echo "dev: testing with $c $flags"
    CC=$c CXX=$cxx build "$kind" "$names" -DPLUGREG_WERROR=ON \
        -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags"
    TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=20 \
        ASAN_OPTIONS=detect_leaks=1:detect_stack_use_after_return=1 \
        LSAN_OPTIONS='' UBSAN_OPTIONS=print_stacktrace=1 run_tests "$kind" "$@"
}
