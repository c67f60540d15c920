# shellcheck shell=bash
# shellcheck disable=SC2016 # the loader expands $ORIGIN, and the host's shell $CHILD
# Each tool names the right function in a live plugin, after its file has been written over.
# shellcheck source=tests/loader/common.sh
source "$(dirname "$0")/common.sh"
"$CC" -g -o "$work/host" "${headers[@]}" "$here/host.c" "${plugreg[@]}"
gdb=(gdb -q -nx -batch)

# faulty OUT FUNCTION BODY [ARGS...]: with $ORIGIN, so that its copy is edited too.
faulty() {
    library "$1" "#include <execinfo.h>
        #include <signal.h>
        #include <stdlib.h>
        static int $2(void) { $3; return 0; }
        int value(void) { return $2() + 0; }" -Wl,--build-id,-rpath,'$ORIGIN' "${@:4}"
}

frames() {
    sed -nE 's/^#[0-9]+ +(0x[0-9a-f]+ in )?([^ ]+) .*/\2/p' | tr '\n' ' '
}

need_gdb() {
    "${gdb[@]}" -ex run true 2>&1 | grep -q 'exited normally' || skip "gdb may not trace here"
}

test_gdb_on_a_live_process_and_on_its_core() {
    need_gdb
    faulty plugin.so first_build '*(volatile int *)0 = 1'
    local wanted='*first_build value call_the_plugin main '
    matches "$("${gdb[@]}" -ex run -ex bt -ex 'gcore core' --args "$work/host" call ./plugin.so 2>&1 | frames)" "$wanted"
    faulty plugin.so other_build ''
    matches "$("${gdb[@]}" -ex bt "$work/host" core 2>&1 | frames)" "$wanted"
}

test_gdb_on_a_forked_child_whose_parent_has_swapped() {
    need_gdb
    faulty first.so in_the_child 'raise(SIGSTOP)'
    faulty second.so in_the_parent ''
    matches "$(THEN="${gdb[*]}"' -ex bt -p $CHILD' "$work/host" fork ./first.so ./second.so ./second.so 2>&1 | frames)" \
        '*in_the_child value call_the_plugin *main '
}

test_gdb_follows_a_debug_link() {
    need_gdb
    local place
    for place in . .debug; do
        faulty "app$place/plugin.so" only_in_the_debug_file '*(volatile int *)0 = 1'
        mkdir -p "app$place/$place"
        objcopy --only-keep-debug "app$place/plugin.so" "app$place/$place/plugin.debug"
        objcopy --strip-all --add-gnu-debuglink="app$place/$place/plugin.debug" "app$place/plugin.so"
        matches "$("${gdb[@]}" -ex run -ex bt --args "$work/host" call "app$place/plugin.so" 2>&1 | frames)" \
            'only_in_the_debug_file value *'
    done
}

test_backtrace_symbols_and_addr2line() {
    faulty plugin.so first_build 'void *frame; backtrace_symbols_fd(&frame, backtrace(&frame, 1), 1)'
    local line
    line=$("$work/host" call ./plugin.so)
    faulty plugin.so other_build ''
    [[ $line =~ ^(.*)\(\+(0x[0-9a-f]+)\) ]] || fail "$line"
    matches "$(addr2line -fe "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}")" 'first_build*'
}

overrun='volatile char *block = malloc(1); block[1] = 0'

test_valgrind() {
    faulty plugin.so writes_too_far "$overrun" -gdwarf-4
    matches "$(valgrind -q "$work/host" call ./plugin.so 2>&1)" '*Invalid write*writes_too_far (*'
}

test_address_sanitizer() {
    faulty plugin.so writes_too_far "$overrun" -fsanitize=address
    "$CC" -fsanitize=address -o host "${headers[@]}" "$here/host.c" "${plugreg[@]}"
    matches "$(./host call ./plugin.so 2>&1 || true)" '*heap-buffer-overflow*in writes_too_far*'
}

test_perf() {
    perf record -q -e cpu-clock:u -o data true 2>/dev/null || skip "perf may not record here"
    faulty plugin.so spins 'for (volatile int i = 0; i < 100000000; i++) {}'
    perf record -q -N -e cpu-clock:u -o data "$work/host" call ./plugin.so
    faulty plugin.so other_build ''
    matches "$(perf report -i data --stdio --sort dso,symbol 2>/dev/null | grep -m 1 '^ ')" '*plugin.so*spins*'
}

test_the_log_gives_the_build_id() {
    plugin plugin.so 0 -Wl,--build-id=0xfeedc0de
    matches "$(PLUGREG_LOG=info "$work/host" call ./plugin.so 2>&1)" "*serving $PWD/plugin.so, build feedc0de"
}

run_tests
