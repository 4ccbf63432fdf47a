#!/bin/sh
# Installs searx, the ancestor of SearXNG, whose JSON API is the same.
set -eu

if ! command -v searx-run >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends searx
fi
