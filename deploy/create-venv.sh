#!/bin/sh
# Installs the requirement $1 ("." or ".[dev]") into .venv, on the Python version in .python-version.
# Uses uv from PATH, or installs it into .uv. PYTHON selects the interpreter to use for either step.
set -eu
requirement=$1
version=$(cat .python-version)

log() { echo "==> $*" >&2; }
fail() { echo "error: $*" >&2; exit 1; }
has_required_version() { "$1" --version 2>/dev/null | grep -qF "Python $version."; }

uv=uv
if ! "$uv" --version >/dev/null 2>&1; then
    uv=$PWD/.uv/bin/uv
    if ! "$uv" --version >/dev/null 2>&1; then
        log "uv is not installed; installing it into .uv"
        bootstrap_directory=$PWD/.uv
        # Runs from /, because a pyenv shim fails here when the version in .python-version is not installed.
        (cd / && "${PYTHON:-python3}" -m venv --clear "$bootstrap_directory") &&
            .uv/bin/pip install --quiet --constraint constraints.txt uv ||
            fail "Cannot install uv with ${PYTHON:-python3}. Install uv, or Python's venv module, and try again."
    fi
fi

if ! has_required_version .venv/bin/python; then
    if [ -n "${PYTHON:-}" ] && has_required_version "$PYTHON"; then
        interpreter=$PYTHON
    elif ! interpreter=$("$uv" python find --system "$version" 2>/dev/null); then
        log "Python $version is not installed; downloading it with uv"
        "$uv" python install --no-bin "$version" ||
            fail "Cannot download Python $version. Install it, then run make with PYTHON=/path/to/python$version."
        interpreter=$("$uv" python find --system --managed-python "$version")
    fi
    if [ -e .venv ]; then
        log "Replacing .venv, which does not use Python $version"
        rm -rf .venv
    fi
    log "Creating .venv with Python $version ($interpreter)"
    "$uv" venv --quiet --seed --python "$interpreter" .venv
fi

log "Installing '$requirement' into .venv. On Linux, the first run downloads about 3 GB, mostly PyTorch."
"$uv" pip install --python .venv/bin/python --constraint constraints.txt --editable "$requirement"
