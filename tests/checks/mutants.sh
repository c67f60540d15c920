# shellcheck shell=bash
# [NAME...] plants bugs in a copy of the tree, and requires the tests to catch each
need_for_tests
copy=${root:?}/build/mutants/source
wanted=" $* "

# build_copy plain|tsan TEST
build_copy() {
    local flags=-O1
    [[ $1 == plain ]] || flags+=' -g1 -fsanitize=thread'
    # Not with warnings as errors: a planted bug often leaves something unused.
    root=$copy CI=OFF build "../../$1" "$2" -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="$flags -w" \
        -DPLUGREG_ADAPTERS=OFF -DPLUGREG_CLI=OFF
}

# run_copy plain|tsan TEST SECONDS
run_copy() {
    (
        ulimit -c 0
        TSAN_OPTIONS=atexit_sleep_ms=0 "$copy/../$1/tests/${2%.*}/$2" "$3"
    ) >"$copy/../log" 2>&1
}

fail() {
    tail -n 40 "$copy/../log" >&2
    echo "mutants: $*" >&2
    exit 1
}

declare -A passed=()
# mutant NAME plain|tsan TEST FILE OLD NEW: replaces the one OLD in FILE.
mutant() {
    local name=$1 kind=$2 test=$3 file=$4 old=$5 new=$6 text seconds status=0
    [[ $wanted == '  ' || $wanted == *" $name "* ]] || return 0
    if [[ ! ${passed[$kind.$test]:-} ]]; then
        build_copy "$kind" "$test"
        run_copy "$kind" "$test" 1 || fail "$test fails with no bug planted"
        passed[$kind.$test]=yes
    fi

    text=$(<"$root/$file")
    if [[ $text != *"$old"* || ${text#*"$old"} == *"$old"* ]]; then
        echo "mutants: $name no longer applies: $file must hold this exactly once: $old" >&2
        exit 1
    fi
    printf '%s\n' "${text/"$old"/"$new"}" >"$copy/$file"
    build_copy "$kind" "$test"
    # Some bugs show only at the end of a run, and others only with luck.
    for seconds in 1 5 60; do
        run_copy "$kind" "$test" "$seconds" 2>/dev/null || status=$?
        ((!status)) || break
    done
    cp "$root/$file" "$copy/$file"

    local evidence='ThreadSanitizer: data race'
    [[ $kind == tsan ]] || evidence='torture: FAILED.*|ERROR: [a-z_]+ wrote shared memory'
    evidence=$(grep -Eo -m 1 "$evidence" "$copy/../log" || true)
    if [[ $kind == plain && $(kill -l "$status") == SEGV ]]; then
        evidence=${evidence:-a crash}
    fi
    [[ $evidence && $evidence != *'no progress'* ]] || fail "$name was NOT caught by $test"
    echo "mutants: $name is caught: $evidence"
}

# Fresh times throughout, so that nothing is left of a bug that an interrupted run planted.
rm -rf "$copy"
mkdir -p "$copy"
cp -r "$root"/{CMakeLists.txt,cmake,include,atomics,registry,control,adapters,examples,tests} "$copy"

mutant no-grace-period plain torture.run registry/process/period.c \
    'wait_for_both_phases();' '(void)0;'
mutant last-phase-ignored plain torture.run registry/process/period.c \
    'wait_for_other_phase(&turns, false);' ''
mutant pins-ignored plain torture.run registry/process/reclaimer.c \
    ' && !pins_count(retired->pins)' ''
mutant memory-freed-at-once plain torture.run registry/process/grace.c \
    'oldest->ticket <= ended' 'oldest->ticket <= ended + 1'
mutant fini-skipped plain torture.run registry/slots/plugin.c \
    'spec->fini(spec->user, plugin_of(instance));' '(void)0;'
mutant copy-leaked plain torture.run registry/loading/copy.c \
    'munmap(copy->bytes, mapped);' '(void)0;'
mutant go-ahead-after-timeout plain torture.run registry/process/gate.c \
    'while (visit->wake && writer_wait_on_locked(&wake, deadline))' \
    'for (deadline = clock_after_ms(10); visit->wake;)
        if (!writer_wait_on_locked(&wake, deadline)) {
            cds_list_move(&visit->link, &inside);
            visit->wake = NULL;
        } else'
mutant second-instance plain torture.run registry/plugins/instance.c \
    'instance->key == fresh->key' \
    'instance->key == fresh->key && instance->state != INSTANCE_CLOSING'
mutant remove-does-not-wait plain torture.run registry/slots/slot.c \
    'wait_for_hooks_locked(slot, &message)' 'PLUGREG_OK'
mutant pins-on-one-counter plain reads.read_only atomics/pins.c \
    'next_index == PINS_SHARDED_MAX' 'true'
mutant relaxed-publish tsan reads.user_races registry/slots/commit.c \
    'PUBLISH(slot->head.plugin, plugin)' \
    '__atomic_store_n(&slot->head.plugin, plugin, __ATOMIC_RELAXED)'
mutant relaxed-sum-of-pins tsan reads.user_races atomics/pins.c \
    '&shard->pins, __ATOMIC_ACQUIRE' '&shard->pins, __ATOMIC_RELAXED'

if ((! ${#passed[@]})); then
    echo "mutants: there is none named$wanted" >&2
    exit 2
fi
