# shellcheck shell=bash
# [SECONDS [THREADS [SEED]]] every operation at once, checked against a model
need_for_tests
build test torture.run
"${root:?}/build/test/tests/torture/torture.run" "${1:-30}" "${2:-256}" "${@:3}"
