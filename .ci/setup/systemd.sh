#!/usr/bin/env bash
# Installs systemd-analyze, which checks the unit that `gateway install` writes.
set -euo pipefail

if ! command -v systemd-analyze >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends systemd
fi
