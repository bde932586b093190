"""Timelines of a new revision under Flux. harness/flux.py plays the controllers over real workloads."""

from time import monotonic

from harness.clock import pause
from harness.cluster import Json, dig
from harness.flux import REQUESTED_AT, Flux
from harness.manifests import MISSING, NEWER, deployment
from stage import Stage
from timeline import SETTLE, TEMPT, pull_error, timeline

OLD, NEW = "3f1c9d27b04e6a85c7d2e19f60ab48735de0c912", "b86e04a1d95c3f7208e4b6a90c1d7f35e2a84c60"


def rolled_out(stage: Stage, generation: int) -> float:
    def is_complete(item: Json) -> bool:
        counts = [dig(item, f"status.{count}") for count in ("replicas", "updatedReplicas", "availableReplicas")]
        return dig(item, "status.observedGeneration") == generation and counts == [1, 1, 1]

    return stage.history(f"{stage.apps}/deployments").when("the Deployment rolled out", is_complete)


def kustomized(stage: Stage) -> Flux:
    """A Kustomization that does not wait for its workloads, and is green at the old commit."""
    flux = Flux(stage.hub, stage.name)
    flux.fetch(OLD)
    flux.kustomization("apps", {})
    flux.apply("apps", [deployment()])
    flux.applied("apps")
    rolled_out(stage, 1)
    return flux


def asked(stage: Stage, flux: Flux, kind: str, name: str) -> None:
    history = stage.history(flux.path(kind, name).rpartition("/")[0], name)
    history.when(f"a request to the {kind}", lambda item: REQUESTED_AT in (dig(item, "metadata.annotations") or {}))


@timeline
def flux_revision(stage: Stage) -> str:
    flux = kustomized(stage)
    with flux.answering():
        wait = stage.wait("--revision", NEW[:7], target=["ks/apps", "-n", stage.name])
        pause(TEMPT)
        flux.fetch(NEW)
        pause(TEMPT)
        flux.apply("apps", [deployment(NEWER, settle=SETTLE)])
        flux.applied("apps")
        return wait.expect_end({0}, rolled_out(stage, 2), "the rollout of the new commit")


@timeline
def flux_refresh(stage: Stage) -> str:
    flux = kustomized(stage)
    wait = stage.wait("--refresh", "--stable-for", f"{SETTLE}s", target=["ks/apps", "-n", stage.name])
    asked(stage, flux, "GitRepository", "fleet")
    flux.fetch(NEW)
    asked(stage, flux, "Kustomization", "apps")
    flux.apply("apps", [deployment(NEWER, settle=SETTLE)])
    flux.applied("apps")
    return wait.expect_end({0}, rolled_out(stage, 2) + SETTLE, f"{SETTLE} s of the new commit", early=1.5)


@timeline
def flux_values(stage: Stage) -> str:
    flux = Flux(stage.hub, stage.name)
    release = flux.helm_release("api", "1.4.2", {"valuesFrom": [{"kind": "ConfigMap", "name": "values"}]})
    flux.fetch(OLD)
    flux.kustomization("apps", {})
    flux.apply("apps", [release])
    flux.applied("apps")
    flux.release("api", [deployment()])
    rolled_out(stage, 1)
    flux.released("api")
    wait = stage.wait(target=["ks/apps", "-n", stage.name])
    asked(stage, flux, "GitRepository", "fleet")
    flux.fetch(NEW)
    asked(stage, flux, "Kustomization", "apps")
    flux.apply("apps", [release])
    flux.applied("apps")
    asked(stage, flux, "HelmRelease", "api")
    flux.release("api", [deployment(NEWER, settle=SETTLE)])
    rolled_out(stage, 2)
    flux.released("api")
    return wait.expect_end({0}, monotonic(), "the upgrade with the new values")


@timeline
def flux_stalls(stage: Stage) -> str:
    flux = Flux(stage.hub, stage.name)
    stage.hub.apply(flux.helm_release("api", "1.4.2", {}))
    flux.release("api", [deployment()])
    rolled_out(stage, 1)
    flux.released("api")
    with flux.answering():
        wait = stage.wait("--revision", "1.5.0", target=["hr/api", "-n", stage.name])
        pause(TEMPT)
        stage.hub.apply(flux.helm_release("api", "1.5.0", {}))
        flux.release("api", [deployment(MISSING)])
        stage.event("Back-off pulling image")
        pause(TEMPT)
        flux.release_fails("api")
        figure = wait.expect_end({1}, monotonic(), "the release stalled")
    wait.expect_printed(pull_error(stage), "--reset")
    return figure
