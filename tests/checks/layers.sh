# shellcheck shell=bash
# require that each folder includes only the layers below it, and that one file calls dlopen
cd "${root:?}" || exit

# Lowest first. With one order for all there can be no circle.
layers=(include atomics registry/{base,process,loading,watch,plugins,params,slots,vendors} registry control)

# The adapters and the command call the core through include/, and may also use what is all inline.
inline_headers='^(atomics/(claim|publish|list|stack|sequence)|registry/base/(array|clock|failure|pack))\.h$'
# The command is the other end of the control socket, and is built with these three as well.
socket_headers='^(control/(address|wire)|registry/base/private_folder)\.h$'

declare -A rank=()
for index in "${!layers[@]}"; do
    rank[${layers[index]}]=$index
done

# may_include FILE HEADER
may_include() {
    local from=${1%/*} to=${2%/*}
    case $1 in
    include/*) return 1 ;; # which include each other with <plugreg/...>
    cli/*) [[ $to == cli || $2 =~ $inline_headers || $2 =~ $socket_headers ]] ;;
    adapters/*) [[ $2 == "$(cut -d/ -f1,2 <<<"$1")"/* || $2 =~ $inline_headers ]] ;;
    *) [[ ${rank[$from]:-} && ${rank[$to]:-} ]] && ((rank[$to] <= rank[$from])) ;;
    esac
}

faults=0
complain() {
    echo "layers: $*" >&2
    faults=$((faults + 1))
}

sources=(-r --include='*.[ch]' --include='*.hpp' include atomics registry control adapters cli)
while IFS='"' read -r line header _; do
    may_include "${line%%:*}" "$header" || complain "${line%%:*} may not include $header"
done < <(grep '^#include "' "${sources[@]}")

while read -r file; do
    [[ $file == registry/loading/loader.c ]] || complain "$file calls dlopen, dlsym or dlclose"
done < <(grep -lE '^[^/*"]*\<dl(open|sym|close)\(' "${sources[@]}")

while read -r file; do
    [[ $file == registry/process/environment.c || $file == cli/* ]] ||
        complain "$file reads the environment; use process_getenv"
done < <(grep -lE '^[^/*"]*\<((secure_)?getenv\(|environ\>)' "${sources[@]}")

while read -r file; do
    complain "$file has a memory order of its own; use atomics/"
done < <(grep -lE '__atomic_|__sync_|stdatomic' "${sources[@]}" |
    grep -Ev '^(include|atomics|cli)/')

((faults == 0)) || exit 1
echo "layers: each folder includes only those below it"
