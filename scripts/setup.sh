# shellcheck shell=bash
# Creating the environments and building. `run` sets $root, and then sources this.
# shellcheck disable=SC2034 # `run` reads the rest of these.
{
  build_env=${root:?}/.env/build
  tools_env=$root/.env/tools
  build=$root/build
  program=$build/bin/tagbank
}

readonly MICROMAMBA_RELEASE=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
# The largest compiler and clang-tidy processes need about this much each.
readonly JOB_KIB=$((1536 * 1024))

say() { printf 'run: %s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 1
}

# Holds the checkout's lock until the calling subshell ends.
lock() {
  [[ -d $root/.env ]] || mkdir -p "$root/.env"
  exec 9>>"$root/.env/lock"
  flock --nonblock 9 || {
    say "waiting for another ./run to finish setting up"
    flock 9
  }
}

# As many jobs as there are cores, or as fit in memory, a container's limit included.
job_count() {
  if [[ -n ${CMAKE_BUILD_PARALLEL_LEVEL:-} ]]; then
    echo "$CMAKE_BUILD_PARALLEL_LEVEL"
    return
  fi
  local cores kib file limit
  cores=$(env -u OMP_NUM_THREADS nproc)
  kib=$(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo)
  for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
    [[ -r $file ]] || continue
    limit=$(<"$file")
    if [[ $limit != max ]] && ((limit / 1024 < kib)); then kib=$((limit / 1024)); fi
  done
  local fit=$((kib / JOB_KIB))
  echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}

# fetch_program URL SHA256 PATH: PATH comes to exist only with that digest.
fetch_program() {
  local url=$1 digest=$2 path=$3
  if command -v curl >/dev/null; then
    curl --fail --location --silent --show-error --retry 3 --connect-timeout 30 \
      --speed-limit 1 --speed-time 60 --output "$path.part" "$url"
  else
    wget --no-verbose --tries 4 --timeout 60 --output-document "$path.part" "$url"
  fi || fail "cannot download micromamba; install it, mamba or conda, and run again"
  if [[ $(sha256sum <"$path.part") != "$digest  -" ]]; then
    rm "$path.part"
    fail "the downloaded micromamba does not have the SHA-256 $digest, and was not run"
  fi
  chmod +x "$path.part"
  mv "$path.part" "$path"
}

# Sets $manager to micromamba, mamba or conda, and fetches the first if there is none.
find_manager() {
  local name platform digest
  # A shell that has been set up for them may have only a function and one of these variables.
  for name in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    if manager=$(type -P "$name"); then return; fi
  done
  manager=$root/.env/micromamba
  export MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$root/.env/mamba}
  if [[ -x $manager ]]; then return; fi
  case $HOSTTYPE in
    x86_64)
      platform=linux-64
      digest=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
      ;;
    aarch64)
      platform=linux-aarch64
      digest=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7
      ;;
    *) fail "tagbank builds on x86_64 and aarch64, not on $HOSTTYPE" ;;
  esac
  say "found no micromamba, mamba or conda; fetching micromamba into .env/"
  fetch_program "${TAGBANK_MICROMAMBA_MIRROR:-$MICROMAMBA_RELEASE}/micromamba-$platform" \
    "$digest" "$manager"
}

# stamp_for PREFIX FILE: a line with the environment's path, since it cannot be moved, and then a
# line for each package.
stamp_for() {
  echo "$1"
  sed -n '/^dependencies:/,$ s/^ *- \([^#[:space:]]*\).*/\1/p' "$2"
}

# ensure_environment PREFIX FILE [STALE...]: creates PREFIX from FILE, unless it was created from
# the same packages, to the end. The STALE folders depend on it, and go with it.
ensure_environment() {
  local prefix=$1 file=$2 stamp manager packages
  stamp=$(stamp_for "$prefix" "$file")
  if [[ -f $prefix/.stamp && $(<"$prefix/.stamp") == "$stamp" ]]; then return; fi
  find_manager
  say "creating ${prefix#"$root/"} from ${file#"$root/"}; this takes a few minutes"
  rm -f "$prefix/.stamp"
  rm -rf "$prefix" "${@:3}"
  # `env create --file` differs from one manager to the next; conda 26.7 fails on `nodefaults`.
  mapfile -t -s 1 packages <<<"$stamp"
  "$manager" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" || fail "${manager##*/} could not create the environment; run again to retry"
  echo "$stamp" >"$prefix/.stamp"
}

# ensure_requirements PREFIX FILE: installs FILE's Python packages in PREFIX, unless it has done so.
ensure_requirements() {
  if [[ -f $1/.requirements && $(<"$1/.requirements") == "$(<"$2")" ]]; then return; fi
  "$1/bin/python" -I -m pip install --quiet --no-compile --root-user-action=ignore \
    --requirement "$2" || fail "pip could not install ${2#"$root/"}; run again to retry"
  cp "$2" "$1/.requirements"
}

build_targets() {
  export PATH=$build_env/bin:$PATH
  # An activated environment's flags would mix its libraries with ours.
  unset CFLAGS CPPFLAGS CXXFLAGS LDFLAGS CMAKE_PREFIX_PATH PKG_CONFIG_PATH
  if [[ ! -f $build/build.ninja ]]; then
    cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
      -DCMAKE_PREFIX_PATH="$build_env" -DCMAKE_C_COMPILER="$build_env/bin/gcc" \
      -DCMAKE_CXX_COMPILER="$build_env/bin/g++" || fail "CMake could not configure the build"
  fi
  if [[ $(ninja -C "$build" -n "$@" 2>&1) == *"ninja: no work to do."* ]]; then return; fi
  say "building $*"
  ninja -C "$build" -j "$(job_count)" "$@" || fail "the build failed"
}

# Brings the TARGETs up to date, leaving alone the caller's variables, input and output.
prepare() {
  [[ $OSTYPE == linux* ]] || fail "tagbank builds on Linux only; use a container or WSL"
  [[ $root != *[[:space:]]* ]] ||
    fail "conda's compiler cannot run from a path with a space; move the checkout from '$root'"
  (
    lock
    ensure_environment "$build_env" "$root/environment.yml" "$build"
    build_targets "$@"
  ) </dev/null >&2
}
