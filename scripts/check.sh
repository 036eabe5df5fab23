#!/usr/bin/env bash
# Installs what is missing, then runs every check and test. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_rmacheck '.[test]'
install_packages binutils chromium clang cmake g++ gcc gfortran git graphviz libmpich-dev libomp-dev libopenmpi-dev \
    make mpich openmpi-bin
export PATH=$PWD/.venv/bin:$PATH

set -x
ruff check
ruff format --check
mypy
lint-imports --no-logo
pytest -q -n 2 --dist worksteal "$@"
