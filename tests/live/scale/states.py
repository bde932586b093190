"""The large Applications, and the states that the benchmark brings them into."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime

import objects
from harness.clock import pause, until
from harness.cluster import APPLICATIONS, STATE, Cluster, Json, dig
from harness.manifests import application
from harness.repository import Repository
from objects import Condition

DEPLOYMENTS, REPLICAS, FLEET, NODES = 20, 5, 50, 4
BROKEN_DEPLOYMENT = 13
BROKEN_ONE_IN = 25
ROLLING_ONE_IN = 10
REST_SECONDS = 65  # The plugin reads a workload's pods for a minute after its last change.


@dataclass(frozen=True)
class State:
    tenth: Condition = "well"
    """The condition of every tenth Deployment of `big`, and of every tenth member of the fleet."""
    has_monitor: bool = False


def is_broken_member(index: int) -> bool:
    return index % BROKEN_ONE_IN == BROKEN_ONE_IN - 1


def is_tenth(index: int) -> bool:
    return index % ROLLING_ONE_IN == 0


class Estate:
    """Application `big` and the fleet, in a lab."""

    def __init__(self, factor: int | None = None) -> None:
        self.hub, self.spoke = Cluster("hub"), Cluster("spoke")
        self.factor = factor or len(self.spoke.get("/api/v1/nodes?labelSelector=lab/fake")["items"]) // NODES
        self.nodes = [f"fake-{i}" for i in range(NODES * self.factor)]
        self.fleet = [f"fleet-{i:03}" for i in range(FLEET * self.factor)]
        self._pool = ThreadPoolExecutor(8)
        self._marker = STATE / "scale-state"

    def apply(self, cluster: Cluster, items: Iterable[Json]) -> None:
        for _ in self._pool.map(cluster.apply, items):
            pass

    def deploy(self, state: State) -> dict[str, tuple[str, str]]:
        """Commits the state. Returns the revision and the health that each Application will come to show."""

        def condition(index: int) -> Condition:
            return "broken" if index == BROKEN_DEPLOYMENT else state.tenth if is_tenth(index) else "well"

        def commit(name: str, manifests: list[Json]) -> tuple[str, str]:
            repository = Repository(f"scale-{name}")
            return repository.url, repository.commit("app", manifests)

        big = [
            objects.deployment(f"service-{i:03}", REPLICAS, self.nodes[i % len(self.nodes)], condition(i))
            for i in range(DEPLOYMENTS * self.factor)
        ]
        # Each group has its own repository, so that a commit for one leaves the others' revision alone.
        groups: dict[str, Condition] = {"tenth": state.tenth}
        if not self._marker.exists():
            groups |= {"broken": "broken", "well": "well"}
        sources = {it: commit(it, [objects.deployment("api", 1, self.nodes[0], groups[it])]) for it in groups}
        members = {"big": (*commit("big", big + [objects.service_monitor()] * state.has_monitor), "Progressing")}
        for index, name in enumerate(self.fleet):
            group = "broken" if is_broken_member(index) else "tenth" if is_tenth(index) else "well"
            if group in groups:
                members[name] = (*sources[group], "Healthy" if groups[group] == "well" else "Progressing")
        self.apply(self.hub, (_application(name, url) for name, (url, _, _) in members.items()))
        return {name: (revision, health) for name, (_, revision, health) in members.items()}

    def settle(self, state: State, awaited: dict[str, tuple[str, str]]) -> None:
        self._marker.write_text("changing")
        until("every Application settled", lambda: self._shows(awaited), seconds=180 + 120 * self.factor, every=3)
        self._marker.write_text(repr(state))

    def enter(self, state: State) -> None:
        """Brings the state about, unless it holds already, and waits until it has been at rest for a minute."""
        if self._marker.read_text() != repr(state):
            self.settle(state, self.deploy(state))
        pause(self._marker.stat().st_mtime + REST_SECONDS - datetime.now(UTC).timestamp())

    def _shows(self, awaited: dict[str, tuple[str, str]]) -> bool:
        if self._play_kubelet():
            return False
        paths = "sync.revision", "health.status", "sync.status", "operationState.phase"
        apps = {app["metadata"]["name"]: app for app in self.hub.get(APPLICATIONS)["items"]}
        return all(
            [dig(apps[name], f"status.{path}") for path in paths] == [*shown, "Synced", "Succeeded"]
            for name, shown in awaited.items()
        )

    def _play_kubelet(self) -> int:
        """Reports a status for each pod on a fake node that has none. Returns how many there were."""

        def report(pod: Json) -> None:
            path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"])
            # A rollout may have deleted the pod since it was listed.
            self.spoke.request("PATCH", path, {"status": objects.pod_status(pod)}, "merge-patch+json")
            for event in objects.pod_events(pod):
                self.spoke.apply(event)

        pods = self.spoke.get("/api/v1/pods?labelSelector=team=platform&fieldSelector=status.podIP=")["items"]
        return len(list(self._pool.map(report, pods)))


def _application(name: str, repository: str) -> Json:
    item = application(name, repository, "app", {"name": "spoke", "namespace": name})
    item["metadata"]["annotations"] = {"argocd.argoproj.io/refresh": "normal"}
    item["metadata"]["labels"] = {} if name == "big" else {"fleet": "big"}
    return item
