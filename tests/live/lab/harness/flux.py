"""Plays Flux's controllers, which the lab lacks. The CRDs and the workloads are real, and the statuses are scripted.

Each method is one step of a controller, and writes the status and the events that Flux 2.8 was seen to write. See:
https://github.com/fluxcd/source-controller/blob/v1.8.5/internal/controller/gitrepository_controller.go
https://github.com/fluxcd/kustomize-controller/blob/v1.8.5/internal/controller/kustomization_controller.go
https://github.com/fluxcd/helm-controller/blob/v1.5.5/internal/reconcile/atomic_release.go
"""

import hashlib
import subprocess
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from harness.cluster import STATE, Cluster, Json, dig, path_of
from harness.manifests import resource

VERSIONS = {
    "GitRepository": "source.toolkit.fluxcd.io/v1",
    "HelmRepository": "source.toolkit.fluxcd.io/v1",
    "HelmChart": "source.toolkit.fluxcd.io/v1",
    "Kustomization": "kustomize.toolkit.fluxcd.io/v1",
    "HelmRelease": "helm.toolkit.fluxcd.io/v2",
}
REQUESTED_AT = "reconcile.fluxcd.io/requestedAt"
Conditions = dict[str, tuple[str, str, str] | None]  # By type: status, reason and message. `None` removes it.


def install_crds() -> None:
    documents = subprocess.check_output(["flux", "install", "--export"], text=True).split("\n---\n")
    crds = "\n---\n".join(it for it in documents if "\nkind: CustomResourceDefinition\n" in it)
    kubectl = ["kubectl", "--kubeconfig", str(STATE / "kubeconfig")]
    for command in (["apply", "--server-side"], ["wait", "--for", "condition=Established"]):
        subprocess.run([*kubectl, *command, "-f", "-"], input=crds, text=True, stdout=subprocess.DEVNULL, check=True)


def _now() -> str:
    return datetime.now(UTC).strftime("%FT%TZ")


def _digest(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _action(release: Json) -> str:
    return "upgrade" if dig(release, "status.history") else "install"


class Flux:
    """Flux in one namespace. Kustomizations share the GitRepository `fleet`, and releases the index `charts`."""

    def __init__(self, hub: Cluster, namespace: str) -> None:
        self._hub, self._namespace = hub, namespace
        served = {group["preferredVersion"]["groupVersion"] for group in hub.get("/apis")["groups"]}
        if not served >= set(VERSIONS.values()):
            install_crds()

    def path(self, kind: str, name: str) -> str:
        return path_of(resource(VERSIONS[kind], kind, name, self._namespace))

    def _get(self, kind: str, name: str) -> Json:
        return self._hub.get(self.path(kind, name))

    def _make(self, kind: str, name: str, spec: Json) -> None:
        self._hub.apply(resource(VERSIONS[kind], kind, name, self._namespace, spec={"interval": "10m", **spec}))

    def _report(self, kind: str, name: str, changes: Conditions, *, ends: bool = True, **status: object) -> None:
        """A run that `ends` answers a request to reconcile. Only Ready or Stalled moves the observed generation."""
        item = self._get(kind, name)
        generation = item["metadata"]["generation"]
        conditions = {it["type"]: it for it in dig(item, "status.conditions") or []}
        for key, change in changes.items():
            old = conditions.pop(key, {})
            if change:
                new = {"type": key, **dict(zip(("status", "reason", "message"), change, strict=True))}
                since = old["lastTransitionTime"] if new.items() <= old.items() else _now()
                conditions[key] = {**new, "observedGeneration": generation, "lastTransitionTime": since}
        if ends:
            status["lastHandledReconcileAt"] = item["metadata"].get("annotations", {}).get(REQUESTED_AT)
            if dig(conditions, "Ready.status") == "True" or "Stalled" in conditions:
                status["observedGeneration"] = generation
        self._hub.patch(f"{self.path(kind, name)}/status", {"status": {**status, "conditions": [*conditions.values()]}})

    def _event(self, kind: str, name: str, reason: str, message: str) -> None:
        item = self._get(kind, name)
        about = {"apiVersion": VERSIONS[kind], "kind": kind, "name": name, "namespace": self._namespace}
        fields = {
            "involvedObject": about | {"uid": item["metadata"]["uid"]},
            "type": "Warning" if reason.endswith("Failed") else "Normal",
            "reason": reason,
            "message": message,
            "firstTimestamp": _now(),
            "lastTimestamp": _now(),
            "count": 1,
        }
        self._hub.apply({**resource("v1", "Event", f"{name}.{uuid.uuid4().hex[:16]}", self._namespace), **fields})

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Meanwhile, an idle object answers a request at once, as after a run that finds nothing new."""
        has_ended = threading.Event()

        def answer() -> None:
            while not has_ended.wait(0.2):
                for kind in VERSIONS:
                    for item in self._hub.get(self.path(kind, "any").rpartition("/")[0])["items"]:
                        asked = item["metadata"].get("annotations", {}).get(REQUESTED_AT)
                        is_running = any(it["status"] == "Unknown" for it in dig(item, "status.conditions") or [])
                        if asked != dig(item, "status.lastHandledReconcileAt") and not is_running:
                            path = f"{self.path(kind, item['metadata']['name'])}/status"
                            self._hub.patch(path, {"status": {"lastHandledReconcileAt": asked}})

        thread = threading.Thread(target=answer, daemon=True)
        thread.start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()

    def _apply(self, kind: str, name: str, manifests: list[Json], annotations: Json) -> Json:
        """Applies the manifests with the labels of their deployer, and returns its inventory."""
        group, entries = VERSIONS[kind].partition("/")[0], []
        labels = {f"{group}/name": name, f"{group}/namespace": self._namespace}
        for item in manifests:
            metadata = {**item["metadata"], "namespace": self._namespace}
            metadata["labels"] = metadata.get("labels", {}) | labels
            metadata["annotations"] = metadata.get("annotations", {}) | annotations
            self._hub.apply({**item, "metadata": metadata})
            its_group, _, version = item["apiVersion"].rpartition("/")
            entries.append({"id": f"{self._namespace}_{metadata['name']}_{its_group}_{item['kind']}", "v": version})
        return {"entries": entries}

    def _store(self, kind: str, name: str, revision: str, reason: str, message: str, **status: object) -> None:
        path = f"{kind.lower()}/{self._namespace}/{name}/{revision.rpartition(':')[2]}.tar.gz"
        artifact = {"revision": revision, "digest": _digest(revision), "lastUpdateTime": _now(), "path": path}
        artifact["url"] = f"http://source-controller.flux-system.svc.cluster.local./{path}"
        earlier = dig(self._get(kind, name), "status.artifact") or {}
        artifact = earlier if earlier.get("revision") == revision else artifact
        stored = ("True", reason, message)
        self._report(kind, name, {"Ready": stored, "ArtifactInStorage": stored}, ends=True, artifact=artifact, **status)

    def fetch(self, commit: str) -> None:
        self._make("GitRepository", "fleet", {"url": "https://git.lab/fleet", "ref": {"branch": "main"}})
        revision = f"main@sha1:{commit}"
        self._store("GitRepository", "fleet", revision, "Succeeded", f"stored artifact for revision '{revision}'")

    def kustomization(self, name: str, spec: Json) -> None:
        source = {"kind": "GitRepository", "name": "fleet"}
        self._make("Kustomization", name, {"path": f"./{name}", "prune": True, "sourceRef": source, **spec})

    def apply(self, name: str, manifests: list[Json]) -> None:
        """Applies the source's revision, and begins the health checks."""
        revision = dig(self._get("GitRepository", "fleet"), "status.artifact.revision")
        checking = f"Running health checks for revision {revision} with a timeout of 9m30s"
        changes: Conditions = {"Ready": ("Unknown", "Progressing", "Reconciliation in progress")}
        building = ("True", "Progressing", checking.replace("Running health checks", "Building manifests"))
        self._report(
            "Kustomization", name, changes | {"Reconciling": building}, ends=False, lastAttemptedRevision=revision
        )
        inventory = self._apply("Kustomization", name, manifests, {})
        changes = {"Reconciling": ("True", "Progressing", checking.replace("Running health checks", "Detecting drift"))}
        if dig(self._get("Kustomization", name), "spec.wait"):
            changes = {
                "Reconciling": ("True", "Progressing", checking),
                "Healthy": ("Unknown", "Progressing", checking),
            }
        self._report("Kustomization", name, changes, ends=False, inventory=inventory)

    def _runs(self, name: str, outcome: str) -> list[Json]:
        """A Kustomization's history with the run that has just ended. Like runs share one entry."""
        status = self._get("Kustomization", name).get("status", {})
        earlier, revision = status.get("history", []), status["lastAttemptedRevision"]
        key = {"digest": _digest(revision), "lastReconciledStatus": outcome}
        like: Json = next((it for it in earlier if key.items() <= it.items()), {})
        latest = {
            **key,
            "firstReconciled": like.get("firstReconciled", _now()),
            "lastReconciled": _now(),
            "lastReconciledDuration": "5.1s",
            "metadata": {"revision": revision},
            "totalReconciliations": like.get("totalReconciliations", 0) + 1,
        }
        return [latest, *(it for it in earlier if it is not like)]

    def applied(self, name: str) -> None:
        item = self._get("Kustomization", name)
        revision = item["status"]["lastAttemptedRevision"]
        changes: Conditions = {
            "Ready": ("True", "ReconciliationSucceeded", f"Applied revision: {revision}"),
            "Healthy": ("True", "Succeeded", "Health check passed in 5.02s") if dig(item, "spec.wait") else None,
            "Reconciling": None,
        }
        history = self._runs(name, "ReconciliationSucceeded")
        self._report("Kustomization", name, changes, lastAppliedRevision=revision, history=history)
        self._event(
            "Kustomization", name, "ReconciliationSucceeded", "Reconciliation finished in 5.1s, next run in 10m0s"
        )

    def fail(self, name: str, reason: str, message: str) -> None:
        """Ends a Kustomization's run. Its Reconciling condition keeps the message of the stage that failed."""
        conditions = dig(self._get("Kustomization", name), "status.conditions") or []
        changes: Conditions = {"Ready": ("False", reason, message)}
        for stage in (it["message"] for it in conditions if it["type"] == "Reconciling"):
            changes["Reconciling"] = ("True", "ProgressingWithRetry", stage)
        if reason == "HealthCheckFailed":
            changes["Healthy"] = ("False", reason, message.partition(": ")[2])
        # Only a run that has built its manifests enters the history.
        is_built = reason in ("HealthCheckFailed", "ReconciliationFailed", "PruneFailed")
        self._report(
            "Kustomization", name, changes, ends=True, **({"history": self._runs(name, reason)} if is_built else {})
        )
        self._event("Kustomization", name, reason, message)

    def helm_release(self, name: str, version: str, spec: Json) -> Json:
        """The manifest of a HelmRelease."""
        chart = {"chart": name, "version": version, "sourceRef": {"kind": "HelmRepository", "name": "charts"}}
        spec = {"interval": "10m", "chart": {"spec": chart}, **spec}
        return resource(VERSIONS["HelmRelease"], "HelmRelease", name, self._namespace, spec=spec)

    def release(self, name: str, manifests: list[Json]) -> None:
        """Pulls the chart that the HelmRelease names, and begins to install or upgrade it with these manifests."""
        item = self._get("HelmRelease", name)
        chart, chart_name = item["spec"]["chart"]["spec"], f"{self._namespace}-{name}"
        version, index = chart["version"], _digest("index")
        self._make("HelmRepository", "charts", {"url": "https://charts.lab"})
        self._store("HelmRepository", "charts", index, "Succeeded", f"stored artifact: revision '{index}'")
        self._make("HelmChart", chart_name, chart)
        self._store(
            "HelmChart",
            chart_name,
            version,
            "ChartPullSucceeded",
            f"pulled '{name}' chart with version '{version}'",
            observedSourceArtifactRevision=index,
        )
        running = f"Running '{_action(item)}' action with timeout of 5m0s"
        changes: Conditions = {
            "Ready": ("Unknown", "Progressing", running),
            "Reconciling": ("True", "Progressing", running),
        }
        attempt = {
            "helmChart": f"{self._namespace}/{chart_name}",
            "lastAttemptedGeneration": item["metadata"]["generation"],
            "lastAttemptedRevision": version,
            "storageNamespace": self._namespace,
        }
        if version != dig(item, "status.lastAttemptedRevision"):
            attempt |= dict.fromkeys(("failures", "installFailures", "upgradeFailures"))
        self._report("HelmRelease", name, changes | {"Stalled": None}, ends=False, **attempt)
        self._install(name, manifests)

    def _install(self, name: str, manifests: list[Json]) -> None:
        annotations = {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": self._namespace}
        self._apply("HelmRelease", name, manifests, annotations)

    def _history(self, status: Json, name: str, version: str, action: str, state: str) -> list[Json]:
        """The history with one more release, which began when Ready last changed."""
        earlier = status.get("history", [])
        began = next(it["lastTransitionTime"] for it in status["conditions"] if it["type"] == "Ready")
        for entry in earlier:
            if state == entry["status"] == "deployed":
                entry["status"] = "superseded"
        latest = {
            "name": name,
            "namespace": self._namespace,
            "version": len(earlier) + 1,
            "action": action,
            "status": state,
            "chartName": name,
            "chartVersion": version,
            "digest": _digest(f"{name}{len(earlier)}"),
            "configDigest": _digest("values"),
            "firstDeployed": earlier[-1]["firstDeployed"] if earlier else began,
            "lastDeployed": began,
        }
        return [latest, *earlier]

    def _inventory(self, name: str) -> Json:
        """The release's Deployments, which is all that the scripted charts hold."""
        selector = f"helm.toolkit.fluxcd.io/name%3D{name}"
        found = self._hub.get(f"/apis/apps/v1/namespaces/{self._namespace}/deployments?labelSelector={selector}")
        ids = [f"{self._namespace}_{it['metadata']['name']}_apps_Deployment" for it in found["items"]]
        return {"entries": [{"id": it, "v": "v1"} for it in ids]}

    def released(self, name: str) -> None:
        """The inventory is written only after a success, and `lastAttemptedReleaseAction` only after an action."""
        item = self._get("HelmRelease", name)
        action, version = _action(item), item["status"]["lastAttemptedRevision"]
        history = self._history(item["status"], name, version, action, "deployed")
        message = (
            f"Helm {action} succeeded for release {self._namespace}/{name}.v{len(history)} with chart {name}@{version}"
        )
        done = ("True", f"{action.title()}Succeeded", message)
        changes: Conditions = {"Ready": done, "Released": done, "Reconciling": None, "Remediated": None}
        self._report(
            "HelmRelease",
            name,
            changes,
            history=history,
            inventory=self._inventory(name),
            lastAttemptedReleaseAction=action,
        )
        self._event("HelmRelease", name, *done[1:])

    def release_fails(self, name: str) -> None:
        """Helm's wait times out in the only attempt, so the release is stalled."""
        item = self._get("HelmRelease", name)
        action, version = _action(item), item["status"]["lastAttemptedRevision"]
        error = f"timeout waiting for: [Deployment/{self._namespace}/{name} status: 'InProgress']"
        message = f"Helm {action} failed for release {self._namespace}/{name} with chart {name}@{version}: {error}"
        failed = ("False", f"{action.title()}Failed", message)
        stalled = ("True", "RetriesExceeded", f"Failed to {action} after 1 attempt(s)")
        changes: Conditions = {"Ready": failed, "Released": failed, "Stalled": stalled, "Reconciling": None}
        history = self._history(item["status"], name, version, action, "failed")
        counts = {"failures": 1, f"{action}Failures": 1}
        self._report(
            "HelmRelease", name, changes, ends=True, history=history, lastAttemptedReleaseAction=action, **counts
        )
        self._event("HelmRelease", name, *failed[1:])

    def roll_back(self, name: str, manifests: list[Json]) -> None:
        """Remediates the failed upgrade with the manifests of the release before."""
        self._install(name, manifests)
        status = self._get("HelmRelease", name)["status"]
        before = status["history"][1]
        release, chart = f"{self._namespace}/{name}.v{before['version']}", f"{name}@{before['chartVersion']}"
        outcome = ("RollbackSucceeded", f"Helm rollback to previous release {release} with chart {chart} succeeded")
        history = self._history(status, name, before["chartVersion"], "rollback", "deployed")
        self._report(
            "HelmRelease", name, {"Ready": ("False", *outcome), "Remediated": ("True", *outcome)}, history=history
        )
        self._event("HelmRelease", name, *outcome)
