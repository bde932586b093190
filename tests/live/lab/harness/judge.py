"""Holds a run of the binary to an expectation, through the interpreter that `cargo test` uses."""

import json
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[4]


@cache
def executable() -> str:
    """Builds tests/expectation/judge.rs. Call it before anything that a busy machine would disturb."""
    command = ["cargo", "build", "--quiet", "--example", "judge", "--message-format", "json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output(command, cwd=PROJECT, text=True).splitlines())
    return str(next(message["executable"] for message in messages if message.get("executable")))


def faults(expectation: dict[str, Any], report: Any, text: str, exit_code: int, other: Iterable[str]) -> list[str]:
    """`report` is the parsed JSON report, and `other` is whatever else the run wrote, which must hold no secret."""
    if exit_code < 0:
        return [f"signal {-exit_code} ended it"]
    output = {"report": report, "text": text, "exit_code": exit_code, "other": "\n".join(other)}
    request = json.dumps({"expectation": expectation, "output": output})
    return subprocess.check_output([executable()], input=request, text=True).splitlines()
