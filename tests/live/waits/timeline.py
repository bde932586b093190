"""The `@timeline` decorator, and the steps that timelines share.

A timeline plays to its end whatever the binary does, and returns its figure. `check` loads every `timelines_*.py`.
"""

from collections.abc import Callable

from harness.clock import pause
from harness.manifests import FOR_EVER, MISSING, deployment
from stage import Stage
from wait import Wait

Timeline = Callable[[Stage], str]
TIMELINES: dict[str, Timeline] = {}

SETTLE = 5  # Long enough to tell ending on a ready pod from ending on a finished rollout.
TEMPT = 6  # How long a wait is shown a state that it must not end on.
ON_TIME = 2


def timeline(play: Timeline) -> Timeline:
    name = play.__name__.replace("_", "-")
    assert name not in TIMELINES, f"two timelines are named {name}"
    TIMELINES[name] = play
    return play


def progressing(stage: Stage) -> None:
    """A rollout with nothing wrong, that goes on until the next commit."""
    stage.deploy(deployment(settle=FOR_EVER))
    stage.shows("Synced", "Progressing", "Succeeded")
    stage.event("Started container")


def pull_failing(stage: Stage) -> None:
    stage.deploy(deployment(MISSING))
    stage.shows("Synced", "Progressing", "Succeeded")
    stage.event("Back-off pulling image")


def pull_error(stage: Stage) -> str:
    """The innermost cause in the container runtime's message."""
    messages = (str(event["message"]) for event in stage.hub.get(f"{stage.core}/events")["items"])
    return next(text for text in messages if text.startswith("Failed to pull image")).rpartition(": ")[2]


def settled_wait(stage: Stage, *flags: str, timeout: int = 180) -> Wait:
    """A wait that has had time for its first look."""
    wait = stage.wait(*flags, timeout=timeout)
    pause(3)
    return wait


def ends_green(stage: Stage, wait: Wait) -> str:
    return wait.expect_end({0}, stage.green(), "Synced and Healthy")
