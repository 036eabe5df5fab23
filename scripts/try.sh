#!/usr/bin/env bash
# Installs rmacheck into .venv and scans a faulty program.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_rmacheck .
printf '\n$ .venv/bin/rmacheck scan corpus/halo_exchange.bad.c\n'
status=0
.venv/bin/rmacheck scan corpus/halo_exchange.bad.c || status=$?
((status == 1)) || fail "the scan should have found an error, but its exit status is $status"
printf '\nThat fault is there on purpose. Scan your own code with: %q scan PATH\n' "$PWD/.venv/bin/rmacheck"
