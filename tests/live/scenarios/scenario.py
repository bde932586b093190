"""A scenario's folder, and its state in the lab."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]
# A silent failure passes for progress for 60 s. Most scenarios are right just after that, and all after 90 s.
SOONEST_SECONDS, SETTLE_SECONDS = 65, 90


def lab_state() -> Path:
    state = os.environ.get("LAB_STATE")
    if not state or not Path(state, "ready").exists():
        sys.exit('check: run `lab up` and `eval "$(lab env)"` first')
    return Path(state)


@dataclass(frozen=True)
class Scenario:
    name: str

    @cached_property
    def expect(self) -> Json:
        expect: Json = json.loads((HERE / self.name / "expect.json").read_text())
        return expect

    @property
    def fixture(self) -> Path:
        return PROJECT / "fixtures" / self.name / "recording.json"

    @property
    def disturbs_others(self) -> bool:
        return (HERE / self.name / "teardown").exists()

    @property
    def marker(self) -> Path:
        """Exists from the moment that the scenario shows."""
        return self._state("set-up")

    def args(self) -> list[str]:
        def expand(arg: str) -> str:
            if arg == "@revision":
                return self._state("revision").read_text().strip()
            return str(self._state("kubeconfig")) if arg == "@kubeconfig" else arg

        return [expand(arg) for arg in self.expect["args"]]

    def set_up(self) -> list[str]:
        """Returns the faults."""
        if self.marker.exists():
            return []
        faults = self._script("setup")
        if not faults:
            self.marker.touch()
        return faults

    def tear_down(self) -> list[str]:
        self.marker.unlink(missing_ok=True)
        return self._script("teardown")

    def _state(self, suffix: str) -> Path:
        return lab_state() / f"{self.name}.{suffix}"

    def _script(self, name: str) -> list[str]:
        env = {**os.environ, "KUBECONFIG": str(lab_state() / "kubeconfig")}
        done = subprocess.run(
            [HERE / self.name / name], stdin=subprocess.DEVNULL, capture_output=True, text=True, env=env, check=False
        )
        return [f"{name} failed: {done.stderr.strip()[-300:]}"] if done.returncode else []


def all_names() -> list[str]:
    return sorted(path.parent.name for path in HERE.glob("*/expect.json"))


def settle(scenarios: list[Scenario], seconds: int = SETTLE_SECONDS) -> None:
    """Returns once the newest of those that are set up is old enough to be judged."""
    newest = max((it.marker.stat().st_mtime for it in scenarios if it.marker.exists()), default=0)
    pause = newest + seconds - time.time()
    if pause > 0:
        print(f"check: letting the lab settle for {pause:.0f} s", file=sys.stderr)
        time.sleep(pause)
