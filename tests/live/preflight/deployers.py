"""Really applies manifests, with kubectl, Helm or Argo CD."""

import json
import tempfile
import threading
from functools import cache
from pathlib import Path

from changes import ARGOCD_SERVER_SIDE, HELM, HELM3, KUBECTL, SERVER_SIDE, Change
from pieces import Json
from tools import KUBECONFIG, kubectl, run

from harness.clock import until
from harness.cluster import APPLICATIONS, Cluster, dig
from harness.manifests import application
from harness.repository import Repository

RELEASE = "shop"
# The machine may be busy, and nothing here is timed.
PATIENCE_SECONDS = 600
_git = threading.Lock()


@cache
def hub() -> Cluster:
    return Cluster("hub")


@cache
def repository() -> Repository:
    return Repository("differential")


def documents(manifests: list[Json]) -> str:
    return "\n".join(f"---\n{json.dumps(manifest, indent=1)}" for manifest in manifests)


def naming(deployer: str, namespace: str) -> list[str]:
    """The arguments that tell a preflight of the deployer."""
    if deployer in HELM:
        return ["-n", namespace, "--helm-release", RELEASE, "--applied-with", deployer]
    if deployer in (KUBECTL, SERVER_SIDE):
        return ["--applied-with", "kubectl" if deployer == KUBECTL else "kubectl-server-side"]
    return [f"app/{namespace}", "-n", "argocd"]


def apply(deployer: str, change: Change, namespace: str, manifests: list[Json]) -> str | None:
    """The deployer's error, or None if it succeeds."""
    if deployer in HELM:
        with tempfile.TemporaryDirectory() as chart:
            Path(chart, "Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
            Path(chart, "templates").mkdir()
            Path(chart, "templates", "all.yaml").write_text(documents(manifests))
            program = ["helm3" if deployer == HELM3 else "helm", "--kubeconfig", str(KUBECONFIG)]
            done = run([*program, "upgrade", "--install", RELEASE, chart, "-n", namespace, *change.flags])
    elif deployer in (KUBECTL, SERVER_SIDE):
        side = f"--server-side={str(deployer == SERVER_SIDE).lower()}"
        done = kubectl("apply", side, *change.flags, "-f", "-", given=documents(manifests))
    else:
        return _sync(namespace, manifests, sync_options(deployer, change))
    return done.stderr.strip() if done.returncode else None


def sync_options(deployer: str, change: Change) -> list[str]:
    return [*change.sync_options, *(["ServerSideApply=true"] if deployer == ARGOCD_SERVER_SIDE else [])]


def create_application(deployer: str, change: Change, namespace: str) -> None:
    """It has the name of its namespace, and syncs only when it is told to."""
    destination = {"server": "https://kubernetes.default.svc", "namespace": namespace}
    app = application(namespace, repository().url, namespace, destination, automated=False)
    app["spec"]["syncPolicy"]["syncOptions"] = sync_options(deployer, change)
    app["metadata"]["labels"] = {"rollout-why-preflight": "case"}
    with _git:
        app["spec"]["source"]["targetRevision"] = repository().commit(namespace, [])
    hub().apply(app)


def _sync(name: str, manifests: list[Json], options: list[str]) -> str | None:
    with _git:
        revision = repository().commit(name, manifests)
    path = f"{APPLICATIONS}/{name}"
    # Argo CD's API clears the last operation's state too. The controller would otherwise take up its results.
    operation = {"sync": {"revision": revision, "prune": True, "syncOptions": options}}
    hub().patch(path, {"operation": operation, "status": {"operationState": None}})

    def ended() -> Json | None:
        app = hub().get(path)
        state: Json = dig(app, "status.operationState") or {}
        is_ours = dig(state, "operation.sync.revision") == revision and "operation" not in app
        return state if is_ours and state.get("finishedAt") else None

    state = until(f"the sync of {name} end", ended, PATIENCE_SECONDS, every=0.5)
    results = [it.get("message", "") for it in dig(state, "syncResult.resources") or []]
    return None if state["phase"] == "Succeeded" else "; ".join([state["message"], *results])
