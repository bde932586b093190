"""One run of the binary, and what is expected of it."""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from time import monotonic

from harness.clock import poll

PROMPTLY = 5.0
SKEW = 0.5  # The binary may hear of a change this much sooner than we do.
GRACE = 3.0  # How long past its limit a wait is left running, to learn how late it is.


class Wait:
    def __init__(self, command: list[str], env: dict[str, str], folder: Path) -> None:
        self.faults: list[str] = []
        self._stdout = folder / "stdout"
        self._ended: float | None = None
        with self._stdout.open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
            self._process = subprocess.Popen(
                command, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True
            )
        self.started = monotonic()
        threading.Thread(target=self._reap, daemon=True).start()

    def _reap(self) -> None:
        self._process.wait()
        self._ended = monotonic()

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(errors="replace")

    def send(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def expect(self, holds: object, fault: str) -> None:
        if not holds:
            self.faults.append(fault)

    def expect_printed(self, *texts: str) -> None:
        for text in texts:
            self.expect(text in self.stdout, f"stdout lacks {text!r}")

    def expect_end(
        self, statuses: set[int], moment: float, what: str, late: float = PROMPTLY, early: float = SKEW
    ) -> str:
        """It must exit with one of `statuses`, close to `moment`. Returns the figure."""
        ended = poll(lambda: self._ended, moment + late + GRACE - monotonic())
        if ended is None:
            self.faults.append(f"did not end within {late:g} s of {what}")
            return f"still running {monotonic() - moment:.1f} s after {what}"
        code, lag = self._process.returncode, ended - moment
        status = code if code >= 0 else 128 - code  # As a shell reports it.
        alarm = {0: "FALSE GREEN: ", 1: "FALSE ABORT: "}.get(status, "")
        self.expect(status in statuses, f"{alarm}exit {status}, not {' or '.join(map(str, sorted(statuses)))}")
        self.expect(lag >= -early, f"{alarm if status in statuses else ''}ended before {what}")
        self.expect(lag <= late, f"did not end within {late:g} s of {what}")
        return f"exit {status}, {abs(lag):.1f} s {'before' if lag < 0 else 'after'} {what}"
