"""A loopback HTTP server around a function, and a function that passes a request on to a server."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    path: str
    body: dict | None
    headers: dict = field(default_factory=dict)

    @property
    def chat(self):
        return self.path.endswith("/chat/completions")

    def replace(self, **fields):
        """The same call with these fields. None removes one."""
        body = {name: value for name, value in (self.body | fields).items() if value is not None}
        return Call(self.path, body, self.headers)


@dataclass
class Response:
    events: list
    """A stream's events, or the one body of a whole answer."""
    streamed: bool = False
    status: int = 200
    headers: dict = field(default_factory=dict)

    @property
    def choices(self):
        return [choice for event in self.events for choice in event.get("choices", [])]

    def encode(self):
        if not self.streamed:
            return json.dumps(self.events[0]).encode()
        lines = [*map(json.dumps, self.events), "[DONE]"]
        return "".join(f"data: {line}\n\n" for line in lines).encode()


def error(status, message="no", **headers):
    return Response([{"error": {"message": message}}], status=status, headers=headers)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        size = int(self.headers.get("Content-Length", 0))
        body = json.loads(self.rfile.read(size)) if size else None
        response = self.server.answer(Call(self.path, body, dict(self.headers)))
        if response is None:  # As a server that crashes does.
            return
        content = response.encode()
        self.send_response(response.status)
        kind = "text/event-stream" if response.streamed else "application/json"
        headers = {"Content-Type": kind, "Content-Length": len(content), **response.headers}
        for name, value in headers.items():
            self.send_header(name, value)
        with contextlib.suppress(ConnectionError):  # The client may have given up.
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextlib.contextmanager
def serve(answer, port=0):
    """Gives the address at which `answer(call)` is served."""
    with _Server(("127.0.0.1", port), _Handler) as server:
        server.answer = answer
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def forward_to(address):
    def forward(call):
        with contextlib.closing(HTTPConnection(address.removeprefix("http://"))) as connection:
            method, body = ("POST", json.dumps(call.body)) if call.body else ("GET", None)
            connection.request(method, call.path, body, {"Content-Type": "application/json"})
            got = connection.getresponse()
            content = got.read()
        if not got.headers["Content-Type"].startswith("text/event-stream"):
            return Response([json.loads(content)], status=got.status)
        lines = (line for line in content.splitlines() if line.startswith(b"data: {"))
        return Response([json.loads(line.removeprefix(b"data: ")) for line in lines], streamed=True)

    return forward
