"""Preflights each change, has its deployer really apply it, and compares the two."""

import json
from collections import Counter
from dataclasses import dataclass

import deployers
from ahead import LABEL, as_list, namespace_of, placed, save
from cases import HIDDEN
from changes import ARGOCD, CHANGES, Change, gadgets
from deployers import PATIENCE_SECONDS, documents, hub
from pieces import HERE, Json, configmap, item, policy
from tools import AS_USER, Preflight, each, eventually, kubectl, must, preflight

from harness.clock import until


@dataclass(frozen=True)
class Run:
    change: Change
    deployer: str

    @property
    def name(self) -> str:
        return f"{self.change.name}-by-{self.deployer}"

    @property
    def namespace(self) -> str:
        return namespace_of(self.name)

    def apply(self, manifests: list[Json], deployer: str | None = None) -> str | None:
        return deployers.apply(deployer or self.deployer, self.change, self.namespace, placed(self.name, manifests))


@dataclass(frozen=True)
class Result:
    run: Run
    # One preflight is told of the deployer, and the other has only the live objects to go by.
    told: Preflight
    untold: Preflight
    refusal: str | None
    hangs: bool


RUNS = [Run(change, deployer) for change in CHANGES for deployer in change.deployers]


def bring_about(run: Run) -> None:
    change = run.change
    if run.deployer.startswith(ARGOCD):
        deployers.create_application(run.deployer, change, run.namespace)
    if change.before and (error := run.apply(change.before, change.first_deployer)):
        raise RuntimeError(f"{run.name} could not be set up: {error}")
    if change.failed and not run.apply(change.failed):
        raise RuntimeError(f"{run.name} could not be set up: its deployer was to fail")
    if change.command:
        must("-n", run.namespace, *change.command.split())


def set_up(runs: list[Run]) -> None:
    names = [run.name for run in runs] + ["last-policy"]
    shared = [it for name in names for it in placed(name, [item("v1", "Namespace", HERE)])] + placed("", [gadgets()])
    must("apply", "-f", "-", given=as_list(shared))
    must("wait", "--for=condition=Established", f"--timeout={PATIENCE_SECONDS}s", "crd", "-l", LABEL)
    each(bring_about, runs)
    # The API server takes policies up in their order, so all hold once the last one does.
    beside = [it for run in runs for it in placed(run.name, run.change.beside)]
    must("apply", "-f", "-", given=as_list(beside + placed("last-policy", policy("false", "'no'", "configmaps"))))
    probe = as_list(placed("last-policy", [configmap()]))
    if not eventually(lambda: "denied" in kubectl("create", "--dry-run=server", "-f", "-", given=probe).stderr, 120):
        raise RuntimeError("the policies did not come into force")


def pods_are_refused(run: Run) -> bool:
    def outcome() -> str | None:
        status = hub().get(f"/apis/apps/v1/namespaces/{run.namespace}/deployments/api")["status"]
        has_failed = any(it["type"] == "ReplicaFailure" for it in status.get("conditions", []))
        return "refused" if has_failed else "created" if status.get("replicas") else None

    return until(f"a pod of {run.name}, or its refusal", outcome, PATIENCE_SECONDS, every=0.5) == "refused"


def compare(binary: str, run: Run, flags: list[str]) -> Result:
    manifests, arguments = documents(placed(run.name, run.change.after)), [*AS_USER, *flags, *run.change.flags]
    told = preflight(binary, arguments + deployers.naming(run.deployer, run.namespace), manifests)
    untold = preflight(binary, arguments, manifests)
    refusal = run.apply(run.change.after)
    return Result(run, told, untold, refusal, run.change.may_hang and not refusal and pods_are_refused(run))


def faults_of(result: Result, records: bool) -> list[str]:
    run, change, faults = result.run, result.run.change, []
    right = "blocked" if result.refusal else "retrying" if result.hangs else "healthy"
    wrong = {"blocked": ["healthy"], "retrying": ["healthy", "blocked"], "healthy": ["blocked"]}[right]
    # The live objects can show only a deployer that has applied them.
    shows_deployer = change.before and not change.first_deployer
    for how, tried in [("told", result.told), *([("not told", result.untold)] if shows_deployer else [])]:
        own = list(tried.faults)
        if tried.verdict in wrong or (how == "told" and tried.verdict != right and run.deployer not in change.open_for):
            own.append(f"it is {tried.verdict}, and the deployer says: {(result.refusal or right)[:600]}")
        if HIDDEN in tried.text + tried.recording + json.dumps(tried.report):
            own.append("a value got out")
        if how == "not told" and (expectation := change.recorded.get(run.deployer)):
            own += tried.faults_against(expectation)
            if records and not own:
                save(run.name, tried, expectation)
        faults += [f"{run.name}, {how}: {'; '.join(own)}\n{tried.text}"] if own else []
    return faults


def check(binary: str, runs: list[Run], flags: list[str], records: bool) -> list[str]:
    try:
        set_up(runs)
        results = each(lambda run: compare(binary, run, flags), runs)
    finally:
        must("-n", "argocd", "delete", "applications", "-l", LABEL)
        deployers.repository().remove()
    print(f"differential: {len({run.change.name for run in runs})} changes, applied {len(runs)} times in all.")
    for deployer in dict.fromkeys(run.deployer for run in runs):
        for outcome, is_refused in [("refuses", True), ("applies", False)]:
            part = [it for it in results if it.run.deployer == deployer and bool(it.refusal) == is_refused]
            told, untold = Counter(it.told.verdict for it in part), Counter(it.untold.verdict for it in part)
            print(f"  {deployer} {outcome} {len(part)}. Told of it: {dict(told)}. Not told: {dict(untold)}.")
    return [fault for result in results for fault in faults_of(result, records)]
