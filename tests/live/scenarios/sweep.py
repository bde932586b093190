"""Holds one run of `-A` to what the scenarios' own targets find in the hub's workloads."""

import json
from collections.abc import Iterator

from binary import Binary
from scenario import Json, Scenario

WORKLOADS = {"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "CronJob", "Job", "Pod"}
# These come of the question, or of what only a deployer's own status shows.
NOT_OF_WORKLOADS = {"image-pending", "revision-pending", "resource-missing", "sync-failed", "drift", "prune-pending"}
NOT_OF_WORKLOADS |= {"release-failed", "not-applied"}


def findings(report: Json) -> list[Json]:
    return [finding for target in report["targets"] for finding in target["findings"]]


def namespaces(finding: Json) -> set[str]:
    return {resource["namespace"] for resource in [finding["resource"], *finding.get("also", [])]}


def is_in_workload(finding: Json) -> bool:
    """Whether the evidence is in one of the hub's workloads or pods, rather than in the result of a sync."""
    is_of_sync = all(evidence["from"].startswith("sync") for evidence in finding["evidence"])
    is_on_hub = finding["resource"]["cluster"] == "in-cluster"
    has_workload = finding["path"][-1].partition("/")[0] in WORKLOADS
    return is_on_hub and has_workload and not is_of_sync and finding["code"] not in NOT_OF_WORKLOADS


class Sweep:
    def __init__(self, binary: Binary) -> None:
        self._binary = binary
        self._findings = findings(json.loads(binary.run("-A", "-o", "json").stdout))

    def compare(self, scenario: Scenario) -> list[str]:
        report = json.loads(self._binary.run(*scenario.args(), "-o", "json").stdout)
        return [*self._missed(report), *self._false_alarms(report)]

    def _missed(self, report: Json) -> Iterator[str]:
        for own in filter(is_in_workload, findings(report)):
            if not any(it["code"] == own["code"] and namespaces(own) & namespaces(it) for it in self._findings):
                yield f"-A misses {own['code']} in {own['resource']['kind']}/{own['resource']['name']}"

    def _false_alarms(self, report: Json) -> Iterator[str]:
        healthy = {
            (resource["kind"], resource["namespace"], resource["name"])
            for target in report["targets"]
            for resource in target["resources"]
            if resource.get("health") == "Healthy" and target["verdict"] == "healthy"
        }
        for finding in self._findings:
            for blamed in [finding["resource"], *finding.get("also", [])]:
                if (blamed["kind"], blamed["namespace"], blamed["name"]) in healthy:
                    yield f"-A reports {finding['code']} against the healthy {blamed['kind']}/{blamed['name']}"
