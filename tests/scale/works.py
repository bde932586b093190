"""What the benchmark measures: each work's command, peer, targets and right answer."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.cluster import Json

BROKEN_DEPLOYMENT = 13
BROKEN_ONE_IN = 25


@dataclass(frozen=True)
class Work:
    name: str
    application: str
    """Is in the lab if the work's objects are."""
    made_by: str
    args: str
    peer: str
    ratio: float
    mebibytes: int
    is_right: Callable[[Json], bool]
    over_slow_link: bool = False


def is_broken_member(index: int) -> bool:
    return index % BROKEN_ONE_IN == BROKEN_ONE_IN - 1


def _causes(target: Json) -> list[str]:
    return ["{} {kind}/{name}".format(finding["code"], **finding["resource"]) for finding in target["findings"]]


def _only(cause: str) -> Callable[[Json], bool]:
    return lambda report: [_causes(target) for target in report["targets"]] == [[cause]]


def _fleet_is_right(report: Json) -> bool:
    def is_right(target: Json) -> bool:
        if is_broken_member(int(target["name"].removeprefix("fleet-"))):
            return _causes(target) == ["image-not-found Deployment/api"]
        return bool(target["verdict"] == "healthy")

    names = sorted(target["name"] for target in report["targets"])
    is_whole = len(names) % BROKEN_ONE_IN == 0 and names == [f"fleet-{i:03}" for i in range(len(names))]
    return bool(names) and is_whole and all(map(is_right, report["targets"]))


WORKS = [
    Work(
        name="small",
        application="image-tag-missing",
        made_by="tests/scenarios/check setup image-tag-missing",
        args="image-tag-missing",
        peer="kubectl get application image-tag-missing -n argocd -o json",
        ratio=0.5,
        mebibytes=25,
        is_right=_only("image-not-found Deployment/api"),
    ),
    Work(
        name="slow-link",
        application="crash-cause-in-log",
        made_by="tests/scenarios/check setup crash-cause-in-log",
        args="crash-cause-in-log",
        peer="kubectl get application crash-cause-in-log -n argocd -o json",
        ratio=1.3,
        mebibytes=25,
        is_right=_only("crash-loop Deployment/api"),
        over_slow_link=True,
    ),
    Work(
        name="big",
        application="big",
        made_by="tests/scale/fill",
        args="big --destination-context spoke",
        peer="argocd app get big -o tree=detailed",
        ratio=2,
        mebibytes=80,
        is_right=_only(f"image-not-found Deployment/service-{BROKEN_DEPLOYMENT:03}"),
    ),
    Work(
        name="fleet",
        application="fleet-000",
        made_by="tests/scale/fill",
        args="-l fleet=big",
        peer="kubectl get applications -n argocd -l fleet=big -o json",
        ratio=1,
        mebibytes=80,
        is_right=_fleet_is_right,
    ),
]
