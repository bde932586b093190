"""A stand-in for an API server whose webhook denies every pod, and quotes all its environment values."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from files import Json

VALUE_PREFIX = "made-up-"


def deployment(values: int) -> list[Json]:
    env = [{"name": f"V{index}", "value": f"{VALUE_PREFIX}{index * 2654435761:016x}"} for index in range(values)]
    container = {"name": "main", "image": "app:1", "env": env}
    template = {"metadata": {"labels": {"app": "api"}}, "spec": {"containers": [container]}}
    spec = {"selector": {"matchLabels": {"app": "api"}}, "template": template}
    return [{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"}, "spec": spec}]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_: object) -> None:
        pass

    def _answer(self, status: int, body: Json) -> None:
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def do_GET(self) -> None:
        name = self.path.partition("?")[0].rpartition("/")[2]
        if name.endswith("s"):
            self._answer(200, {"kind": "List", "metadata": {}, "items": []})
        else:
            self._answer(404, {"kind": "Status", "reason": "NotFound", "details": {"name": name}})

    def do_POST(self) -> None:
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "/pods" in self.path:
            values = ", ".join(entry["value"] for entry in sent["spec"]["containers"][0]["env"])
            message = f'admission webhook "env.example.com" denied the request: {values}'
            self._answer(400, {"kind": "Status", "message": message})
        elif "selfsubjectreviews" in self.path:
            self._answer(201, {"metadata": {}, "status": {"userInfo": {"username": "ci"}}})
        else:
            self._answer(201, sent)

    def do_PATCH(self) -> None:
        self.do_POST()


@contextmanager
def server() -> Iterator[str]:
    """Serves on loopback, and gives its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}"
        listener.shutdown()
