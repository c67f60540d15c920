# shellcheck shell=bash
# Runs a real libnccl with no GPU, on loopback, and asks plugreg the same question.
rig=${root:?}/tests/stock/rig
plugreg=$root/build/test/bin/plugreg
work=$(cd "$(mktemp -d)" && pwd -P)
stubs=$work/stubs
serial=0

clean_up() {
    wait
    # NCCL leaves files in /dev/shm when a rank fails. The mock lists those that our jobs made.
    [[ ! -e $work/shm-list ]] || xargs -r rm -f <"$work/shm-list"
    rm -rf "$work"
}
trap clean_up EXIT

mkdir "$stubs"
cc -O1 -D_GNU_SOURCE -pthread -fPIC -shared -o "$work/libnvidia-ml.so.1" \
    -Wl,-soname,libnvidia-ml.so.1 -DSHM_LIST="\"$work/shm-list\"" "$rig/mock-gpu.c" -ldl
cc -O1 -D_GNU_SOURCE -pthread -o "$work/job" -DTOPOLOGY="\"$rig/topology.xml\"" "$rig/job.c" \
    "$work/libnvidia-ml.so.1" -Wl,-rpath,"$work" -ldl

# stub FILE NAME KIND:VERSION... [FLAGS...]: a plugin in $stubs with those tables, all called NAME.
stub() {
    local file=$stubs/$1 name=$2 part kind objects=() flags=()
    for part in "${@:3}"; do
        [[ $part != -* ]] || flags+=("$part")
    done
    for part in "${@:3}"; do
        [[ $part != -* ]] || continue
        kind=${part%:*}
        objects+=("$work/$kind.o")
        cc -c -D_GNU_SOURCE -fPIC -o "$work/$kind.o" -DVERSION="${part#*:}" -DNAME="\"$name\"" \
            -DCALLS="\"$kind.calls\"" -DSTEM="nccl${kind^}Plugin_v" "${flags[@]}" \
            "$rig/stub-$([[ $kind == gin || $kind == rma ]] && echo other || echo "$kind").c"
    done
    mkdir -p "${file%/*}"
    cc -shared -o "$file" "${objects[@]}" "${flags[@]}"
}

# in_case COMMAND...: with only the variables of the case.
in_case() {
    env -i PATH="$PATH" HOME="$PWD" LD_LIBRARY_PATH="$stubs" "${variables[@]}" timeout 60 "$@"
}

job() {
    in_case env NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV,NET "$@" "$work/job" "$libnccl" >job.out 2>&1
}

# The name of the plugin of that kind which the real library uses, or "none".
real_plugin() {
    local name=
    if ! job; then
        :
    elif [[ $1 == net ]]; then
        # An old release calls the init of a net plugin that it then passes over.
        name=$(sed -n 's/.* Using network //p' job.out | grep -vx Socket || true)
    elif [[ -e $1.calls ]]; then
        name=$(awk '$3 == "init" { print $2; exit }' "$1.calls")
    fi
    echo "${name:-none}"
}

our_plugin() {
    local status=0
    in_case "$plugreg" probe --nccl "$1" --libnccl "$libnccl" >probe.out 2>&1 || status=$?
    case $status in
    0) sed -n 's/^table name //p' probe.out ;;
    1) echo none ;;
    *) echo "exit status $status" ;;
    esac
}

# The number that the last job read from a variable, by NCCL's own log.
logged() {
    sed -n "s/.* $1 set by environment to \(-\?[0-9]*\)\.\?\$/\1/p" job.out | head -n 1
}

# record LABEL REAL OURS
record() {
    if [[ $2 == "$3" ]]; then
        echo "same $2" >>"$work/results"
    else
        printf 'DIFFERS %s, %q: NCCL %s, plugreg %s\n' "$release" "$1" "$2" "$3" >>"$work/results"
    fi
}

# start FUNCTION ARGUMENT [NAME=VALUE...]: runs a case in a folder of its own. $conf is its
# ~/.nccl.conf. A job sleeps for most of its time, so several run at once.
start() {
    while (($(jobs -rp | wc -l) >= 8)); do
        wait -n || true
    done
    serial=$((serial + 1))
    (
        trap - EXIT
        mkdir "$work/$serial"
        cd "$work/$serial" || exit
        [[ ! ${conf:-} ]] || printf '%s\n' "$conf" >.nccl.conf
        variables=("${@:3}")
        "$1" "$2" "$* ${conf:-}"
    ) &
}

# verdict KIND: probe names the plugin that the library uses.
verdict() {
    record "$2" "$(real_plugin "$1")" "$(our_plugin "$1")"
}

# reading NUMBER: check accepts NCCL_BUFFSIZE just when the library reads it as that number.
reading() {
    local real=misread ours=misread
    job || true
    [[ $(logged NCCL_BUFFSIZE) != "$1" ]] || real=right
    ! in_case "$plugreg" check --libnccl "$libnccl" >check.out 2>&1 || ours=right
    record "$2" "$real" "$ours"
}

# exporting NUMBER: under run, the library reads NCCL_BUFFSIZE as that number, or "" for not at all.
exporting() {
    job "$plugreg" run --libnccl "$libnccl" -- || record "$2" "fails" "runs"
    record "$2" "[$(logged NCCL_BUFFSIZE)]" "[$1]"
}

# compare_release RELEASE LIBNCCL
compare_release() {
    release=$1 libnccl=$2
    all_cases
    wait
}

conclude() {
    local same used
    same=$(grep -c '^same' "$work/results")
    used=$(grep -Evc '^(DIFFERS|same (none|right|misread|\[))' "$work/results")
    grep '^DIFFERS' "$work/results" >&2 || true
    echo "nccl: $same of $serial answers agree with NCCL ${installed[*]:?}; a plugin is used in $used"
    ((same == serial && same == $(wc -l <"$work/results")))
}
