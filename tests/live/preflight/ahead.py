"""Preflights each case, and can then apply its change to see what really happens."""

import json
import time

from cases import Case
from pieces import HERE, Json, item
from tools import AS_USER, PROJECT, Preflight, each, eventually, kubectl, kubectl_refuses, must, preflight

LABEL = "rollout-why-preflight"
# What the cases create outside their namespaces. The CRD of Argo Rollouts stays, since scenarios share it.
SHARED = "rollouts.argoproj.io"
OUTSIDE = (
    "validatingadmissionpolicybindings,validatingadmissionpolicies,validatingwebhookconfigurations,"
    "priorityclasses,customresourcedefinitions,namespaces"
)
WITHOUT_NAMESPACE = ("Namespace", "Validating", "CustomResourceDefinition", "PriorityClass")
WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "Pod")
# A rollout that is not done after this long is taken to hang.
PATIENCE_SECONDS = 90


def namespace_of(name: str) -> str:
    return f"preflight-{name}"


def placed(name: str, manifests: list[Json]) -> list[Json]:
    items: list[Json] = json.loads(json.dumps(manifests).replace(HERE, namespace_of(name)))
    for metadata, kind in ((it["metadata"], it["kind"]) for it in items):
        if not kind.startswith(WITHOUT_NAMESPACE):
            metadata["namespace"] = namespace_of(name)
        elif metadata["name"] != SHARED:
            metadata["labels"] = metadata.get("labels", {}) | {LABEL: "case"}
    return items


def as_list(items: list[Json]) -> str:
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


def is_done(live: Json) -> bool:
    status, wanted = live.get("status", {}), live["spec"].get("replicas")
    if live["kind"] in ("Job", "Pod"):
        return bool(status.get("succeeded") or status.get("phase") == "Running")
    counts = ["replicas", "updatedReplicas", "readyReplicas"]
    if live["kind"] == "DaemonSet":
        counts, wanted = ["updatedNumberScheduled", "numberReady"], 1
    is_seen = status.get("observedGeneration") == live["metadata"]["generation"]
    return is_seen and all(status.get(count, 0) == wanted for count in counts)


def unfinished(items: list[Json]) -> set[str]:
    """The namespaces in which one of these workloads is not rolled out."""

    def identity(it: Json) -> tuple[str, str, str]:
        return it["metadata"]["namespace"], it["kind"], it["metadata"]["name"]

    live = json.loads(must("get", ",".join(WORKLOADS), "-A", "-o", "json"))["items"]
    done = {identity(it) for it in live if is_done(it)}
    return {identity(it)[0] for it in items if it["kind"] in WORKLOADS and identity(it) not in done}


def set_up(cases: list[Case]) -> None:
    take_down(wait=True)
    namespaces = [
        it for case in cases if case.has_namespace for it in placed(case.name, [item("v1", "Namespace", HERE)])
    ]
    items = [it for case in cases for it in placed(case.name, case.before)]
    workloads = [it for it in items if it["kind"] in WORKLOADS]
    for part in filter(None, [namespaces, [it for it in items if it not in workloads], workloads]):
        must("apply", "-f", "-", given=as_list(part))

    def is_ready() -> bool:
        listed = json.loads(must("get", "resourcequotas,serviceaccounts", "-A", "-o", "json"))["items"]
        with_account = {it["metadata"]["namespace"] for it in listed if it["kind"] == "ServiceAccount"}
        is_counted = all(it["status"].get("used") for it in listed if it["kind"] == "ResourceQuota")
        return is_counted and all(it["metadata"]["name"] in with_account for it in namespaces) and not unfinished(items)

    if not eventually(is_ready, 120):
        raise RuntimeError(f"these cases did not come up: {sorted(unfinished(items))}")
    time.sleep(2)  # The API server takes up a new policy within a second.


def take_down(wait: bool = False) -> None:
    must("delete", OUTSIDE, "-l", LABEL, f"--wait={str(wait).lower()}")


def save(name: str, result: Preflight, expectation: Json) -> None:
    folder = PROJECT / "tests" / "live" / "preflight" / "recorded" / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "recording.json").write_text(result.recording)
    (folder / "expect.json").write_text(json.dumps(expectation) + "\n")


def judge(binary: str, case: Case, flags: list[str], records: bool) -> tuple[list[str], bool]:
    """The faults, and whether kubectl's dry run refuses the change."""
    manifests = as_list(placed(case.name, case.change))
    result = preflight(binary, [*AS_USER, *flags], manifests)
    faults = result.faults_against(case.expectation)
    if records and not faults:
        save(case.name, result, case.expectation)
    return [f"{case.name}: {'; '.join(faults)}\n{result.text}"] if faults else [], kubectl_refuses(
        namespace_of(case.name), manifests
    )


def check(binary: str, cases: list[Case], flags: list[str], records: bool) -> list[str]:
    results = list(zip(cases, each(lambda case: judge(binary, case, flags, records), cases), strict=True))
    for title, verdicts in [("breaking", ["blocked", "retrying"]), ("healthy", ["healthy"]), ("in doubt", ["unknown"])]:
        part = [result for case, result in results if case.verdict in verdicts]
        right, refused = sum(not faults for faults, _ in part), sum(refuses for _, refuses in part)
        print(f"cases, {title}: {len(part)}. The preflight is right on {right}. kubectl's dry run refuses {refused}.")
    return [fault for _, (faults, _) in results for fault in faults]


def prove(cases: list[Case]) -> list[str]:
    """Applies each change. It must get through if it was expected to, and must not if it was not."""
    cases = [case for case in cases if case.is_provable and case.verdict != "unknown"]
    changes = [placed(case.name, case.change) for case in cases]
    refusals = each(lambda change: kubectl("apply", "-f", "-", given=as_list(change)).returncode != 0, changes)
    time.sleep(PATIENCE_SECONDS)
    hung = unfinished([it for change in changes for it in change])
    fails = [is_refused or namespace_of(case.name) in hung for case, is_refused in zip(cases, refusals, strict=True)]
    wrong = [case for case, has_failed in zip(cases, fails, strict=True) if has_failed == (case.verdict == "healthy")]
    print(f"cases applied: {len(cases)}. {len(cases) - len(wrong)} went as expected.")
    return [f"{case.name}: the real rollout did not go as expected" for case in wrong]
