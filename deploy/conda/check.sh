#!/usr/bin/env bash
# usage: deploy/conda/check.sh FOLDER CAT_PHOTO
# Installs the package that build.sh left in FOLDER in a scratch environment, and has it find the
# cat. Of the caller's variables the program sees only HOME, where the backbone is kept.
set -euo pipefail

if (($# != 2)); then
  echo "usage: $0 FOLDER CAT_PHOTO" >&2
  exit 2
fi
channel=$(realpath -e -- "$1")
photo=$(realpath -e -- "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

micromamba create --yes --quiet --prefix "$scratch/env" --override-channels \
  --channel "$channel" --channel conda-forge tagbank 'libblas=*=*netlib'
labels=$(env -i HOME="$HOME" env/bin/tagbank annotate --format jsonl "$photo")
echo "$labels"
if [[ $labels != *'"name":"cat"'* ]]; then
  echo "check: the package found no cat" >&2
  exit 1
fi
