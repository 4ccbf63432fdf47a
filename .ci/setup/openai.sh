#!/bin/sh
# Installs OpenAI's own Python client, which a test points at the gateway.
set -eu

home="$CI_TOOLS/openai"

if ! "$home/bin/python" -c 'import openai' 2>/dev/null; then
    python3 -m venv "$home"
    "$home/bin/pip" install --quiet openai
fi

mkdir -p "$CI_TOOLS/bin"
cat >"$CI_TOOLS/bin/python-with-openai" <<WRAPPER
#!/bin/sh
exec "$home/bin/python" "\$@"
WRAPPER
chmod +x "$CI_TOOLS/bin/python-with-openai"
