"""What the cluster showed and when: the truth that a wait is judged against."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from time import monotonic

from harness.clock import LabError, until
from harness.cluster import Cluster, Json

LONGEST_TIMELINE = 240


class History:
    def __init__(self, cluster: Cluster, path: str, selector: str = "") -> None:
        self._seen: list[tuple[float, Json]] = []
        self._ended = False
        stream = cluster.watch(path, selector, LONGEST_TIMELINE)
        threading.Thread(target=self._follow, args=[stream], daemon=True).start()

    def _follow(self, stream: HTTPResponse) -> None:
        with suppress(OSError, HTTPException, ValueError):
            for line in stream:
                change = json.loads(line)
                if change["type"] == "ERROR":
                    break
                self._seen.append((monotonic(), change["object"]))
        self._ended = True

    def when(self, what: str, test: Callable[[Json], object], since: float = 0) -> float:
        """Waits for an object that passes `test`, and returns the moment that it first showed."""

        def first() -> float | None:
            if self._ended:
                raise LabError(f"the watch ended before {what}")
            return next((at for at, item in self._seen if at >= since and test(item)), None)

        return until(what, first)
