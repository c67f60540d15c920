# shellcheck shell=bash
# [tls|urcu|aarch64] the core's tests with ordinary TLS, on liburcu 0.15 and under qemu
cd "${root:?}" || exit
need_for_tests git

# run_core NAME EXCLUDED_TESTS [CMAKE ARGS]
run_core() {
    build "$1" core_tests -DPLUGREG_ADAPTERS=OFF "${@:3}"
    run_tests "$1" -L '^core$' -E "^($2)\$"
}

check_tls() {
    run_core tls slots.leaks -DPLUGREG_DYNAMIC_TLS=ON
    if readelf -d build/tls/lib/libplugreg.so | grep STATIC_TLS; then
        exit 1
    fi
}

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
        -DCMAKE_CROSSCOMPILING_EMULATOR='qemu-aarch64;-L;/usr/aarch64-linux-gnu'
}

(($#)) || set -- tls urcu aarch64
for variant; do
    "check_$variant"
done
