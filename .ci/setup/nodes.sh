#!/bin/sh
# Installs `ip`, to give a node a network of its own, and Caddy, to put TLS in front of a gateway.
set -eu

if ! command -v ip >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends iproute2
fi

# Only the program is unpacked, since installing the package would start a web server.
if ! [ -x "$CI_TOOLS/bin/caddy" ]; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    apt-get update -qq
    apt-get download -qq caddy
    dpkg-deb --extract caddy_*.deb .
    install -D usr/bin/caddy "$CI_TOOLS/bin/caddy"
fi
