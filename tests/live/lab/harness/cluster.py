"""A small client for the lab's API servers. It starts no kubectl per request, which would disturb the timings."""

import base64
import functools
import json
import os
import ssl
import subprocess
import sys
import threading
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness.clock import LabError

Json = dict[str, Any]
STATE = Path(os.environ.get("LAB_STATE") or sys.exit('run `lab up` and `eval "$(lab env)"` first'))
APPLICATIONS = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications"


@functools.cache
def _kubeconfig_text() -> bytes:
    view = ["config", "view", "--raw", "--flatten", "-o", "json"]
    return subprocess.check_output(["kubectl", "--kubeconfig", str(STATE / "kubeconfig"), *view])


def kubeconfig() -> Json:
    """A copy of the lab's kubeconfig, whatever $KUBECONFIG says."""
    config: Json = json.loads(_kubeconfig_text())
    return config


def dig(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = (value or {}).get(key)
    return value


def path_of(item: Json) -> str:
    root = "/api/v1" if item["apiVersion"] == "v1" else f"/apis/{item['apiVersion']}"
    if namespace := item["metadata"].get("namespace"):
        root += f"/namespaces/{namespace}"
    kind = item["kind"].lower()
    plural = f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s"
    return f"{root}/{plural}/{item['metadata']['name']}"


class Cluster:
    def __init__(self, context: str) -> None:
        config = kubeconfig()
        cluster = next(entry["cluster"] for entry in config["clusters"] if entry["name"] == context)
        self._port = urlsplit(cluster["server"]).port
        self._tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        self._headers = {"Authorization": f"Bearer {config['users'][0]['user']['token']}", "User-Agent": "lab"}
        self._thread = threading.local()

    def _connect(self, timeout: float) -> HTTPSConnection:
        return HTTPSConnection("127.0.0.1", self._port, timeout=timeout, context=self._tls)

    def request(self, method: str, path: str, body: Json | None = None, media: str = "json") -> Json:
        """The server's answer, which is a `Status` if it says no."""
        if not hasattr(self._thread, "connection"):
            self._thread.connection = self._connect(timeout=60)
        connection: HTTPSConnection = self._thread.connection
        headers = {**self._headers, "Content-Type": f"application/{media}"}
        for _ in range(2):  # The server may have closed an idle connection.
            try:
                connection.request(method, path, json.dumps(body).encode() if body else None, headers)
                answer: Json = json.load(connection.getresponse())
                return answer
            except (OSError, HTTPException) as error:
                connection.close()
                reason = error
        raise LabError(f"{method} {path}: {reason}")

    def _must(self, method: str, path: str, body: Json | None = None, media: str = "json") -> Json:
        answer = self.request(method, path, body, media)
        if answer.get("status") == "Failure":
            raise LabError(f"{method} {path}: {answer['message']}")
        return answer

    def get(self, path: str) -> Json:
        return self._must("GET", path)

    def apply(self, item: Json) -> Json:
        return self._must("PATCH", f"{path_of(item)}?fieldManager=lab&force=true", item, "apply-patch+yaml")

    def patch(self, path: str, change: Json) -> Json:
        return self._must("PATCH", path, change, "merge-patch+json")

    def watch(self, path: str, selector: str, seconds: int) -> HTTPResponse:
        """A stream with one line for each change."""
        connection = self._connect(timeout=seconds + 10)
        # Without a resourceVersion, the lab ends a watch on a quiet kind with "Too large resource version".
        query = f"watch=1&resourceVersion=0&timeoutSeconds={seconds}&fieldSelector={selector}"
        connection.request("GET", f"{path}?{query}", headers=self._headers)
        return connection.getresponse()
