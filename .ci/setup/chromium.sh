#!/usr/bin/env bash
# Installs Chromium, and a font for it to draw with.
set -euo pipefail

if ! command -v chromium >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
fi
