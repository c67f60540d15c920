# shellcheck shell=bash
# Spin on the models of grace periods, readers, writers and the gate, and on each fault in them
need gcc libc6-dev spin
models=${root:?}/tests/model

# verify MODEL NAME OPTIMISATION: searches every state, with the macro NAME defined. Prints Spin's
# report.
verify() {
    mkdir -p "$root/build/model/$1/$2"
    cd "$root/build/model/$1/$2" || exit
    cp "$models/$1.pml" .
    spin "-D$2" -a "$1.pml" >&2 && gcc -w "$3" -DSAFETY -o pan pan.c && ./pan -n -w22
}

require_sound() {
    local report
    report=$(verify "$1" SOUND -O1)
    if [[ $report != *'errors: 0'* || $report == *'Search not completed'* ||
        $report == *'depth too small'* ]]; then
        printf '%s\nmodel: FAILED; replay with: cd build/model/%s/SOUND && spin -t -p %s.pml\n' \
            "$report" "$1" "$1" >&2
        exit 1
    fi
    echo "model: $1.pml holds in all $(awk '/states, stored/ { print $1 }' <<<"$report") states"
}

require_faults_caught() {
    local fault report
    grep -oE 'FAULT_[A-Z_]+' "$models/$1.pml" | sort -u | while read -r fault; do
        report=$(verify "$1" "$fault" -O0)
        if [[ $report != *'pan:1: assertion violated'* ]]; then
            printf '%s\nmodel: %s was NOT caught\n' "$report" "$fault" >&2
            exit 1
        fi
        echo "model: $fault is caught"
    done
}

for model in periods plugin writers; do
    require_sound "$model"
    require_faults_caught "$model"
done
