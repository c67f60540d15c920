# shellcheck shell=bash
# Spin on the model of publish, pin, retire and close, and on each fault in it
need gcc libc6-dev spin
model=${root:?}/tests/model/plugin.pml

# verify NAME OPTIMISATION: searches every state, with the macro NAME defined. Prints Spin's report.
verify() {
    mkdir -p "$root/build/model/$1"
    cd "$root/build/model/$1" || exit
    cp "$model" .
    spin "-D$1" -a plugin.pml >&2 && gcc -w "$2" -DSAFETY -o pan pan.c && ./pan -n -w22
}

report=$(verify SOUND -O1)
if [[ $report != *'errors: 0'* || $report == *'Search not completed'* ||
    $report == *'depth too small'* ]]; then
    printf '%s\nmodel: FAILED; replay with: cd build/model/SOUND && spin -t -p plugin.pml\n' \
        "$report" >&2
    exit 1
fi
echo "model: holds in all $(awk '/states, stored/ { print $1 }' <<<"$report") states"

grep -oE 'FAULT_[A-Z_]+' "$model" | sort -u | while read -r fault; do
    report=$(verify "$fault" -O0)
    if [[ $report != *'pan:1: assertion violated'* ]]; then
        printf '%s\nmodel: %s was NOT caught\n' "$report" "$fault" >&2
        exit 1
    fi
    echo "model: $fault is caught"
done
