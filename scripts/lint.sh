#!/usr/bin/env bash
# usage: scripts/lint.sh JOBS
# Runs every linter, and fails if any has a complaint. `./run lint` provides the tools and the build.
set -euo pipefail

jobs=$1
failed=()

# The project's files that pass these tests of `find`, largest first so that jobs end together.
sources() {
  find . \( -name '.?*' -o -path ./build -o -path ./shared \) -prune -o -type f \( "$@" \) \
    -printf '%s %P\n' | sort -rn | cut -d ' ' -f 2-
}

# The build's own files that each include several of ours, and those of ours that are in none.
translation_units() {
  local joined
  mapfile -t joined < <(sed -n 's|^ *"file": "\(.*/Unity/.*\)",$|\1|p' build/compile_commands.json |
    xargs -r -d '\n' grep -L '\.pb\.cc"$')
  ((${#joined[@]} == 0)) || ls -S "${joined[@]}"
  sources -name '*.cc' |
    grep -vxFf <(sed -n "s|^#include \"$PWD/\(.*\)\"$|\1|p" "${joined[@]}" </dev/null)
}

# clang cannot read GCC's precompiled headers, and prefers one of its own beside them. Like
# clang-tidy, it must take the standard library from the build's compiler.
precompile() {
  local compiler flags header
  sed -n 's|^ *"command": "\(.*\) -x c++-header -include \([^ ]*\) .*|\2 \1|p' \
    build/compile_commands.json | while read -r header compiler flags; do
    # shellcheck disable=SC2086 # No flag holds a space.
    clang++ --no-default-config -ccc-install-dir "${compiler%/*}" $flags -w \
      -isystem .env/build/include -fpch-instantiate-templates -x c++-header "$header" \
      -o "$header.pch"
  done
}

# check NAME COMMAND...
check() {
  echo "lint: $1" >&2
  "${@:2}" || failed+=("$1")
}

# Prints a file's complaints in one piece, since several files are checked at once.
tidy() {
  local output
  output=$(clang-tidy -p build --quiet "$1" 2>&1) && return
  echo "$output"
  return 1
}
export -f tidy

mapfile -t cpp < <(sources -name '*.cc' -o -name '*.h')
mapfile -t python < <(sources -name '*.py' ! -name '*_test.py' ! -name 'test_*' ! -name conftest.py)
mapfile -t shell < <(sources -name '*.sh')

check clang-format clang-format --dry-run --Werror "${cpp[@]}"
check "buf lint" buf lint
check "buf format" buf format --diff --exit-code
check "ruff check" ruff check --quiet
check "ruff format" ruff format --quiet --diff
check mypy mypy "${python[@]}"
check shellcheck shellcheck --external-sources run .ci/run "${shell[@]}"
precompile
# shellcheck disable=SC2016 # The inner shell expands it.
check clang-tidy xargs -d '\n' -n 1 -P "$jobs" bash -c 'tidy "$1"' - < <(translation_units)

if ((${#failed[@]} > 0)); then
  printf 'lint: %s failed\n' "${failed[@]}" >&2
  exit 1
fi
echo "lint: clean" >&2
