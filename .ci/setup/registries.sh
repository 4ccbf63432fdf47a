#!/bin/sh
# Installs an OCI registry and an npm registry. The tests of plugin sources start their own on loopback.
set -eu

if ! command -v docker-registry >/dev/null || ! command -v npm >/dev/null; then
    apt-get update -qq
    command -v npm >/dev/null || DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends npm
    # Only the program is wanted: installing the package would also start it as a service.
    download=$(mktemp -d)
    (cd "$download" && apt-get download -qq docker-registry && dpkg-deb -x docker-registry_*.deb .)
    install -D "$download/usr/bin/docker-registry" "$CI_TOOLS/bin/docker-registry"
    rm -r "$download"
fi

if ! command -v verdaccio >/dev/null; then
    npm install --global --prefix "$CI_TOOLS" --ignore-scripts --no-audit --no-fund --loglevel error verdaccio@6.8.0
fi
