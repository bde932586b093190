"""What the benchmark measures: each work's command, peer, targets and right answer."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.cluster import Json
from states import BROKEN_DEPLOYMENT, BROKEN_ONE_IN, State, is_broken_member, is_tenth


@dataclass(frozen=True)
class Work:
    name: str
    application: str
    """Is in the lab if the work's objects are."""
    made_by: str
    args: str
    peer: str
    ratio: float | None
    """None for a work that has no target for its time."""
    mebibytes: int
    is_right: Callable[[Json], bool]
    over_slow_link: bool = False
    state: State | None = None
    """What the objects of `fill` are brought to first."""


def _causes(target: Json) -> list[str]:
    return ["{} {kind}/{name}".format(finding["code"], **finding["resource"]) for finding in target["findings"]]


def _only(cause: str) -> Callable[[Json], bool]:
    return lambda report: [_causes(target) for target in report["targets"]] == [[cause]]


BIG_CAUSE = f"image-not-found Deployment/service-{BROKEN_DEPLOYMENT:03}"


def _big_is_right(is_rolling: bool, *others: str) -> Callable[[Json], bool]:
    """The broken Deployment and `others` are the findings, and a tenth of the Deployments are unfinished or none."""

    def is_right(report: Json) -> bool:
        (target,) = report["targets"]
        rows = {int(it["name"][-3:]): it["health"] for it in target["resources"] if it["kind"] == "Deployment"}
        unfinished = {index for index, health in rows.items() if health != "Healthy"}
        codes = {it["code"] for it in target["findings"]}
        return (
            BIG_CAUSE in _causes(target)
            and codes == {"image-not-found", *others}
            and unfinished == {BROKEN_DEPLOYMENT, *(index for index in rows if is_rolling and is_tenth(index))}
        )

    return is_right


def _fleet_is_right(tenth: str) -> Callable[[Json], bool]:
    def member_is_right(target: Json) -> bool:
        index = int(target["name"].removeprefix("fleet-"))
        if is_broken_member(index):
            return _causes(target) == ["image-not-found Deployment/api"]
        return bool(target["verdict"] == (tenth if is_tenth(index) else "healthy"))

    def is_right(report: Json) -> bool:
        names = sorted(target["name"] for target in report["targets"])
        is_whole = len(names) % BROKEN_ONE_IN == 0 and names == [f"fleet-{i:03}" for i in range(len(names))]
        return bool(names) and is_whole and all(map(member_is_right, report["targets"]))

    return is_right


def _sweep_is_right(report: Json) -> bool:
    (target,) = report["targets"]
    fleet = {it["namespace"] for it in target["resources"] if it["namespace"].startswith("fleet-")}
    unfinished = {
        (it["namespace"], it["name"]) for it in target["resources"] if it.get("health") not in (None, "Healthy")
    }
    broken = {(name, "api") for name in fleet if is_broken_member(int(name[-3:]))}
    codes = {it["code"] for it in target["findings"]}
    return codes == {"image-not-found"} and unfinished == {("big", f"service-{BROKEN_DEPLOYMENT:03}"), *broken}


def _big(name: str, state: State, ratio: float | None, is_right: Callable[[Json], bool]) -> Work:
    args, peer = "big --destination-context spoke", "argocd app get big -o tree=detailed"
    return Work(name, "big", "tests/live/scale/fill", args, peer, ratio, 80, is_right, state=state)


def _fleet(name: str, state: State, is_right: Callable[[Json], bool]) -> Work:
    peer = "kubectl get applications -n argocd -l fleet=big -o json"
    return Work(name, "fleet-000", "tests/live/scale/fill", "-l fleet=big", peer, 1, 80, is_right, state=state)


# Works that share a state are next to each other, since each change of state takes over a minute.
WORKS = [
    Work(
        name="small",
        application="image-tag-missing",
        made_by="tests/live/scenarios/check setup image-tag-missing",
        args="image-tag-missing",
        peer="kubectl get application image-tag-missing -n argocd -o json",
        ratio=0.25,
        mebibytes=20,
        is_right=_only("image-not-found Deployment/api"),
    ),
    Work(
        name="slow-link",
        application="crash-cause-in-log",
        made_by="tests/live/scenarios/check setup crash-cause-in-log",
        args="crash-cause-in-log",
        peer="kubectl get application crash-cause-in-log -n argocd -o json",
        ratio=1.3,
        mebibytes=25,
        is_right=_only("crash-loop Deployment/api"),
        over_slow_link=True,
    ),
    _big("big", State(), 1.1, _only(BIG_CAUSE)),
    _fleet("fleet", State(), _fleet_is_right("healthy")),
    Work(
        name="sweep",
        application="big",
        made_by="tests/live/scale/fill",
        args="-A --context spoke",
        peer="kubectl get pods -A --context spoke",
        ratio=1,
        mebibytes=80,
        is_right=_sweep_is_right,
        state=State(),
    ),
    _big("big-monitored", State(has_monitor=True), 1.1, _only(BIG_CAUSE)),
    _big("big-rolling", State("starting"), 1.5, _big_is_right(True)),
    _fleet("fleet-rolling", State("starting"), _fleet_is_right("progressing")),
    _big("big-stuck", State("stuck"), None, _big_is_right(True, "sandbox-failed")),
]
