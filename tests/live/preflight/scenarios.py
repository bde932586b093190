"""Preflights the manifests that each scenario's Application is to sync, in a lab where the scenarios are set up."""

import json
import re
from dataclasses import dataclass

from pieces import Json
from tools import AS_USER, PROJECT, STATE, each, kubectl_refuses, must, preflight, run

FOLDER = PROJECT / "tests" / "live" / "scenarios"
DENIED, FULL, MISSING = "admission-denied", "quota-exceeded", "missing-reference"
# The codes that a preflight is to foretell, wherever a scenario's diagnosis has one of them.
FORETOLD = {DENIED, FULL, MISSING, "create-failed", "image-invalid"}
# The scenarios for which the diagnosis's code does not say what a preflight must give: a code, or a verdict.
OTHERWISE: dict[str, str | None] = {
    "job-template-immutable": "sync-failed",
    "leak-pod-update": "sync-failed",
    "leak-ssa-type": "sync-failed",
    "namespace-terminating": "sync-failed",
    "service-port-invalid-twice": "sync-failed",
    "ssa-unknown-field": "sync-failed",
    "sync-immutable-field": "sync-failed",
    "sync-missing-crd": "sync-failed",
    # Green only because --ignore leaves the invalid Service out.
    "ignore-refused-resource": "sync-failed",
    # A field is mistyped. Argo CD's client-side apply drops it, and is never Synced.
    "self-heal-fight": "drift",
    "sync-perpetual-drift": "drift",
    # The cluster still fails, but Git holds the fix.
    "config-pushed-behind-window": "healthy",
    "denial-fix-awaits-manual-sync": "healthy",
    "fix-waits-behind-sync": "healthy",
    # What fails is not among the Application's own manifests.
    "app-of-apps-child-broken": None,
    "app-team-namesake": None,
    "custom-workload-pods-fail": None,
    # The namespace does not exist.
    "sync-retries-left": "unknown",
    "sync-retries-spent": "unknown",
    # A webhook that cannot judge leaves the answer open.
    "webhook-down": "unknown",
    "webhook-own-call-fails": "unknown",
}
# Their files are no manifests.
UNREADABLE = {"repo-broken-yaml", "source-emptied"}


@dataclass(frozen=True)
class Row:
    name: str
    # breaking, healthy, in doubt, or beyond: a failure that no preflight can know of, such as a crash.
    group: str
    is_right: bool
    kubectl_refuses: bool
    text: str


def all_names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob("*/expect.json"))


def manifests_of(application: Json) -> str:
    """Empty unless the source is a folder of plain manifests in the lab's repository."""
    source, git = application["spec"].get("source", {}), ["git", "-C", str(STATE / "git")]
    if source.get("repoURL") != "git://git.lab/apps" or not source.get("path"):
        return ""
    tree = f"{source.get('targetRevision', 'main')}:{source['path']}"
    files = run([*git, "ls-tree", "--name-only", tree]).stdout.split()
    if not all(name.endswith(".yaml") for name in files) or {"Chart.yaml", "kustomization.yaml"} & set(files):
        return ""
    return "\n---\n".join(run([*git, "show", f"{tree}/{name}"]).stdout for name in files).strip()


def wanted_of(name: str, expect: Json, manifests: str) -> str | None:
    code = expect.get("code", "")
    code = code[0] if isinstance(code, list) else code
    # Whether a Secret exists is not known to a preflight.
    is_of_secret = code == MISSING and re.search(r"secret(Ref|KeyRef|Name)\b", manifests)
    return OTHERWISE.get(name, code if code in FORETOLD and not is_of_secret else None)


def judge(binary: str, application: Json, flags: list[str]) -> Row | None:
    name, destination = application["metadata"]["name"], application["spec"]["destination"]
    expect, manifests = json.loads((FOLDER / name / "expect.json").read_text()), manifests_of(application)
    is_at_home = destination.get("server") == "https://kubernetes.default.svc"
    if not manifests or not is_at_home or name in UNREADABLE:
        return None
    result = preflight(binary, [*AS_USER, *flags, f"app/{name}", "-n", application["metadata"]["namespace"]], manifests)
    wanted, codes = wanted_of(name, expect, manifests), [finding["code"] for finding in result.findings]
    if wanted == "unknown":
        group, is_right = "in doubt", result.verdict == "unknown"
    elif wanted == "healthy" or (name not in OTHERWISE and expect["verdict"] in (["healthy"], ["progressing"])):
        group, is_right = "healthy", result.verdict == "healthy"
    elif wanted:
        group, is_right = "breaking", wanted in codes
    else:
        group, is_right = "beyond", not codes
    leaks = [f"{it} got out" for it in expect.get("secrets", []) if it in result.text + result.recording]
    faults = result.faults + leaks
    refuses = kubectl_refuses(destination.get("namespace", "default"), manifests)
    return Row(name, group, is_right and not faults, refuses, "\n".join([*faults, result.text]))


def check(binary: str, names: list[str], flags: list[str]) -> list[str]:
    set_up = [name for name in all_names() if (STATE / f"{name}.set-up").exists() and (not names or name in names)]
    applications = json.loads(must("get", "applications", "-A", "-o", "json"))["items"]
    applications = {it["metadata"]["name"]: it for it in applications if it["metadata"]["name"] in set_up}
    rows = [row for row in each(lambda it: judge(binary, it, flags), applications.values()) if row]
    print(f"scenarios: {len(set_up)} are set up, and {len(rows)} of them sync plain manifests to the hub.")
    for group, right in [
        ("breaking", "foretells"),
        ("healthy", "passes"),
        ("in doubt", "says so for"),
        ("beyond", "has no finding for"),
    ]:
        part = [row for row in rows if row.group == group]
        count, refused = sum(row.is_right for row in part), sum(row.kubectl_refuses for row in part)
        print(f"scenarios, {group}: {len(part)}. The preflight {right} {count}. kubectl's dry run refuses {refused}.")
    return [f"{row.name} ({row.group})\n{row.text}" for row in rows if not row.is_right]
