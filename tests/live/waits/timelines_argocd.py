"""Timelines of the flags that come from `argocd app wait`. Each shows the wait a state that it must not end on."""

from time import monotonic

from harness.clock import pause, until
from harness.cluster import APPLICATIONS, Json
from harness.manifests import MISSING, deployment, resource
from stage import Stage
from timeline import ON_TIME, TEMPT, timeline


def broken_preview() -> Json:
    """A second Deployment, whose image does not exist."""
    item = deployment(MISSING)
    item["metadata"]["name"] = "preview"
    item["spec"]["selector"]["matchLabels"]["app"] = item["spec"]["template"]["metadata"]["labels"]["app"] = "preview"
    return item


def ends_when_api_is_mended(stage: Stage, *flags: str) -> str:
    stage.deploy(deployment(MISSING), broken_preview())
    stage.shows("Synced", "Progressing", "Succeeded")
    api = stage.history(f"{stage.apps}/deployments", "api")
    wait = stage.wait(*flags)
    pause(TEMPT)
    stage.deploy(deployment(), broken_preview())
    ready = api.when(
        "api rolled out", lambda it: it["status"].get("replicas") == it["status"].get("readyReplicas") == 1
    )
    figure = wait.expect_end({0}, ready, "api rolled out")
    wait.expect_printed(f"Left out by {flags[0]}: Deployment/preview")
    return figure


@timeline
def resource_selected(stage: Stage) -> str:
    """Two Deployments fail, and the one that `--resource` names is mended. The wait ends 0 then."""
    return ends_when_api_is_mended(stage, "--resource", "apps:Deployment:api")


@timeline
def resource_ignored(stage: Stage) -> str:
    """Two Deployments fail, and the one that `--ignore` does not name is mended. The wait ends 0 then."""
    return ends_when_api_is_mended(stage, "--ignore", "deploy/preview")


@timeline
def resource_unmatched(stage: Stage) -> str:
    """The Application is green, and `--resource` matches nothing in it. The wait times out, and names the pattern."""
    stage.deploy(resource("v1", "ConfigMap", "settings"))
    stage.green()
    wait = stage.wait("--resource", ":ConfigMap:setings", timeout=8)
    figure = wait.expect_end({4}, wait.started + 8, "the timeout", late=ON_TIME)
    wait.expect_printed(":ConfigMap:setings")
    return figure


@timeline
def suspended(stage: Stage) -> str:
    """A healthy Deployment is paused. `--suspended` ends 0 then, and not before."""
    stage.deploy(deployment())
    stage.green()
    wait = stage.wait("--suspended")
    pause(TEMPT)
    paused = deployment()
    paused["spec"]["paused"] = True
    stage.deploy(paused)
    figure = wait.expect_end({0}, stage.shows(health="Suspended"), "Suspended")
    wait.expect_printed("is Suspended")
    return figure


@timeline
def degraded(stage: Stage) -> str:
    """A healthy Deployment gets a missing tag, and passes its deadline. `--degraded` ends 0 then, and not before."""
    stage.deploy(deployment())
    stage.green()
    wait = stage.wait("--degraded")
    pause(TEMPT)
    doomed = deployment(MISSING)
    doomed["spec"]["progressDeadlineSeconds"] = 8
    stage.deploy(doomed)
    figure = wait.expect_end({0}, stage.shows(health="Degraded"), "Degraded")
    wait.expect_printed("is Degraded")
    return figure


@timeline
def deleted(stage: Stage) -> str:
    """A finalizer holds a deleted Application, then is removed. `--delete` ends 0 then, and not before."""
    stage.deploy(resource("v1", "ConfigMap", "settings"))
    stage.green()
    path = f"{APPLICATIONS}/{stage.name}"
    stage.hub.patch(path, {"metadata": {"finalizers": ["example.com/take-backup"]}})
    try:
        wait = stage.wait("--delete")
        pause(TEMPT)
        stage.hub.request("DELETE", path)
        pause(TEMPT)
    finally:
        released = monotonic()
        stage.hub.patch(path, {"metadata": {"finalizers": None}})
    figure = wait.expect_end({0}, released, "the deletion")
    wait.expect_printed("is deleted")
    return figure


@timeline
def deletion_hangs(stage: Stage) -> str:
    """A finalizer holds a deleted Application for good. `--delete` times out, and names the finalizer."""
    stage.deploy(resource("v1", "ConfigMap", "settings"))
    stage.green()
    path = f"{APPLICATIONS}/{stage.name}"
    stage.hub.patch(path, {"metadata": {"finalizers": ["example.com/take-backup"]}})
    try:
        stage.hub.request("DELETE", path)
        wait = stage.wait("--delete", timeout=8)
        figure = wait.expect_end({3}, wait.started + 8, "the timeout", late=ON_TIME)
    finally:
        stage.hub.patch(path, {"metadata": {"finalizers": None}})
    wait.expect_printed("example.com/take-backup")
    return figure


@timeline
def hydrated(stage: Stage) -> str:
    """A hydration runs and ends. `--hydrated` ends 0 then. The lab has no hydrator, so its status is written."""
    stage.deploy(resource("v1", "ConfigMap", "settings"))
    stage.green()
    path = f"{APPLICATIONS}/{stage.name}"
    dry = {**stage.hub.get(path)["spec"]["source"], "targetRevision": "dry"}
    hydrator = {"drySource": dry, "syncSource": {"targetBranch": "main", "path": dry["path"]}}
    stage.hub.patch(path, {"spec": {"source": None, "sourceHydrator": hydrator}})
    started = until("a comparison", lambda: stage.hub.get(path)["status"].get("reconciledAt"))

    def write(phase: str, **hashes: str) -> None:
        run = {"phase": phase, "message": "", "startedAt": started, "sourceHydrator": hydrator, **hashes}
        stage.hub.patch(path, {"status": {"sourceHydrator": {"currentOperation": run}}})

    wait = stage.wait("--hydrated")
    pause(TEMPT)
    write("Hydrating")
    pause(TEMPT)
    ended = monotonic()
    write("Hydrated", drySHA="d" * 40, hydratedSHA=stage.revision)
    figure = wait.expect_end({0}, ended, "Hydrated")
    wait.expect_printed("is hydrated")
    return figure
