"""Where one timeline plays: a fresh namespace, repository, Application and relay, all removed afterwards."""

import json
import os
import secrets
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from harness import audit, manifests
from harness.clock import pause, poll, until
from harness.cluster import APPLICATIONS, Cluster, Json, dig, path_of
from harness.relay import Relay
from harness.repository import Repository
from history import History
from wait import Wait

REVISION_CACHE = 1.1  # For this long, Argo CD reuses its last answer about a branch.


class Stage:
    def __init__(self, binary: str, folder: Path, cleanup: ExitStack) -> None:
        self.name = f"wait-{secrets.token_hex(4)}"
        self.hub = Cluster("hub")
        self.revision = ""
        self.faults: list[str] = []
        self._binary, self._folder, self._cleanup = binary, folder, cleanup
        self._created: set[str] = set()
        self._is_admin = True
        self.relay = Relay()
        cleanup.callback(self.relay.close)
        self._repository = Repository(self.name)
        cleanup.callback(self._repository.remove)
        self.apply(manifests.resource("v1", "Namespace", self.name))
        cleanup.callback(self._release_hooks)
        self.core = f"/api/v1/namespaces/{self.name}"
        self.apps = f"/apis/apps/v1/namespaces/{self.name}"
        until("the default ServiceAccount", lambda: self.hub.get(f"{self.core}/serviceaccounts")["items"], every=0.3)
        self._application = History(self.hub, APPLICATIONS, f"metadata.name={self.name}")
        self._events = History(self.hub, f"{self.core}/events")

    def _release_hooks(self) -> None:
        """An Application deleted in mid-sync leaves a finalizer on its hook, which would keep the namespace."""
        jobs = f"/apis/batch/v1/namespaces/{self.name}/jobs"
        for job in self.hub.get(jobs)["items"]:
            self.hub.patch(f"{jobs}/{job['metadata']['name']}", {"metadata": {"finalizers": None}})

    def apply(self, item: Json) -> None:
        if path_of(item) not in self._created:
            self._created.add(path_of(item))
            self._cleanup.callback(self.hub.request, "DELETE", path_of(item))
        self.hub.apply(item)

    def apply_here(self, item: Json) -> Json:
        """Applies an object straight to the stage's namespace, with no Application."""
        return self.hub.apply({**item, "metadata": {**item["metadata"], "namespace": self.name}})

    def write(self, name: str, *items: Json) -> Path:
        """Writes a file of YAML documents into the timeline's own folder."""
        file = self._folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n---\n".join(map(json.dumps, items)) + "\n")
        return file

    def history(self, path: str, name: str = "") -> History:
        """Starts to follow a collection, such as f"{stage.apps}/deployments", or one object of it."""
        return History(self.hub, path, f"metadata.name={name}" if name else "")

    def require_approval(self) -> str:
        """Returns the denial's wording, once the policy is in force."""
        for item in manifests.approval_policy(self.name):
            self.apply(item)
        pod = manifests.deployment(approved=False)["spec"]["template"]
        pod["metadata"]["name"] = "probe"
        dry_run = f"{self.core}/pods?dryRun=All"
        message: str = until(
            "the policy in force", lambda: self.hub.request("POST", dry_run, pod).get("message"), every=0.3
        )
        return message.partition(" is forbidden: ")[2]

    def commit(self, *items: Json) -> None:
        """Argo CD does not notice until `refresh`, or its next poll two minutes on."""
        self.revision = self._repository.commit("app", list(items))

    def refresh(self) -> None:
        pause(REVISION_CACHE)
        annotations = {"argocd.argoproj.io/refresh": "normal"}
        self.hub.patch(f"{APPLICATIONS}/{self.name}", {"metadata": {"annotations": annotations}})

    def automate(self, automated: bool) -> None:
        """Creates the Application, or changes its sync policy."""
        destination = {"server": "https://kubernetes.default.svc", "namespace": self.name}
        self.apply(manifests.application(self.name, self._repository.url, "app", destination, automated))

    def deploy(self, *items: Json) -> None:
        first = not self.revision
        self.commit(*items)
        if first:
            self.automate(True)
        else:
            self.refresh()

    def shows(self, sync: str | None = None, health: str | None = None, phase: str | None = None) -> float:
        """When the Application first showed this state at the latest commit."""
        fields = {
            "sync.revision": self.revision,
            "sync.status": sync,
            "health.status": health,
            "operationState.phase": phase,
        }
        wanted = {f"status.{path}": value for path, value in fields.items() if value}
        return self._application.when(str(wanted), lambda app: all(dig(app, path) == wanted[path] for path in wanted))

    def green(self) -> float:
        return self.shows("Synced", "Healthy")

    def rest(self) -> None:
        """Waits until Argo CD has stopped looking at the Application, so that it will miss the next commit."""

        def version() -> str:
            return str(self.hub.get(f"{APPLICATIONS}/{self.name}")["metadata"]["resourceVersion"])

        def unchanged() -> bool:
            before = version()
            return not poll(lambda: version() != before, 3, every=1)

        until("the Application at rest", unchanged)

    def event(self, text: str, since: float = 0) -> float:
        return self._events.when(f"an event saying {text!r}", lambda event: text in event.get("message", ""), since)

    def clone(self) -> Path:
        return self._repository.clone(self._folder / "clone")

    def allow_only_reads(self) -> None:
        """Later waits may read everything and write nothing."""
        group = "rbac.authorization.k8s.io"
        rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]
        role = {"apiGroup": group, "kind": "ClusterRole", "name": self.name}
        subjects = [{"kind": "User", "name": self.name}]
        self.apply(manifests.resource(f"{group}/v1", "ClusterRole", self.name, rules=rules))
        self.apply(manifests.resource(f"{group}/v1", "ClusterRoleBinding", self.name, roleRef=role, subjects=subjects))
        self._is_admin = False

    def diagnose(self, *words: str) -> Json:
        """The first finding of one pass, once there is one."""

        def finding() -> Json | None:
            run = subprocess.run([self._binary, *words, "-o", "json"], capture_output=True, check=False)
            return next(iter(json.loads(run.stdout)["targets"][0]["findings"]), None)

        found: Json = until("a finding", finding, every=1)
        return found

    def wait(self, *flags: str, timeout: int = 180, target: Sequence[str] | None = None) -> Wait:
        """Starts the binary. It acts as a user named after the stage, which sets its reads apart in the audit log.

        `target` takes the place of the stage's Application: for example `["deploy/api", "-n", stage.name]`.
        """
        config = self.relay.kubeconfig
        audit.impersonate(config, self.name)
        if not self._is_admin:
            for user in config["users"]:
                user["user"].pop("as-groups", None)
        file = self._folder / "kubeconfig"
        file.touch(0o600)
        self._cleanup.callback(file.unlink)
        file.write_text(json.dumps(config))
        target = [self.name] if target is None else target
        command = [self._binary, *target, "--wait", "--timeout", f"{timeout}s", *flags, "--kubeconfig", str(file)]
        wait = Wait(command, {**os.environ, "ARGOCD_SERVER": self.relay.argocd_server}, self._folder)
        self._cleanup.callback(wait.kill)
        self.faults = wait.faults
        return wait
