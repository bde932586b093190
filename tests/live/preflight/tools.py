"""Runs kubectl and the binary against the lab."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pieces import Json

from harness import judge

PROJECT = Path(__file__).resolve().parents[3]
STATE = Path(os.environ.get("LAB_STATE") or sys.exit('check: run `lab up` and `eval "$(lab env)"` first'))
KUBECONFIG = STATE / "kubeconfig"
# The binary acts as this user, with all rights, which sets its requests apart in the audit log.
USER = "preflight-check"
AS_USER = ["--kubeconfig", str(KUBECONFIG), "--as", USER, "--as-group", "system:masters"]
STATUS = {"healthy": 0, "blocked": 1, "retrying": 3, "unknown": 4}

Item = TypeVar("Item")
Result = TypeVar("Result")


def run(command: list[str], given: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=given, capture_output=True, text=True, timeout=900, check=False)


def kubectl(*args: str, given: str = "") -> subprocess.CompletedProcess[str]:
    return run(["kubectl", "--kubeconfig", str(KUBECONFIG), *args], given)


def must(*args: str, given: str = "") -> str:
    done = kubectl(*args, given=given)
    if done.returncode:
        raise RuntimeError(f"kubectl {' '.join(args)}: {done.stderr.strip()}")
    return done.stdout


def each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(work, items))


def eventually(holds: Callable[[], bool], seconds: int) -> bool:
    end = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > end:
            return False
        time.sleep(1)
    return True


def kubectl_refuses(namespace: str, manifests: str, context: str = "hub") -> bool:
    """What `kubectl apply --dry-run=server` foretells."""
    done = kubectl("--context", context, "-n", namespace, "apply", "--dry-run=server", "-f", "-", given=manifests)
    # kubectl takes -n as a demand, where a deployer takes it as a default.
    if "does not match the namespace" in done.stderr:
        done = kubectl("--context", context, "apply", "--dry-run=server", "-f", "-", given=manifests)
    return done.returncode != 0


@dataclass(frozen=True)
class Preflight:
    report: Json
    text: str
    recording: str
    exit_code: int
    faults: list[str]

    @property
    def verdict(self) -> str:
        return str(self.report["verdict"])

    @property
    def findings(self) -> list[Json]:
        return [finding for target in self.report["targets"] for finding in target["findings"]]

    def faults_against(self, expectation: Json) -> list[str]:
        return self.faults + judge.faults(expectation, self.report, self.text, self.exit_code, [self.recording])


def preflight(binary: str, args: list[str], manifests: str) -> Preflight:
    """Runs it live, and then from its recording."""
    with tempfile.TemporaryDirectory() as folder:
        recording, report = Path(folder, "recording.json"), Path(folder, "report.json")
        files = ["--record", str(recording), "-o", "json", "--output-file", str(report)]
        live = run([binary, *args, "--preflight", "-f", "-", *files], manifests)
        if not report.exists():
            return Preflight(
                {"verdict": "error", "targets": []}, live.stderr, "", live.returncode, ["it wrote no report"]
            )
        answer = json.loads(report.read_text())
        replayed = run([binary, "--from", str(recording), "-o", "json"])
        checks = {
            "the exit status does not fit the verdict": live.returncode == STATUS.get(answer["verdict"]),
            "the recording replays to another report": json.loads(replayed.stdout or "{}") == answer,
        }
        return Preflight(
            answer,
            live.stdout,
            recording.read_text(),
            live.returncode,
            [why for why, holds in checks.items() if not holds],
        )
