#!/bin/sh
# Installs qa4ie from the current directory into the new virtual environment $1. Other arguments go to `uv pip install`.
set -eu
target=$1
shift

python3 -m venv "$target"
"$target/bin/pip" install --quiet --no-cache-dir --constraint constraints.txt uv
"$target/bin/uv" pip install --no-cache --compile-bytecode --python "$target" --constraint constraints.txt "$@" .
"$target/bin/pip" uninstall --quiet --yes uv
