# shellcheck shell=bash
# [RELEASE...] try probe, check, run and the profiler forwarder on real NCCL releases, on mock GPUs
cd "${root:?}" || exit
need_for_tests

releases=(2.22.3 2.27.3 2.29.2 2.30.7 2.32.3)
((!$#)) || releases=("$@")

skip() {
    echo "nccl: skipped: $*"
    exit 0
}
[[ $(uname -m) == x86_64 ]] || skip "the mock GPU needs x86-64"
[[ ! -e /etc/nccl.conf && ! -e $(getent passwd "$EUID" | cut -d: -f6)/.nccl.conf ]] ||
    skip "this host has an nccl.conf of its own"
[[ $(PATH=$PATH:/sbin ldconfig -p) != *libnccl-* ]] || skip "this host has NCCL plugins of its own"

installed=()
for release in "${releases[@]}"; do
    need_conda "nccl-$release" "nccl=$release"
    [[ ! -e build/conda/nccl-$release/.installed ]] || installed+=("$release")
done
((${#installed[@]})) || skip "no release of NCCL could be installed"

build test "plugreg_cli nccl-profiler-plugreg"
build_sanitized asan nccl-profiler-plugreg
# shellcheck source=tests/stock/rig/rig.sh
source tests/stock/rig/rig.sh
# shellcheck source=tests/stock/rig/cases.sh
source tests/stock/rig/cases.sh
for release in "${installed[@]}"; do
    compare_release "$release" "$root/build/conda/nccl-$release/lib/libnccl.so.2"
done
conclude

# shellcheck source=tests/stock/rig/profiling.sh
source tests/stock/rig/profiling.sh
for release in "${installed[@]}"; do
    profile_release "$release" "$root/build/conda/nccl-$release/lib/libnccl.so.2"
done
