# shellcheck shell=bash
# Set-up steps for Debian and Ubuntu, shared by the other scripts, which source this file from the project's folder.

fail() {
    echo "$0: $*" >&2
    exit 2
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    local package missing=() as_root=()
    command -v apt-get >/dev/null || fail "this is not Debian or Ubuntu; docs/contributing.md has the steps by hand"
    for package; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Prints the first Python that is new enough: $PYTHON if it is set, else one on the path.
find_python() {
    local python candidates=(python3 python3.{14,13,12,11})
    [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
    for python in "${candidates[@]}"; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    fail "rmacheck needs Python 3.11 or later, and ${candidates[0]} gives: $("${candidates[0]}" -V 2>&1)." \
        "Install a newer one (on Ubuntu 22.04: apt-get install python3.11), or name one in PYTHON."
}

# Installs the project into .venv, as the requirement $1: `.` or `.[test]`.
install_rmacheck() {
    local python
    if ! .venv/bin/python -m pip --version &>/dev/null; then
        command -v "${PYTHON:-python3}" >/dev/null || [[ -n ${PYTHON:-} ]] || install_packages python3 ca-certificates
        python=$(find_python)
        if ! "$python" -c 'import ensurepip' 2>/dev/null; then
            install_packages "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
        fi
        "$python" -m venv --clear .venv
    fi
    echo "Installing rmacheck into .venv"
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable "$1"
}
