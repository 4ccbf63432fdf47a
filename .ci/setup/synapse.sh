#!/bin/sh
# Installs Synapse, the reference Matrix homeserver. The tests start servers of their own.
set -eu

home="$CI_TOOLS/synapse"

if [ ! -x "$home/bin/synapse_homeserver" ]; then
    python3 -m venv "$home"
    "$home/bin/pip" install --quiet matrix-synapse
fi

mkdir -p "$CI_TOOLS/bin"
ln -sf "$home/bin/synapse_homeserver" "$CI_TOOLS/bin/synapse_homeserver"
