#!/usr/bin/env bash
# usage: deploy/conda/build.sh FOLDER [RATTLER_BUILD_FLAG...]
# Builds the conda package from the last commit. FOLDER becomes a channel that holds it.
set -euo pipefail

folder=${1:?usage: $0 FOLDER [RATTLER_BUILD_FLAG...]}
checkout=$(git -C "$(dirname -- "${BASH_SOURCE[0]}")" rev-parse --show-toplevel)
clone=$(mktemp -d)
trap 'rm -rf "$clone"' EXIT

git clone --quiet "$checkout" "$clone"
rattler-build build --recipe "$clone/deploy/conda" --channel conda-forge --output-dir "$folder" \
  "${@:2}"
