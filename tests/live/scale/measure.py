"""Measures one run of a command against the lab."""

import json
import os
import secrets
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, sleep

from harness import audit
from harness.cluster import Json, kubeconfig

LONGEST_RUN = 120
AUDIT_LAG = 0.5  # A request is logged after it has been answered.


class WrongAnswerError(Exception):
    """The command did not do the work, so its figures mean nothing."""


@dataclass(frozen=True)
class Command:
    argv: list[str]
    env: dict[str, str]
    status: int

    def run(self, stdout: int = subprocess.DEVNULL) -> bytes:
        with subprocess.Popen(
            self.argv, env=self.env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE
        ) as process:
            # With a timeout of its own, `communicate` would poll for the exit and so round the time up.
            limit = threading.Timer(LONGEST_RUN, process.kill)
            limit.daemon = True
            limit.start()
            output, errors = process.communicate()
            limit.cancel()
        if process.returncode != self.status:
            said = errors.decode(errors="replace").strip()[-200:]
            raise WrongAnswerError(f"`{' '.join(self.argv)}` exited {process.returncode}, not {self.status}. {said}")
        return output

    def seconds(self) -> float:
        start = perf_counter()
        self.run()
        return perf_counter() - start

    def report(self) -> Json:
        report: Json = json.loads(Command([*self.argv, "-o", "json"], self.env, self.status).run(subprocess.PIPE))
        return report

    def peak_mebibytes(self, scratch: Path) -> float:
        """By GNU time. A child of this process would start with Python's own size as its peak."""
        file = scratch / "peak"
        Command(["time", "-f", "%M", "-o", str(file), *self.argv], self.env, self.status).run()
        return int(file.read_text().split()[-1]) / 1024

    def requests(self, scratch: Path) -> int:
        """To both API servers."""
        user, config = f"benchmark-{secrets.token_hex(4)}", kubeconfig()
        audit.impersonate(config, user)
        marks = {cluster: audit.mark(cluster) for cluster in ("hub", "spoke")}
        Command(self.argv, environment(scratch / user, config, self.env["ARGOCD_SERVER"]), self.status).run()
        sleep(AUDIT_LAG)
        return sum(audit.reads(user, mark, cluster) for cluster, mark in marks.items())


def environment(folder: Path, config: Json, argocd_server: str) -> dict[str, str]:
    """Leads a command to the lab by these addresses. The kubeconfig and kubectl's cache are kept in `folder`."""
    folder.mkdir()
    (folder / "kubeconfig").write_text(json.dumps(config))
    paths = {"KUBECONFIG": str(folder / "kubeconfig"), "KUBECACHEDIR": str(folder / "cache")}
    return {**os.environ, **paths, "ARGOCD_SERVER": argocd_server}
