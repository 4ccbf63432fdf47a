#!/bin/sh
# Installs the protocol's reference server, inspector and conformance suite, and bubblewrap to keep them on loopback.
set -eu

if ! command -v bwrap >/dev/null || ! command -v npm >/dev/null; then
    apt-get update -qq
    command -v bwrap >/dev/null || DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends bubblewrap
    command -v npm >/dev/null || DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends npm
fi

# They need a newer Node than Debian has. It stays off the search path, where other tests would find it.
if ! [ -x "$CI_TOOLS/mcp-node/bin/node" ]; then
    micromamba create --quiet --yes --prefix "$CI_TOOLS/mcp-node" --override-channels --channel conda-forge nodejs=24
fi
if ! [ -x "$CI_TOOLS/mcp/bin/conformance" ]; then
    npm install --global --prefix "$CI_TOOLS/mcp" --ignore-scripts --no-audit --no-fund --loglevel error \
        @modelcontextprotocol/server-everything@2026.8.31 \
        @modelcontextprotocol/inspector@2.12.0 \
        @modelcontextprotocol/conformance@0.1.16
fi
