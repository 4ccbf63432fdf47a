#!/bin/sh
# Installs componentize-py, with which `openclaw plugins build` makes a component of a Python plugin.
set -eu

home="$CI_TOOLS/python-guest"

if [ ! -x "$home/bin/componentize-py" ]; then
    python3 -m venv "$home"
    "$home/bin/pip" install --quiet "componentize-py==0.25.1"
fi

mkdir -p "$CI_TOOLS/bin"
ln -sf "$home/bin/componentize-py" "$CI_TOOLS/bin/"
