"""What an ordinary gateway does: start, call a plugin, take turns with a model, and answer in a chat."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from chats import OWNER, Chats, accounts

TOKEN = "a-token-for-this-recording"


class Model(BaseHTTPRequestHandler):
    """Calls `echo`, and then answers."""

    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        last = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]
        call = {"index": 0, "id": "1", "function": {"name": "echo", "arguments": '{"text": "hi"}'}}
        delta, why = (
            ({"content": "Done."}, "stop") if last["role"] == "tool" else ({"tool_calls": [call]}, "tool_calls")
        )
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
        for data in [json.dumps({"choices": [{"delta": delta, "finish_reason": why}]}), "[DONE]"]:
            self.wfile.write(f"{len(data) + 8:x}\r\ndata: {data}\n\n\r\n".encode())
        self.wfile.write(b"0\r\n\r\n")


def serve(handler: type[BaseHTTPRequestHandler]) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


class Home:
    def __init__(self, folder: Path, executable: Path, echo: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        provider = {
            "baseUrl": f"{serve(Model)}/v1",
            "apiKey": "a-key-for-this-recording",
            "api": "openai-completions",
            "models": [{"id": "small", "name": "Small", "contextWindow": 200_000, "maxTokens": 4096}],
        }
        config = {
            "agents": {"defaults": {"workspace": str(folder / "work"), "model": {"primary": "local/small"}}},
            "models": {"providers": {"local": provider}},
            "channels": accounts(serve(Chats)),
            "commands": {"ownerAllowFrom": [OWNER]},
            "gateway": {
                "port": self.port,
                "bind": "loopback",
                "auth": {"mode": "token", "token": TOKEN},
                "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
            },
        }
        files = {f"work/skills/s{n}/SKILL.md": f"---\nname: s{n}\ndescription: Helps.\n---\n" for n in range(25)}
        for name, text in {
            **files,
            "work/AGENTS.md": "Be brief.",
            ".openclaw/openclaw.json": json.dumps(config),
        }.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        self.env = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
        # These also compile the plugins, which a gateway does only once.
        for command in [["plugins", "install", str(echo), "--yes"], ["agent", "--message", "Hello"]]:
            subprocess.run([executable, *command], env=self.env, check=True)

    def post(self, path: str, body: object) -> None:
        headers = {"authorization": f"Bearer {TOKEN}"}
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", json.dumps(body).encode(), headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()

    def use_gateway(self, process: int) -> None:
        try:
            time.sleep(5)
            for _ in range(200):
                self.post("/tools/invoke", {"tool": "echo", "args": {"text": "hi"}})
                self.post(
                    "/v1/chat/completions", {"model": "openclaw", "messages": [{"role": "user", "content": "Hi"}]}
                )
            Chats.write("Hi")
            # Long enough for idle threads to end.
            time.sleep(12)
        finally:
            os.kill(process, signal.SIGKILL)
