# shellcheck shell=bash
# require 95% of lines and 90% of branches in atomics/, registry/ and control/
cd "${root:?}" || exit
need_for_tests gcovr

CC=gcc CXX=g++ build coverage all -DPLUGREG_COVERAGE=ON
find build/coverage -name '*.gcda' -delete
run_tests coverage -E slots.leaks
# A fork or an exit in the middle of a function can leave a branch with a negative count.
gcovr --gcov-ignore-parse-errors --root . --filter atomics/ --filter registry/ --filter control/ \
    --print-summary --html-details build/coverage/report.html \
    --fail-under-line 95 --fail-under-branch 90 build/coverage/CMakeFiles/plugreg_core.dir
