#!/usr/bin/env bash
# Installs the linters for the shell, Python, JavaScript and TypeScript files, and the licence checker.
set -euo pipefail

if ! command -v shellcheck >/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends shellcheck
fi
if [ ! -x "$CI_TOOLS/bin/mypy" ]; then
  python3 -m venv "$CI_TOOLS/ruff"
  "$CI_TOOLS/ruff/bin/pip" install --quiet "ruff==0.17.8" "mypy==2.5.0"
  ln -sf "$CI_TOOLS/ruff/bin/ruff" "$CI_TOOLS/ruff/bin/mypy" "$CI_TOOLS/bin/"
fi
if [ ! -x "$CI_TOOLS/bin/oxlint" ]; then
  npm install --global --prefix "$CI_TOOLS" --ignore-scripts --no-audit --no-fund --loglevel error oxlint@1.100.0
fi
if [ ! -x "$CI_TOOLS/bin/tsc" ]; then
  npm install --global --prefix "$CI_TOOLS" --ignore-scripts --no-audit --no-fund --loglevel error typescript@7.1.2
fi
if [ ! -x "$CI_TOOLS/bin/cargo-deny" ]; then
  micromamba create --quiet --yes --prefix "$CI_TOOLS/deny" --override-channels --channel conda-forge --no-deps cargo-deny=0.19.0
  ln -sf "$CI_TOOLS/deny/bin/cargo-deny" "$CI_TOOLS/bin/"
fi
