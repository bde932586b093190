"""Argo CD's notifications controller with the shipped trigger, and a webhook on loopback that it sends to."""

import json
import os
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from harness.cluster import STATE, Cluster, Json
from harness.manifests import resource

# The second service gets the template's message, as a chat would.
SUBSCRIPTIONS = {
    f"notifications.argoproj.io/subscribe.on-rollout-failing.{name}": "" for name in ("rollout-why", "chat")
}


def start(hub: Cluster, patch: Path, cleanup: ExitStack) -> tuple[list[Json], list[str]]:
    """Returns the lists to which the webhook's bodies and the chat's messages are added."""
    bodies: list[Json] = []
    messages: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            if self.path == "/chat":
                messages.append(body)
            else:
                bodies.append(json.loads(body))
            self.send_response(200)
            self.end_headers()

        def do_GET(self) -> None:
            self.do_POST()

        def log_message(self, *_: object) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"url: http://127.0.0.1:{server.server_port}"
    services = {"service.webhook.rollout-why": address, "service.webhook.chat": f"{address}/chat"}
    hub.apply(resource("v1", "Secret", "argocd-notifications-secret", "argocd"))
    hub.apply(resource("v1", "ConfigMap", "argocd-notifications-cm", "argocd", data=services))
    subprocess.run(
        ["kubectl", "-n", "argocd", "patch", "cm", "argocd-notifications-cm", "--patch-file", patch], check=True
    )

    log = cleanup.enter_context((STATE / "log/notifications").open("w"))
    flags = ["--namespace", "argocd", "--argocd-repo-server", "localhost:8081"]
    environment = {**os.environ, "ARGOCD_BINARY_NAME": "argocd-notifications", "HOME": str(STATE / "home")}
    controller = cleanup.enter_context(subprocess.Popen(["argocd", *flags], env=environment, stdout=log, stderr=log))
    cleanup.callback(controller.kill)
    return bodies, messages
