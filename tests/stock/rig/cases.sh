# shellcheck shell=bash
# The situations in which plugreg is compared with each release. The library is the judge.
: "${stubs:?}"

tables=(net:{6..12} tuner:{2..6} profiler:{1..7} env:{1,2} gin:{12..14} rma:{13..16})
for table in "${tables[@]}"; do
    stub "libnccl-${table%:*}-v${table#*:}.so" "v${table#*:}" "$table"
done
stub libnccl-net-site.so site net:8
stub libnccl-net-static.so static net:8
stub libnccl-net-renamed.so renamed net:8 -DNAME_FROM='"SITE_NAME"'
stub libnccl-net-all.so all net:8 tuner:3 profiler:4 gin:13
stub libnccl-net-lender.so lender tuner:3
stub libnccl-tuner-site.so site tuner:3
stub libnccl-tuner-empty.so empty env:1
stub librccl-net-amd.so amd net:8
stub libwhole.so whole net:8 tuner:3 profiler:4
stub libversioned.so.1 versioned net:8
stub plain.so plain net:8
for kind in net:8 tuner:3 profiler:4 env:1; do
    stub "defaults/libnccl-${kind%:*}.so" default "$kind"
done
stub later/libnccl-net.so later net:8
stub needy/libnccl-net.so needy net:8 -Wl,--no-as-needed "-L$stubs" -lwhole

versions() {
    local table kind
    for table in "${tables[@]}"; do
        kind=${table%:*}
        start verdict "$kind" "NCCL_${kind^^}_PLUGIN=libnccl-$kind-v${table#*:}.so"
    done
}

names() {
    local value kind
    for value in site "$stubs/libwhole.so" libwhole.so libversioned.so.1 plain.so amd static \
        absent,site 'absent, site' v12,site ,site none ''; do
        start verdict net "NCCL_NET_PLUGIN=$value" "LD_LIBRARY_PATH=$stubs:$stubs/defaults"
    done
    for value in site "$stubs/libwhole.so" absent,site none ''; do
        start verdict tuner "NCCL_TUNER_PLUGIN=$value" "LD_LIBRARY_PATH=$stubs:$stubs/defaults"
    done
    start verdict profiler NCCL_PROFILER_PLUGIN=v3
    for kind in net tuner profiler env; do
        start verdict "$kind" "LD_LIBRARY_PATH=$stubs/defaults:$stubs/later"
    done
    start verdict net "LD_LIBRARY_PATH=$stubs/needy:$stubs/later"
    for value in SITE Socket other ''; do
        start verdict net NCCL_NET_PLUGIN=site "NCCL_NET=$value"
    done
    start verdict net NCCL_NET_PLUGIN=site,v7 NCCL_NET=v7
    start verdict tuner NCCL_TUNER_PLUGIN=site NCCL_NET=other
}

borrowing() {
    local kind value
    for kind in tuner profiler gin; do
        start verdict "$kind" NCCL_NET_PLUGIN=all
    done
    for value in absent empty none; do
        start verdict tuner NCCL_NET_PLUGIN=all "NCCL_TUNER_PLUGIN=$value"
    done
    for value in all all,absent all,site; do
        start verdict tuner "NCCL_NET_PLUGIN=$value" NCCL_NET=Socket
    done
    start verdict tuner NCCL_NET_PLUGIN=lender
}

# An old release reads neither $HOME's file nor a named one, and both sides must see that too.
files() {
    local text named=NCCL_CONF_FILE=.nccl.conf line=NCCL_TUNER_PLUGIN
    conf=$line=site start verdict tuner
    for text in "$line=site" "export $line=site" "$line=\"site\"" "$line=site # ours" \
        "$line = site" " $line=site" "$line=site"$'\r' $'\xef\xbb\xbf'"$line=site" \
        "$line=site"$'\n'"$line=absent" $'[host elsewhere]\n'"$line=site"; do
        conf=$text start verdict tuner "$named"
    done
    conf=$line=absent start verdict tuner "$named" "$line=site"
    conf=SITE_NAME=OFI start verdict net "$named" NCCL_NET_PLUGIN=renamed NCCL_NET=OFI
}

values() {
    local value named=NCCL_CONF_FILE=.nccl.conf
    for value in 8388608 0x800000 8M '8388608 ' '"8388608"'; do
        start reading 8388608 "NCCL_BUFFSIZE=$value"
    done
    start reading 1000000 NCCL_BUFFSIZE=01000000
    start exporting 8388608 NCCL_BUFFSIZE=8M
    conf='export NCCL_BUFFSIZE="8M" # bytes' start exporting 8388608
    conf=$'[host elsewhere]\nNCCL_BUFFSIZE=4194304' start exporting '' "$named"
    conf=$'NCCL_BUFFSIZE=4M\n[host *]\nNCCL_BUFFSIZE=8M' start exporting 8388608 "$named"
    # Releases before 2.23 ignore NCCL_CONF_FILE, of which check only makes a note.
    [[ ${release:?} != 2.2[0-2].* ]] || return 0
    local line=NCCL_BUFFSIZE=8388608
    for value in "$line" "$line # bytes" "$line"$'\r' NCCL_BUFFSIZE=8M "export $line"; do
        conf=$value start reading 8388608 "$named"
    done
}

all_cases() {
    versions
    names
    borrowing
    files
    values
}
