"""Timelines that paste the commands of a report's way back into a shell. The target must then be healthy again."""

import subprocess
from pathlib import Path

from harness.clock import pause
from harness.cluster import APPLICATIONS, Json
from harness.manifests import GOOD, MISSING, deployment
from stage import Stage
from timeline import timeline

APART = 3  # Argo CD's history has whole seconds, and must tell the two syncs apart.


def paste(finding: Json, folder: Path) -> None:
    commands = [step.removeprefix("$ ") for step in finding["wayBack"]["steps"] if step.startswith("$ ")]
    subprocess.run(["bash", "-ec", "\n".join(commands)], cwd=folder, check=True, capture_output=True)


def expect_restored(stage: Stage, *flags: str, target: list[str] | None = None) -> str:
    wait = stage.wait(*flags, "--image", GOOD, target=target, timeout=30)
    return wait.expect_end({0}, wait.started, "the commands", late=30)


def break_application(stage: Stage) -> None:
    stage.deploy(deployment())
    stage.green()
    pause(APART)
    stage.deploy(deployment(MISSING))
    stage.event("Failed to pull image")


@timeline
def back_by_git(stage: Stage) -> str:
    """With automatic sync, the way back is a commit."""
    break_application(stage)
    paste(stage.diagnose(stage.name), stage.clone())
    return expect_restored(stage)


@timeline
def back_by_rollback(stage: Stage) -> str:
    """Without automatic sync, it is `argocd app rollback`. The Application is then healthy, and OutOfSync."""
    break_application(stage)
    stage.hub.patch(f"{APPLICATIONS}/{stage.name}", {"spec": {"syncPolicy": {"automated": None}}})
    paste(stage.diagnose(stage.name), stage.clone())
    return expect_restored(stage, "--health-only")


@timeline
def back_by_undo(stage: Stage) -> str:
    """For a workload that nothing deploys, it is `kubectl rollout undo`, past a second bad revision."""
    target = ["deploy/api", "-n", stage.name]
    api = stage.history(f"{stage.apps}/deployments", "api")
    stage.apply_here(deployment())
    api.when("api ready", lambda it: it["status"].get("readyReplicas") == 1)
    for image in MISSING, f"{MISSING}1":
        stage.apply_here(deployment(image))
        stage.event(f'Failed to pull image "{image}"')
    paste(stage.diagnose(*target), stage.clone())
    return expect_restored(stage, target=target)
