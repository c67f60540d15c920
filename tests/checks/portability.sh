# shellcheck shell=bash
# [old|urcu|aarch64] the core's tests on gcc 8 with glibc 2.28, on liburcu 0.15 and under qemu
cd "${root:?}" || exit
need_for_tests git

# run_core NAME EXCLUDED_TESTS [CMAKE ARGS]
run_core() {
    build "$1" core_tests -DPLUGREG_ADAPTERS=OFF "${@:3}"
    run_tests "$1" -L '^core$' -E "^($2)\$"
}

# RHEL 8's compiler, CMake and glibc, and RHEL 9's liburcu.
check_old() (
    local prefix=$root/build/conda/old tools=x86_64-conda-linux-gnu
    if [[ $(uname -m) == x86_64 ]]; then
        need_conda old gcc_impl_linux-64=8 gxx_impl_linux-64=8 sysroot_linux-64=2.28 cmake=3.20 \
            liburcu=0.12 xxhash cmocka jansson zlib lz4-c zstd
    fi
    if [[ ! -d $prefix ]]; then
        echo "portability: skipped gcc 8 and glibc 2.28"
        return
    fi
    # conda-forge lacks these two, which are headers alone.
    ln -sf /usr/include/ck_*.h /usr/include/{gcc,spinlock,CL} "$prefix/include"
    ln -sf "$(pkg-config --variable=pcfiledir ck)/ck.pc" "$prefix/lib/pkgconfig"
    export CC=$prefix/bin/$tools-gcc CXX=$prefix/bin/$tools-g++ PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig
    export PATH=$prefix/bin:$PATH

    # gcc 8 wants designated initialisers to name every member.
    local options=(-DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_FLAGS=-Wno-missing-field-initializers)
    echo "portability: built for glibc 2.28, and run on this machine's"
    build old all "${options[@]}" -DCMAKE_EXE_LINKER_FLAGS=
    run_tests old -L '^(loader|loading|lifecycle|hosts)$' -E '^lifecycle.patience$'

    echo "portability: the same libraries under glibc 2.28's loader"
    local libc=$prefix/$tools/sysroot/lib64 link
    link=--dynamic-linker=$libc/ld-linux-x86-64.so.2,-rpath,$libc
    # Loaded first, so that no library brings in the machine's own.
    link+=,--push-state,--no-as-needed,-lm,-lrt,-lpthread,-ldl,--pop-state
    build old all "${options[@]}" -DCMAKE_EXE_LINKER_FLAGS="-Wl,$link"
    readelf -l build/old/tests/slots/slots.holds | grep "interpreter: $libc" >/dev/null
    run_tests old -L '^(core|hosts|nccl|reads)$' -E '^slots.leaks$'
)

check_urcu() {
    local prefix=$root/build/conda/urcu
    need_conda urcu 'liburcu=0.15'
    if [[ ! -d $prefix ]]; then
        echo "portability: skipped liburcu 0.15"
        return
    fi
    PKG_CONFIG_PATH=$prefix/lib/pkgconfig run_core urcu slots.leaks
    ldd build/urcu/lib/libplugreg.so | grep "$prefix/lib/liburcu-bp" >/dev/null
}

# Debian's arm64 libraries, unpacked under build/ so that the machine gains no architecture.
unpack_arm64() {
    local sysroot=$1 package
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$sysroot/lists"
        -o Dir::Cache="$sysroot/cache")
    mkdir -p "$sysroot/lists/partial" "$sysroot/cache"
    "${apt[@]}" update
    (cd "$sysroot" && "${apt[@]}" download liburcu{8,-dev} libxxhash{0,-dev} libck{0,-dev} \
        libcmocka{0,-dev} zlib1g{,-dev} liblz4{-1,-dev} libzstd{1,-dev})
    for package in "$sysroot"/*.deb; do
        dpkg-deb --extract "$package" "$sysroot"
    done
    touch "$sysroot/done"
}

check_aarch64() {
    local sysroot=$root/build/aarch64-sysroot
    need g++-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    [[ -f $sysroot/done ]] || unpack_arm64 "$sysroot"
    # loading.search starts itself anew and reads the machine's ld.so.cache, so it cannot run here.
    PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig \
        PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 \
        run_core aarch64 'slots.leaks|loading.search' -DPLUGREG_CLI=OFF \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
        -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;/usr/aarch64-linux-gnu;-E;LD_LIBRARY_PATH=$sysroot/usr/lib/aarch64-linux-gnu"
}

(($#)) || set -- old urcu aarch64
for variant; do
    "check_$variant"
done
