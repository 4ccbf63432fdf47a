#!/bin/sh
# Installs llama.cpp's server, and converts a very small chat model for it. The provider tests start it on loopback.
set -eu

home="$CI_TOOLS/llama"
repository=$(cd "$(dirname "$0")/../.." && pwd)

if [ ! -x "$home/env/bin/llama-server" ]; then
    micromamba create --quiet --yes --prefix "$home/env" --override-channels --channel conda-forge 'llama.cpp=9222=cpu*'
fi

if [ ! -f "$home/model.gguf" ]; then
    work=$(mktemp -d)
    trap 'rm -r "$work"' EXIT
    python3 -m venv "$work/venv"
    "$work/venv/bin/pip" install --quiet gguf huggingface_hub
    HF_HUB_DISABLE_TELEMETRY=1 "$work/venv/bin/python" "$repository/tests/providers/llama/convert.py" \
        HuggingFaceTB/SmolLM2-135M-Instruct "$work/model.gguf"
    mv "$work/model.gguf" "$home/model.gguf"
fi

mkdir -p "$CI_TOOLS/bin"
cat >"$CI_TOOLS/bin/tiny-llama-server" <<WRAPPER
#!/bin/sh
exec "$home/env/bin/llama-server" --model "$home/model.gguf" "\$@"
WRAPPER
chmod +x "$CI_TOOLS/bin/tiny-llama-server"
