"""A ServiceAccount in each of the lab's clusters that has the roles of docs/rbac.yaml."""

import json
import subprocess
from pathlib import Path

from scenario import PROJECT, Json, lab_state

ACCOUNT = "rollout-why"
HOME = "default"
RBAC = "rbac.authorization.k8s.io"
ARGO_CD_KINDS = {"Application", "ApplicationSet", "AppProject"}


def _kubectl(context: str, *args: str, given: Json | None = None) -> str:
    command = ["kubectl", "--kubeconfig", str(lab_state() / "kubeconfig"), "--context", context, *args]
    return subprocess.check_output(command, input=json.dumps(given or {}), text=True)


def _documented_roles() -> list[Json]:
    file = str(PROJECT / "docs" / "rbac.yaml")
    lines = _kubectl("hub", "create", "--dry-run=client", "-f", file, "-o", 'jsonpath={@}{"\\n"}').splitlines()
    return [role for role in map(json.loads, lines) if not role["metadata"]["name"].endswith("-refresh")]


def _custom_role(context: str) -> Json:
    """What users add for their own operators."""
    definitions = json.loads(_kubectl(context, "get", "crd", "-o", "json"))["items"]
    rules = [
        {"apiGroups": [spec["group"]], "resources": [spec["names"]["plural"]], "verbs": ["get", "list", "watch"]}
        for spec in (definition["spec"] for definition in definitions)
        if spec["names"]["kind"] not in ARGO_CD_KINDS and not spec["group"].endswith(".toolkit.fluxcd.io")
    ]
    return {
        "apiVersion": f"{RBAC}/v1",
        "kind": "ClusterRole",
        "metadata": {"name": f"{ACCOUNT}-custom"},
        "rules": rules,
    }


def _binding(role: Json) -> Json:
    return {
        "apiVersion": f"{RBAC}/v1",
        "kind": f"{role['kind']}Binding",
        "metadata": role["metadata"],
        "roleRef": {"apiGroup": RBAC, "kind": role["kind"], "name": role["metadata"]["name"]},
        "subjects": [{"kind": "ServiceAccount", "namespace": HOME, "name": ACCOUNT}],
    }


def _token(context: str, roles: list[Json]) -> str:
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": HOME, "name": ACCOUNT}}
    roles = [*roles, _custom_role(context)]
    items = [account, *roles, *map(_binding, roles)]
    _kubectl(context, "apply", "-f", "-", given={"apiVersion": "v1", "kind": "List", "items": items})
    return _kubectl(context, "-n", HOME, "create", "token", ACCOUNT, "--duration", "24h").strip()


def grant() -> Path:
    """Returns a kubeconfig in which every context is that account."""
    roles = _documented_roles()
    tokens = {
        "hub": _token("hub", roles),
        "spoke": _token("spoke", [role for role in roles if role["kind"] == "ClusterRole"]),
    }
    config = json.loads(_kubectl("hub", "config", "view", "--raw", "--flatten", "-o", "json"))
    config["users"] = [{"name": context, "user": {"token": token}} for context, token in tokens.items()]
    for entry in config["contexts"]:
        entry["context"]["user"] = entry["name"]
    file = lab_state() / "least-privilege.kubeconfig"
    file.touch(0o600)
    file.write_text(json.dumps(config))
    return file
