# shellcheck shell=bash
# [--update] compare the libraries with the dumps in cmake/abi
cd "${root:?}" || exit
need "${build_packages[@]:?}" "${adapter_packages[@]:?}" abigail-tools
if [[ $(uname -m) != x86_64 ]]; then
    echo "abi: skipped, since the dumps are of x86-64"
    exit
fi

build_package
for library in libplugreg libplugreg-nccl libplugreg-mpi; do
    abidw --headers-dir include/plugreg --drop-private-types --exported-interfaces-only \
        --drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs \
        --no-elf-needed --type-id-style hash "build/package/lib/$library.so" >"build/package/$library.abi"
    if [[ ${1:-} == --update ]]; then
        cp "build/package/$library.abi" cmake/abi/
    elif ! abidiff --no-added-syms "cmake/abi/$library.abi" "build/package/$library.abi"; then
        echo "abi: $library changed. If old programs still work, run ./dev abi --update" >&2
        exit 1
    fi
done
echo "abi: matches the dumps"
