# shellcheck shell=bash
# the main job in C and C++, through each way of installing
cd "${root:?}" || exit
need_for_tests git dpkg-dev file man-db
unset LD_LIBRARY_PATH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/user/examples"
cp tests/install/CMakeLists.txt "$work/user"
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
with_cmake find_package -DCMAKE_PREFIX_PATH="$prefix"

# An install may be moved. pkg-config's output cannot hold a space.
mv "$prefix" "$work/moved"
export PKG_CONFIG_PATH
PKG_CONFIG_PATH=$(dirname "$(find "$work/moved" -name plugreg.pc)")
pkg-config --exists plugreg-nccl plugreg-mpi
read -ra flags < <(pkg-config --cflags --libs plugreg)
flags+=("-Wl,-rpath,$(pkg-config --variable=libdir plugreg)")
unset PKG_CONFIG_PATH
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
with_cmake deb -DCMAKE_PREFIX_PATH="$work/deb/usr"

with_cmake FetchContent -DPLUGREG_URL="file://$root" -DPLUGREG_COMMIT="$(git rev-parse HEAD)"
