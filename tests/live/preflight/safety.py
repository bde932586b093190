"""Shows that a preflight changes nothing: from the audit log, and under the role of docs/preflight-rbac.yaml."""

import json
import tempfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from ahead import as_list, placed
from cases import Case
from pieces import Json, configmap, deployment
from tools import KUBECONFIG, PROJECT, STATE, USER, each, eventually, must, preflight, run

ROLE = str(PROJECT / "docs" / "preflight-rbac.yaml")
ACCOUNT = "system:serviceaccount:rollout-why:preflight"
# The role has no rights for these, which a site adds as it needs them.
BEYOND_ROLE = ("Rollout", "CustomResourceDefinition")
LOGS = STATE / "log"


def audit_mark() -> set[str]:
    """The requests of earlier runs."""
    return {entry["auditID"] for entry in _our_requests()}


def _our_requests() -> list[Json]:
    entries = []
    for path in LOGS.glob("*-audit*.jsonl"):  # With those that were rotated.
        with path.open("rb") as log:
            entries += [
                json.loads(line)
                for line in log
                if b"preflight" in line and line.startswith(b'{"kind"') and line.endswith(b"\n")
            ]
    ours = [it for it in entries if it.get("impersonatedUser", it["user"])["username"] in (USER, ACCOUNT)]
    return [it for it in ours if it["stage"] == "ResponseComplete"]


def audit(mark: set[str]) -> list[str]:
    requests = [it for it in _our_requests() if it["auditID"] not in mark]
    writes = [it for it in requests if it["verb"] not in ("get", "list", "watch")]
    real = [it for it in writes if parse_qs(urlsplit(it["requestURI"]).query).get("dryRun") != ["All"]]
    secrets = [it for it in requests if it.get("objectRef", {}).get("resource") == "secrets"]
    print(f"audit log: {len(writes)} writes, {len(real)} without dryRun, {len(secrets)} requests for a Secret.")
    faults = [f"audit log: {it['verb']} {it['requestURI']}" for it in real + secrets]
    return faults if writes else ["audit log: it holds no write of ours, so it proves nothing"]


class Account:
    """The shipped account, for the length of a `with` block."""

    def __enter__(self) -> "Account":
        must("apply", "-f", ROLE)
        config = json.loads(must("config", "view", "--raw", "--flatten", "--minify", "-o", "json"))
        config["users"][0]["user"] = {"token": must("-n", "rollout-why", "create", "token", "preflight").strip()}
        self._folder = tempfile.TemporaryDirectory()
        path = Path(self._folder.name, KUBECONFIG.name)
        path.write_text(json.dumps(config))
        self._flags = ["--kubeconfig", str(path)]
        return self

    def __exit__(self, *_: object) -> None:
        must("delete", "-f", ROLE, "--wait=false")
        self._folder.cleanup()

    def preflights(self, binary: str, cases: list[Case]) -> list[str]:
        def judge(case: Case) -> list[str]:
            result = preflight(binary, self._flags, as_list(placed(case.name, case.change)))
            faults = result.faults_against(case.expectation)
            return [f"{case.name}, under the role: {'; '.join(faults)}\n{result.text}"] if faults else []

        cases = [it for it in cases if not any(manifest["kind"] in BEYOND_ROLE for manifest in it.change)]
        # The policy of this case lets in every user whose name starts with system:, as this one does.
        cases = [it for it in cases if it.name != "denial-names-us"]
        faults = [fault for faults in each(judge, cases) for fault in faults]
        print(f"under the shipped role: right on {len(cases) - len(faults)} of {len(cases)} cases.")
        return faults

    def real_writes(self) -> list[str]:
        def is_refused(*args: str, given: str = "") -> bool:
            return "may send only dry runs" in run(["kubectl", *self._flags, "-n", "rollout-why", *args], given).stderr

        label = ["label", "--overwrite", "serviceaccount", "default", "written=yes"]
        checks = {
            "patch": eventually(lambda: is_refused(*label), 10),
            "create of a ConfigMap": is_refused("create", "-f", "-", given=json.dumps(configmap("real"))),
            "create of a pod": is_refused("run", "real", "--image=registry.lab/app:1"),
            "apply": is_refused("apply", "--server-side", "-f", "-", given=json.dumps(deployment("real"))),
        }
        print(f"under the shipped role: {sum(checks.values())} of {len(checks)} real writes are refused.")
        return [f"under the role, a real {what} was not refused" for what, holds in checks.items() if not holds]
