# shellcheck shell=bash
# [FILE...] clang-format, clang-tidy, shellcheck and mypy
cd "${root:?}" || exit
need_for_tests clang clang-format clang-tidy shellcheck mypy git
need_for_bench

if (($#)); then
    files=("$@")
else
    mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi
matching() {
    printf '%s\n' "${files[@]}" | { grep -E "$1" || true; }
}

matching '\.(c|h|cpp|hpp)$' | xargs -r clang-format --dry-run -Werror
matching '(\.sh|^dev|^\.ci/run)$' | xargs -r shellcheck --external-sources
matching '\.py$' | xargs -r mypy --strict --no-error-summary --cache-dir=build/mypy

# One command for each file: a plugin that is built ten ways is still checked once.
CC=clang CXX=clang++ cmake -S . -B build/lint -G Ninja -DPLUGREG_BENCH=ON >/dev/null
cmake -DDATABASE=build/lint/compile_commands.json -P cmake/FirstCommands.cmake
# One file for each run, or the check of va_list carries state over and reports false faults.
# The folly suite is configured only where ./dev bench has installed folly.
matching '\.(c|cpp)$' | sed '/\/folly\.cpp$/d' |
    xargs -r -P "$(nproc)" -n 1 clang-tidy -p build/lint --quiet 2>&1 |
    { grep -Ev '^[0-9]+ warnings? generated' || true; }
echo "lint: clean"
