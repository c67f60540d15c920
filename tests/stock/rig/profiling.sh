# shellcheck shell=bash
# The profiler forwarder inside a real libnccl, driven by the plugreg command. The forwarder, the core
# and the profilers are built with AddressSanitizer.
: "${root:?}" "${work:?}" "${rig:?}" "${plugreg:?}" "${stubs:?}"

profilers=$work/profilers
mkdir "$profilers"
# strict NAME VERSION [FLAGS...]
strict() {
    cc -g -D_GNU_SOURCE -fPIC -shared -fsanitize=address -o "$profilers/libnccl-profiler-$1.so" \
        -DNAME="\"$1\"" -DVERSION="$2" -DCALLS='"calls"' "${@:3}" "$rig/strict-profiler.c"
}
strict five 5
strict six 6
strict seven 7
strict collectives 6 -DMASK=COLL
strict refusing 6 -DREFUSES
strict four 4
stub libnccl-net-busy.so busy net:11 -DIS_BUSY

# profiled [NAME=VALUE...] -- OPTIONS...: a job of two ranks. NCCL itself leaks.
profiled() {
    local settings=()
    while [[ $1 != -- ]]; do
        settings+=("$1")
        shift
    done
    env -i PATH="$PATH" HOME="$PWD" LD_LIBRARY_PATH="$profilers:$root/build/asan/lib" \
        LD_PRELOAD="$(cc -print-file-name=libasan.so)" \
        ASAN_OPTIONS=detect_leaks=0 NCCL_PROFILER_PLUGIN=plugreg PLUGREG_CONTROL=1 \
        PLUGREG_CONTROL_DIR="$PWD" \
        "${settings[@]}" "$work/job" -n 2 "${@:2}" "${libnccl:?}" >>job.out 2>&1
}

operate() {
    env -i PLUGREG_CONTROL_DIR="$PWD" "$plugreg" "$@" >command.out 2>&1
}

is_refused() {
    ! operate swap all nccl.profiler "$profilers/libnccl-profiler-$1.so"
}

# await COMMAND...: a job ends by itself after 80 s.
await() {
    until "$@"; do
        kill -0 "$running"
        sleep 0.05
    done
}

# has COUNT PATTERN FILE
has() {
    [[ -e $3 && $(grep -Ec "$2" "$3") == "$1" ]]
}

# Each of the ranks does 100 more all-reduces, at the least.
let_run() {
    local rank
    for rank in 0 1; do
        await at_least $(($(grep -c "^rank $rank" job.out) + 2)) "^rank $rank" job.out
    done
}

at_least() {
    (($(grep -Ec "$2" "$3") >= $1))
}

start_job() {
    touch job.out
    profiled "$@" -u over &
    running=$!
    await has 2 'has done 1$' job.out
}

end_job() {
    touch over
    wait "$running"
}

# The types of event that rank 0's profiler was given, and how many. The proxy's vary with timing.
given_to() {
    awk -v name="$1" '$2 == name && $3 == "finalize" && $4 == 0 { print $5, $6 }' calls
}

gives_each_profiler_what_nccl_would() {
    local direct
    profiled NCCL_PROFILER_PLUGIN=collectives -- -p -a 50 -c 2
    profiled NCCL_PROFILER_PLUGIN=five -- -p -a 50 -c 2
    direct=$(given_to collectives && given_to five | cut -d' ' -f1)
    has 8 finalize calls
    rm calls
    profiled PLUGREG_NCCL_PROFILERS=five,collectives,seven -- -p -a 50 -c 2
    [[ $(given_to collectives && given_to five | cut -d' ' -f1) == "$direct" ]]
    [[ $(given_to seven) == "$(given_to five)" ]]
}

attaches_replaces_and_detaches() {
    start_job -- -p
    operate swap all nccl.profiler "$profilers/libnccl-profiler-collectives.so"
    has 2 'collectives init' calls
    let_run

    is_refused refusing
    grep -q 'init returned 3 for rank 1' command.out
    has 1 'refusing finalize 0 0 0 0$' calls
    is_refused four
    grep -q ncclProfiler_v4 command.out
    has 0 'collectives finalize' calls

    operate swap all nccl.profiler "$profilers/libnccl-profiler-seven.so"
    await has 2 'collectives finalize . 771 [0-9]{3,} 0$' calls
    let_run
    operate rollback all nccl.profiler
    has 4 'collectives init' calls
    let_run
    operate swap all nccl.profiler none
    await has 4 'collectives finalize . 771 [0-9]{3,} 0$' calls
    end_job
    has 2 'seven finalize . 38(47|79) [0-9]{3,} 0$' calls
}

# The job goes through communicators, so that NCCL closes the forwarder and opens it again.
survives_constant_swapping() {
    local names=(five six none seven collectives) slots=(nccl.profiler{,.2,.3}) round=0 file
    start_job -- -p -a 100 -c 4
    while kill -0 "$running" 2>/dev/null; do
        file=${names[round % 5]}
        [[ $file == none ]] || file=$profilers/libnccl-profiler-$file.so
        # Once the job is ending, a rank may be gone.
        operate swap all "${slots[round % 3]}" "$file" || [[ -e over ]]
        ((++round != 150)) || touch over
    done
    wait "$running"
    at_least 240 ' init ' calls
    at_least 50 ' finalize . [1-9]' calls
    has "$(grep -c ' init ' calls)" ' finalize ' calls
}

# Without a GPU, the proxy's work on the network is started and never stopped.
passes_on_the_proxys_events() {
    profiled NCCL_SHM_DISABLE=1 PLUGREG_NCCL_PROFILERS=six,seven -- -p -a 200 -k
    has 4 ' finalize . (3887|3903) [0-9]+ [1-9]' calls
}

# That is also how a job that hangs looks. NCCL starts a ProxyStep for each try of a receive, and
# stops none of them. The proxy tries far more often than the forwarder can keep events open.
detaches_from_a_job_that_is_stuck() {
    start_job NCCL_SHM_DISABLE=1 NCCL_NET_PLUGIN="$stubs/libnccl-net-busy.so" PLUGREG_NCCL_PROFILERS=six -- -k
    await has 2 'six has had many steps' calls
    operate set all PLUGREG_NCCL_FINALIZE_WAIT=10ms
    operate swap all nccl.profiler none
    await has 2 'six finalize' calls
    end_job
    has 0 'reach no profiler' job.out
}

raises_no_false_alarm() {
    env -i HOME="$PWD" LD_LIBRARY_PATH="$root/build/test/lib" NCCL_PROFILER_PLUGIN=plugreg \
        PLUGREG_CONTROL=1 PLUGREG_NCCL_PROFILERS=example PLUGREG_NCCL_KERNEL_EVENTS=1 \
        NCCL_PROFILE_EVENT_MASK=4095 NCCL_PROFILE_DUMP_FILE=trace \
        "$plugreg" check --libnccl "$libnccl" >command.out 2>&1
    grep -q '^profiler .*called plugreg forwarder' command.out
}

# profile_release RELEASE LIBNCCL: stops at the first failure.
profile_release() {
    local check release=$1
    libnccl=$2
    grep -qa ncclProfiler_v5 "$libnccl" || return 0
    for check in raises_no_false_alarm gives_each_profiler_what_nccl_would passes_on_the_proxys_events \
        detaches_from_a_job_that_is_stuck attaches_replaces_and_detaches survives_constant_swapping; do
        mkdir "$work/$1-$check"
        (
            cd "$work/$1-$check" || exit
            trap 'status=$?; touch over; wait; ((!status)) || { echo "FAILS $release: $check"; tail -n 30 ./*.out calls; } >&2' EXIT
            "$check"
        )
    done
    echo "nccl: the profiler forwarder works in NCCL $1"
}
