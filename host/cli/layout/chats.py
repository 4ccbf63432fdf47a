"""Enough of three chat services to keep an account on each connected, and to have one message answered."""

import base64
import hashlib
import json
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler

BOT, OWNER = "@bot:test", "@owner:test"
TOKEN = "1:a-token-for-the-chats"
WEBSOCKET_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


def accounts(url: str) -> dict[str, object]:
    return {
        "matrix": {"homeserver": url, "accessToken": TOKEN, "allowFrom": [OWNER]},
        "slack": {"apiUrl": url, "botToken": f"xoxb-{TOKEN}", "appToken": f"xapp-{TOKEN}"},
        "telegram": {"apiRoot": url, "botToken": TOKEN},
    }


class Chats(BaseHTTPRequestHandler):
    """Each answer has the fields of every endpoint."""

    protocol_version = "HTTP/1.1"
    events: queue.Queue[object] = queue.Queue()

    @classmethod
    def write(cls, text: str) -> None:
        content = {"msgtype": "m.text", "body": text}
        cls.events.put({"type": "m.room.message", "event_id": "$1", "sender": OWNER, "content": content})

    def do_GET(self) -> None:
        asked = self.rfile.read(int(self.headers.get("content-length", 0)))
        if key := self.headers["sec-websocket-key"]:
            self.upgrade(key)
        if key or ("getUpdates" in self.path and json.loads(asked)["timeout"]):
            threading.Event().wait()
        events = [self.events.get()] if "since=" in self.path else []
        members = [{"type": "m.room.member", "state_key": it, "content": {"membership": "join"}} for it in [BOT, OWNER]]
        answer = {
            "ok": True,
            "result": [] if "getUpdates" in self.path else {"id": 1, "username": "bot"},
            "url": f"ws://{self.headers['host']}/socket",
            "user_id": BOT,
            "event_id": "$sent",
            "joined": {BOT: {}, OWNER: {}},
            "next_batch": str(time.time()),
            "rooms": {"join": {"!room": {"timeline": {"events": events}}}},
        }
        body = json.dumps(members if self.path.endswith("/state") else answer).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))

    do_POST = do_PUT = do_GET

    def upgrade(self, key: str) -> None:
        accept, hello = base64.b64encode(hashlib.sha1((key + WEBSOCKET_SALT).encode()).digest()), b'{"type": "hello"}'
        head = b"HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-accept: %s\r\n\r\n"
        self.wfile.write(head % accept + bytes([0x81, len(hello)]) + hello)
