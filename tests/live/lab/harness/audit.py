"""Counts reads in a cluster's audit log."""

import json
from pathlib import Path

from harness.cluster import STATE, Json


def _log(cluster: str) -> Path:
    return STATE / "log" / f"{cluster}-audit.jsonl"


def impersonate(kubeconfig: Json, user: str) -> None:
    """Makes `kubeconfig` act as `user`, with all rights, which sets its reads apart in the log."""
    kubeconfig["users"][0]["user"] |= {"as": user, "as-groups": ["system:masters"]}


def mark(cluster: str = "hub") -> int:
    return _log(cluster).stat().st_size


def reads(user: str, since: int, cluster: str = "hub") -> int:
    """How many reads were made as `user` after `mark()` returned `since`. A watch counts once, when it opens."""
    with _log(cluster).open("rb") as log:
        log.seek(since if since <= mark(cluster) else 0)  # The log may have been rotated.
        whole = [line for line in log if line.startswith(b'{"kind"') and line.endswith(b"\n")]
    entries = [json.loads(line) for line in whole if user.encode() in line]
    return sum(
        entry.get("impersonatedUser", {}).get("username") == user
        and entry["verb"] in ("get", "list", "watch")
        and entry["stage"] == ("ResponseStarted" if entry["verb"] == "watch" else "ResponseComplete")
        for entry in entries
    )
