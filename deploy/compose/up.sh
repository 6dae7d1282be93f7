#!/usr/bin/env bash
# Makes the secrets that are missing, then builds and starts everything. See docs/container.md.
set -euo pipefail

cd "$(dirname "$(readlink -f -- "$0")")"

secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

# The container's user must read the keys, so it is the folder above them that keeps others out.
umask 022
mkdir -p models secrets/keys
chmod 700 secrets
keys=secrets/keys/api-keys

if [[ ! -e $keys ]]; then
  key=$(secret)
  printf '%s\n' "$key" >"$keys"
fi
if [[ ! -e .env ]]; then
  password=$(secret)
  key=$(secret)
  (umask 077 && printf 'GRAFANA_PASSWORD=%s\nHEALTH_CHECK_KEY=%s\n' "$password" "$key" >.env)
fi
key=$(sed -n 's/^HEALTH_CHECK_KEY=//p' .env)
grep -qF -- "$key" "$keys" || printf '\n# For the health check.\n%s\n' "$key" >>"$keys"

docker compose up --detach --build --wait

cat <<EOF
tagbank: 127.0.0.1:50051, with the first key in $PWD/$keys
Its page and HTTP: http://127.0.0.1:8051, with the same key
Grafana: http://127.0.0.1:3000, as admin, with the password in $PWD/.env
EOF
