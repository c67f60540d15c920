# shellcheck shell=bash
# What ./dev and the scripts that it runs share. They are sourced, with $root set.
: "${root:?}"

build_packages=(gcc libc6-dev cmake ninja-build pkgconf liburcu-dev libxxhash-dev libck-dev)
demo_packages=(zlib1g-dev liblz4-dev libzstd-dev)
adapter_packages=(libjansson-dev opencl-c-headers)
test_packages=(
    g++ libcmocka-dev locales python3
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

# Debian's name; dnf's name; and the program, pkg-config module or header that shows it is there.
declare -A packages=()
while read -r apt rest; do
    packages[$apt]=$rest
done <<'TABLE'
gcc                 gcc                 program cc
g++                 gcc-c++             program c++
libc6-dev           glibc-devel         header  pthread.h
cmake               cmake               program cmake
ninja-build         ninja-build         program ninja
pkgconf             pkgconf-pkg-config  program pkg-config
liburcu-dev         userspace-rcu-devel module  liburcu-bp
libxxhash-dev       xxhash-devel        module  libxxhash
libck-dev           ck-devel            module  ck
zlib1g-dev          zlib-devel          module  zlib
liblz4-dev          lz4-devel           module  liblz4
libzstd-dev         libzstd-devel       module  libzstd
libjansson-dev      jansson-devel       module  jansson
opencl-c-headers    opencl-headers      header  CL/cl_platform.h
libcmocka-dev       libcmocka-devel     module  cmocka
locales             glibc-locale-source program localedef
python3             python3             program python3
clang               clang               program clang
gdb                 gdb                 program gdb
valgrind            valgrind            program valgrind
strace              strace              program strace
linux-perf          perf                program perf
patchelf            patchelf            program patchelf
clinfo              clinfo              program clinfo
openmpi-bin         openmpi             program orted
mpich               mpich               program hydra_pmi_proxy
libbenchmark-dev    google-benchmark-devel module benchmark
libtbb-dev          tbb-devel           module  tbb
libabsl-dev         abseil-cpp-devel    module  absl_flags
libglib2.0-dev      glib2-devel         module  glib-2.0
libclang-rt-dev     compiler-rt
libfabric1          libfabric
libblas3            blas
libopenblas0-serial openblas-serial
ocl-icd-libopencl1  ocl-icd
pocl-opencl-icd     pocl
mesa-opencl-icd     mesa-libOpenCL
libopenmpi3         openmpi
libopenmpi-dev      openmpi-devel
libmpich-dev        mpich-devel
clang-format        clang-tools-extra   program clang-format
clang-tidy          clang-tools-extra   program clang-tidy
shellcheck          ShellCheck          program shellcheck
mypy                python3-mypy        program mypy
git                 git                 program git
rpm                 rpm-build           program rpmbuild
doxygen             doxygen             program doxygen
man-db              man-db              program man
abigail-tools       libabigail          program abidw
TABLE

# is_there PACKAGE: however it was installed, by a module or by conda for instance.
is_there() {
    local name kind what
    read -r name kind what <<<"${packages[$1]:-$1}"
    case $kind in
    program) command -v "$what" ;;
    module) pkg-config --exists "$what" ;;
    header) cc -E -include "$what" -x c /dev/null ;;
    *) rpm -q "$name" ;;
    esac >/dev/null 2>&1
}

install_with_apt() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    command -v apt-get >/dev/null && command -v "${as_root[0]:-apt-get}" >/dev/null || return
    echo "dev: installing $*" >&2
    "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

# need PACKAGE...: installs the missing ones with apt. Where it cannot, it names those that it does
# not find, and goes on with what is there.
need() {
    local package name unlisted=() for_apt=() for_dnf=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            unlisted+=("$package")
    done
    for package in "${unlisted[@]}"; do
        is_there "$package" && continue
        read -r name _ <<<"${packages[$package]:-$package}"
        for_apt+=("$package")
        for_dnf+=("$name")
    done
    # Root takes Debian's own build even of what is there, since the checks are made for those.
    if ((${#for_apt[@]} || (${#unlisted[@]} && EUID == 0))) && install_with_apt "${unlisted[@]}"; then
        return
    fi
    ((${#for_apt[@]})) || return 0
    echo "dev: trying without some packages that were not found. To get them, run one of these as root:" >&2
    echo "    apt-get install ${for_apt[*]}" >&2
    echo "    dnf install ${for_dnf[*]}    # on RHEL, with EPEL and CRB enabled" >&2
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
    ! command -v ninja >/dev/null || export CMAKE_GENERATOR=Ninja
    cmake -S "$root" -B "$folder" --log-level=WARNING \
        -DPLUGREG_BENCH=OFF -DPLUGREG_MAN=OFF -DPLUGREG_WERROR="${CI:-OFF}" "$@" >/dev/null
    NINJA_STATUS='[%f/%t] ' cmake --build "$folder" -j "$(nproc)" --target "${targets[@]}" | show_progress
}

# Builds in build/package all that a Debian package holds.
build_package() {
    need doxygen
    CC=gcc build package all -DBUILD_TESTING=OFF -DPLUGREG_MAN= -DCMAKE_INSTALL_PREFIX=/usr
}

# Shows a build's progress on one line of a terminal, and its diagnostics anywhere.
show_progress() {
    local line
    while IFS= read -r line; do
        if [[ $line != \[* && $line != 'ninja: no work'* && $line != 'Consolidate '* ]]; then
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

# build_sanitized tsan-gcc|tsan-clang|asan 'TARGET...'
build_sanitized() {
    local kind=$1 names=$2 c=gcc cxx=g++ flags=-fsanitize=thread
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
}

# test_sanitized tsan-gcc|tsan-clang|asan 'TARGET...' [CTEST ARGS]: any report fails its test.
test_sanitized() {
    local kind=$1
    build_sanitized "$kind" "$2"
    shift 2
    TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=20 \
        ASAN_OPTIONS=detect_leaks=1:detect_stack_use_after_return=1 \
        LSAN_OPTIONS='' UBSAN_OPTIONS=print_stacktrace=1 run_tests "$kind" "$@"
}
