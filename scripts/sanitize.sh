#!/usr/bin/env bash
# usage: scripts/sanitize.sh address | thread | fuzz [NAME...]
# Builds with a sanitizer and runs the tests or the fuzzers. `./run` provides the environments.
set -euo pipefail

root=$(readlink -f -- "${BASH_SOURCE[0]}")
root=${root%/scripts/*}
# shellcheck source=scripts/setup.sh
source "$root/scripts/setup.sh"
cd "$root"
export PATH=$build_env/bin:$PATH
unset CFLAGS CPPFLAGS CXXFLAGS LDFLAGS CMAKE_PREFIX_PATH PKG_CONFIG_PATH

# The tests of our own threads and locks. gRPC's threads would be invisible to TSan.
readonly THREAD_TESTS=({common,feature_cache,scheduler,serving,threads}_test)
readonly SERVING_TESTS=(tests/e2e/test_{annotate,http,models,overload,rollouts,rules,security,services,serving}.py)

# build_with SANITIZER TARGET...: in build/SANITIZER, which $tree then names. It takes clang from
# the tools, and every header and library from the same place as the normal build.
build_with() {
  tree=$build/$1
  local lib=$build_env/lib
  local flags="--no-default-config --gcc-toolchain=$build_env"
  flags+=" --sysroot=$build_env/$HOSTTYPE-conda-linux-gnu/sysroot"
  [[ -f $tree/build.ninja ]] ||
    cmake -S "$root" -B "$tree" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
      -DTAGBANK_SANITIZE="$1" -DCMAKE_PREFIX_PATH="$build_env" \
      -DCMAKE_C_COMPILER="$tools_env/bin/clang" -DCMAKE_C_FLAGS="$flags" \
      -DCMAKE_CXX_COMPILER="$tools_env/bin/clang++" \
      -DCMAKE_CXX_FLAGS="$flags -isystem $build_env/include" \
      -DCMAKE_EXE_LINKER_FLAGS="-L$lib -Wl,-rpath,$lib -Wl,-rpath-link,$lib -Wl,--allow-shlib-undefined" \
      -DOpenMP_CXX_FLAGS=-fopenmp=libgomp -DOpenMP_CXX_LIB_NAMES=gomp \
      -DOpenMP_gomp_LIBRARY="$lib/libgomp.so"
  ninja -C "$tree" -j "$(job_count)" "${@:2}"
}

require_report_of() {
  local output
  if output=$("$tree/bin/planted" "$1" 2>&1) || [[ $output != *"$1"* ]]; then
    fail "a planted $1 was not reported, so a clean run would mean nothing: $output"
  fi
  say "a planted $1 was reported"
}

# Reports go to files, since a test may not notice what a server prints or how it ends.
collect_reports() {
  rm -rf "$tree/reports"
  mkdir "$tree/reports"
  local name
  for name in ASAN_OPTIONS UBSAN_OPTIONS TSAN_OPTIONS; do
    export "$name=${!name}:log_path=$tree/reports/report"
  done
}

# finish STATUS
finish() {
  if compgen -G "$tree/reports/*" >/dev/null; then
    cat "$tree"/reports/*
    fail "the sanitizers' reports are in ${tree#"$root/"}/reports"
  fi
  (($1 == 0)) || fail "no sanitizer reported, but tests failed"
  say "clean"
}

address() {
  build_with address planted tagbank tests
  require_report_of heap-buffer-overflow
  require_report_of "signed integer overflow"
  collect_reports
  local status=0
  ctest --test-dir "$tree" --parallel "$(job_count)" --output-on-failure --no-tests=error || status=1
  # ASan holds on to freed memory, which one test would take for ours.
  TAGBANK_BINARY=$tree/bin/tagbank "$tools_env/bin/python" -m pytest "${SERVING_TESTS[@]}" \
    -k 'not flood_of_large_requests' || status=1
  finish "$status"
}

thread() {
  build_with thread planted "${THREAD_TESTS[@]}"
  require_report_of "data race"
  collect_reports
  local name status=0
  for name in "${THREAD_TESTS[@]}"; do "$tree/bin/$name" --gtest_brief=1 || status=1; done
  finish "$status"
}

# fuzz NAME...: each starts from its seeds and from what earlier runs kept.
fuzz() {
  build_with address fuzz
  local known name corpus failed=()
  mapfile -t known < <(env -u TAGBANK_FUZZ "$tree/bin/fuzz")
  ((${#known[@]} > 0)) || fail "the fuzzer does not start"
  (($# > 0)) || set -- "${known[@]}"
  for name; do
    [[ " ${known[*]} " == *" $name "* ]] || fail "no fuzz target '$name'; there are: ${known[*]}"
  done
  for name; do
    corpus=$tree/corpus/$name
    mkdir -p "$corpus"
    say "fuzzing $name"
    TAGBANK_FUZZ=$name TAGBANK_FUZZ_CORPUS=$corpus "$tree/bin/fuzz" "$corpus" -max_len=4096 \
      -max_total_time="${TAGBANK_FUZZ_SECONDS:-120}" -timeout=60 -artifact_prefix="$corpus-" \
      -verbosity=0 -print_final_stats=1 || failed+=("$name")
  done
  ((${#failed[@]} == 0)) || fail "faults in: ${failed[*]}; the inputs are in ${tree#"$root/"}/corpus"
  say "clean"
}

# The libraries' code fills containers without the marks that ours would check.
export ASAN_OPTIONS=detect_container_overflow=0:handle_abort=1
export LSAN_OPTIONS=suppressions=$root/tests/fuzz/leaks.txt:print_suppressions=0
export UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS=suppressions=$root/tests/fuzz/races.txt:second_deadlock_stack=1
export OPENBLAS_NUM_THREADS=1

case ${1:-} in
  address | thread | fuzz) "$@" ;;
  *) fail "expected address, thread or fuzz" ;;
esac
