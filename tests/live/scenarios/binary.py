"""Runs the binary under test on a scenario. Each check returns its faults."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import judge
from scenario import PROJECT, Scenario

RUN_SECONDS = 30


@dataclass
class Binary:
    path: str
    flags: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=os.environ.copy)

    def diagnose(self, scenario: Scenario, keep: Path | None = None) -> list[str]:
        """Checks the scenario live and from its recording. Without faults, that is saved as `keep`."""
        if not scenario.marker.exists():
            return ["not set up"]
        with tempfile.TemporaryDirectory() as scratch:
            recording = Path(scratch, "recording.json")
            faults = self._check(scenario, [*scenario.args(), *self.flags, "--record", str(recording)], recording)
            if keep and not faults:
                keep.parent.mkdir(parents=True, exist_ok=True)
                keep.write_bytes(recording.read_bytes())
                keep.chmod(0o644)
        return faults

    def record(self, scenario: Scenario) -> list[str]:
        faults = self.diagnose(scenario, keep=scenario.fixture)
        return [*faults, "not recorded"] if faults else []

    def _check(self, scenario: Scenario, args: list[str], recording: Path) -> list[str]:
        try:
            first = self._with_helm_of(scenario).run(*args, "-o", "json")
            replay = self.run("--from", str(recording), "-o", "json")
            text = self.run("--from", str(recording))
        except subprocess.TimeoutExpired:
            return [f"no answer in {RUN_SECONDS} s"]
        try:
            report = json.loads(first.stdout)
        except ValueError:
            return [f"there is no report: {first.stderr.strip()[-200:]}"]
        written = [first.stderr, text.stderr, recording.read_text(errors="replace") if recording.exists() else ""]
        faults = judge.faults(scenario.expect, report, text.stdout, first.returncode, written)
        if replay.stdout != first.stdout or {replay.returncode, text.returncode} != {first.returncode}:
            faults.append("its recording replays differently")
        return faults

    def _with_helm_of(self, scenario: Scenario) -> "Binary":
        if not scenario.name.startswith("helm3-"):
            return self
        folder = Path(shutil.which("helm3") or "helm3").resolve().parent
        return replace(self, env=self.env | {"PATH": f"{folder}:{self.env['PATH']}"})

    def run(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.path, *args],
            cwd=PROJECT,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=RUN_SECONDS,
            check=False,
        )
