"""Tools, config, the log, storage and HTTP for a Python plugin. All else in sdk/wit is in `wit_world.imports`.

componentize-py keeps only the modules that are imported as it builds, so import at the top of a file.
"""

import json
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import config as host_config
from wit_world.imports import log as host_log
from wit_world.imports import openclaw_plugin_types as types
from wit_world.imports import outgoing_handler, storage, streams
from wit_world.imports import wasi_http_types as http

# The most that wasi:io takes in one blocking write.
_WRITE_BYTES = 4096
_READ_BYTES = 65536

_tools: dict[str, Callable[..., Any]] = {}


def tool(function: Callable[..., Any]) -> Callable[..., Any]:
    """Serves the tool of the function's name. It gets the arguments by keyword, and returns text or anything JSON."""
    _tools[function.__name__] = function
    return function


class Tools(exports.Tools):
    def call(self, name: str, arguments: str) -> types.ToolOutput:
        if name not in _tools:
            raise Err(types.Error_Failed(f"the manifest lists {name}, but no function of that name has @tool"))
        try:
            result = _tools[name](**json.loads(arguments))
            text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        except Err:
            raise
        except Exception as error:
            # Any other exception would end the instance, and tell the caller nothing.
            place = traceback.extract_tb(error.__traceback__)[-1]
            message = f"{type(error).__name__}: {error} ({place.filename.rpartition('/')[2]}:{place.lineno})"
            raise Err(types.Error_Failed(message)) from error
        return types.ToolOutput([types.Content_Text(text)], None)


def config() -> Any:
    """The object at `plugins.entries.<id>.config`."""
    return json.loads(host_config.get())


def log(message: str) -> None:
    host_log.write(host_log.Level.INFO, message)


def load(key: str, default: Any = None) -> Any:
    """Each call starts with fresh memory. This returns what an earlier one gave to `save`."""
    stored = storage.get(key)
    return default if stored is None else json.loads(stored)


def save(key: str, value: Any) -> None:
    storage.set(key, json.dumps(value).encode())


@dataclass
class Response:
    status: int
    headers: dict[str, str]
    body: bytes

    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.body)


def fetch(url: str, method: str = "GET", headers: dict[str, str] | None = None, body: bytes = b"") -> Response:
    """One HTTP request, to an origin that the manifest's `capabilities` or a URL in the config names."""
    try:
        return _receive(_send(url, method, headers or {}, body))
    except Err as error:
        cause = getattr(error.value, "value", None) or error.value
        raise Err(types.Error_Failed(str(cause))) from error


def _send(url: str, method: str, headers: dict[str, str], body: bytes) -> http.FutureIncomingResponse:
    parts = urlsplit(url)
    fields = http.Fields.from_list([(name, value.encode()) for name, value in headers.items()])
    fields.set("content-length", [str(len(body)).encode()])
    request = http.OutgoingRequest(fields)
    request.set_method(http.Method_Other(method.upper()))
    request.set_scheme(http.Scheme_Http() if parts.scheme == "http" else http.Scheme_Https())
    request.set_authority(parts.netloc)
    request.set_path_with_query((parts.path or "/") + (f"?{parts.query}" if parts.query else ""))
    outgoing = request.body()
    future = outgoing_handler.handle(request, None)
    try:
        with outgoing.write() as stream:
            for start in range(0, len(body), _WRITE_BYTES):
                stream.blocking_write_and_flush(body[start : start + _WRITE_BYTES])
        http.OutgoingBody.finish(outgoing, None)
    except Err:
        pass  # The request has ended early, and the response says why.
    return future


def _receive(future: http.FutureIncomingResponse) -> Response:
    with future.subscribe() as ready:
        ready.block()
    outcome = future.get().value
    if isinstance(outcome, Err):
        raise outcome
    response, chunks = outcome.value, []
    with response.headers() as fields:
        headers = {name: value.decode("latin-1") for name, value in fields.entries()}
    with response.consume() as incoming, incoming.stream() as stream:
        try:
            while True:
                chunks.append(stream.blocking_read(_READ_BYTES))
        except Err as error:
            if not isinstance(error.value, streams.StreamError_Closed):
                raise Err(error.value.value.to_debug_string()) from error
    return Response(response.status(), headers, b"".join(chunks))
