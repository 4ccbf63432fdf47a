#!/bin/sh
# An MCP server for tests. Its tool `run` evaluates a script, which must have no quotes in it, and returns the output.
echo started >>"${STARTS:-/dev/null}"
echo 'Ready, and this line is no part of the protocol.' >&2
more=
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
    id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
    case $line in
    *'"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *'"tools/list"'*) answer '{"tools":[{"name":"run","inputSchema":{"type":"object"}}'"$more"']}' ;;
    *'"script":"grow"'*)
        more=',{"name":"grown","inputSchema":{"type":"object"}}'
        echo '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
        answer '{"content":[]}'
        ;;
    *'"tools/call"'*)
        script=$(printf %s "$line" | sed -n 's/.*"script":"\([^"]*\)".*/\1/p')
        answer '{"content":[{"type":"text","text":"'"$(eval "$script" 2>&1 </dev/null | tr -d '\\"' | tr '\n\t' '  ')"'"}]}'
        ;;
    *'"ping"'*) answer '{}' ;;
    esac
done
