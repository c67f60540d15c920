# shellcheck shell=bash
# the main job in C and C++, through each way of installing
cd "${root:?}" || exit
need_for_tests git dpkg-dev file man-db rpm
unset LD_LIBRARY_PATH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/user/examples"
cp tests/install/* "$work/user"
cp -r examples/demo examples/scoped.cpp "$work/user/examples"

# run_jobs WAY DEMO SCOPED CODEC_FOLDER
run_jobs() {
    "$2" "$root/dev" | grep -x 'errors:  0' >/dev/null
    "$3" "$4"/libcodec-*.so | grep -x 'errors:  0' >/dev/null
    echo "install: $1 works from C and C++"
}

# with_cmake WAY [CMAKE ARGS]
with_cmake() {
    local folder=$work/build-$1
    cmake -S "$work/user" -B "$folder" -G Ninja "${@:2}" >/dev/null
    cmake --build "$folder" | show_progress
    run_jobs "$1" "$folder/examples/demo/demo" "$folder/scoped" "$folder/examples/demo"
}

build_package
prefix="$work/a prefix"
cmake --install build/package --prefix "$prefix" >/dev/null
"$prefix/bin/plugreg" probe libm.so.6 >/dev/null
[[ -z $(man --warnings -l "$prefix/share/man/man1/plugreg.1" 2>&1 >/dev/null) ]]
[[ $(man -M "$prefix/share/man" 3 plugreg_slot_load) == *PLUGREG_FIXED* ]]
with_cmake find_package -DCMAKE_PREFIX_PATH="$prefix"

# check_archive_host WAY LIBRARY
check_archive_host() {
    if nm -D "$2" | grep ' plugreg_' || readelf -d "$2" | grep 'NEEDED.*libplugreg'; then
        exit 1
    fi
    python3 -c 'import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).use_the_adapters())' "$2"
    echo "install: the archives work through $1"
}
check_archive_host find_package "$work/build-find_package/libarchive_host.so"

# An install may be moved. pkg-config's output cannot hold a space.
mv "$prefix" "$work/moved"
export PKG_CONFIG_PATH
PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name plugreg.pc)")
pkg-config --exists plugreg-nccl plugreg-mpi
python3 -c 'import ctypes, sys; sys.exit(not ctypes.CDLL(sys.argv[1]).plugreg_nccl_profiler_registry())' \
    "$(pkg-config --variable=libdir plugreg)/libnccl-profiler-plugreg.so"
echo "install: the profiler forwarder starts from a prefix that was moved"
read -ra flags < <(pkg-config --cflags --libs plugreg)
flags+=("-Wl,-rpath,$(pkg-config --variable=libdir plugreg)")
read -ra static_flags < <(pkg-config --static --cflags --libs plugreg-nccl plugreg-mpi)
unset PKG_CONFIG_PATH
cc -shared -fPIC -o "$work/libarchive_host.so" "$work/user/archive_host.c" -Wl,-z,defs,--gc-sections \
    -Wl,--as-needed -l:libplugreg-nccl.a -l:libplugreg-mpi.a -l:libplugreg.a "${static_flags[@]}"
check_archive_host pkg-config "$work/libarchive_host.so"
codecs=$work/build-find_package/examples/demo
(
    cd "$work/user" || exit
    cc -O2 -I. -shared -fPIC examples/demo/{transport,measure}.c "${flags[@]}" \
        -Wl,-rpath,"$codecs" -o "$work/libtransport.so"
    cc -O2 -I. -pthread -DTRANSPORT_PATH="\"$work/libtransport.so\"" examples/demo/{main,traffic}.c \
        -ldl -o "$work/demo"
    c++ -std=c++17 -pthread examples/scoped.cpp "${flags[@]}" -o "$work/scoped"
)
run_jobs pkg-config "$work/demo" "$work/scoped" "$codecs"

# Unpacked rather than installed, so that the check leaves the machine as it was.
cpack --config build/package/CPackConfig.cmake -B "$work/package" >/dev/null
dpkg-deb --field "$work"/package/plugreg_*.deb Depends | grep liburcu >/dev/null
dpkg-deb --extract "$work"/package/plugreg_*.deb "$work/deb"
"$work/deb/usr/bin/plugreg" --version >/dev/null
[[ -s $work/deb/usr/share/man/man3/plugreg_slot_load.3 ]]
with_cmake deb -DCMAKE_PREFIX_PATH="$work/deb/usr"

cpack -G RPM --config build/package/CPackConfig.cmake -B "$work/package" >/dev/null
provides=$(rpm --dbpath "$work/rpm" -qp --provides "$work"/package/plugreg-*.rpm)
[[ $provides == *libplugreg.so.2* && $provides != *libOpenCL* ]]
rpm --dbpath "$work/rpm" -qpl "$work"/package/plugreg-*.rpm | grep /plugreg/libOpenCL.so.1 >/dev/null
rpm --dbpath "$work/rpm" -qpl "$work"/package/plugreg-*.rpm | grep /man3/plugreg_slot_load.3 >/dev/null
echo "install: the RPM holds our libOpenCL.so.1, and does not offer it to other packages"

# NCCL's adapter alone, on a liburcu in a prefix of its own, and with no OpenCL header in reach.
urcu=$work/urcu/lib
mkdir -p "$urcu/pkgconfig"
cp -a "$(pkg-config --variable=libdir liburcu-bp)"/liburcu-{bp,common}.so* "$urcu"
sed "s|^libdir=.*|libdir=$urcu|" "$(pkg-config --variable=pcfiledir liburcu-bp)/liburcu-bp.pc" \
    >"$urcu/pkgconfig/liburcu-bp.pc"
cmake -S . -B "$work/nccl" -G Ninja -DBUILD_TESTING=OFF -DPLUGREG_BENCH=OFF -DCMAKE_BUILD_TYPE=None \
    -DPLUGREG_ADAPTERS=OFF -DPLUGREG_NCCL=ON -DCMAKE_PREFIX_PATH="$work/urcu" >/dev/null
cmake --build "$work/nccl" | show_progress
[[ $(ninja -C "$work/nccl" -t deps) != */CL/* ]]
cmake --install "$work/nccl" --prefix "$work/nccl-prefix" >/dev/null
ldd "$work/nccl-prefix/bin/plugreg" | grep "$urcu/liburcu-bp" >/dev/null
"$work/nccl-prefix/bin/plugreg" probe libm.so.6 >/dev/null
echo "install: NCCL's adapter builds alone, and finds the liburcu that it was built with"

with_cmake FetchContent -DPLUGREG_URL="file://$root" -DPLUGREG_COMMIT="$(git rev-parse HEAD)"
