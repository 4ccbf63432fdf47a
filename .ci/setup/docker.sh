#!/bin/sh
# Installs dockerd and busybox. The sandbox tests start an engine of their own and build its image from busybox.
set -eu

if ! command -v dockerd >/dev/null || ! command -v busybox >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends docker.io busybox-static
fi
