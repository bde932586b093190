"""Small manifests, from which the cases are put together."""

from typing import Any

Json = dict[str, Any]
# Stands for the case's namespace, wherever it occurs in a manifest.
HERE = "@namespace"
HOOK = "argocd.argoproj.io/hook"


def item(api_version: str, kind: str, name: str, meta: Json | None = None, **fields: Any) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(meta or {})}, **fields}


def annotated(manifest: Json, key: str, value: str) -> Json:
    annotations = manifest["metadata"].get("annotations", {}) | {key: value}
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}


def template(name: str, tag: int = 1, labels: Json | None = None, main: Json | None = None, **pod: Any) -> Json:
    container = {"name": "main", "image": f"registry.lab/app:{tag}", **(main or {})}
    spec = {"terminationGracePeriodSeconds": 0, "containers": [container], **pod}
    return {"metadata": {"labels": {"app": name, **(labels or {})}}, "spec": spec}


def workload(kind: str, name: str, spec: Json | None = None, **pod: Any) -> Json:
    fields = {"selector": {"matchLabels": {"app": name}}, "template": template(name, **pod), **(spec or {})}
    return item("argoproj.io/v1alpha1" if kind == "Rollout" else "apps/v1", kind, name, spec=fields)


def deployment(name: str = "api", spec: Json | None = None, **pod: Any) -> Json:
    return workload("Deployment", name, spec, **pod)


def statefulset(replicas: int, size: str, **pod: Any) -> Json:
    claims = [{"metadata": {"name": "data"}, "spec": claim("", size)["spec"]}]
    return workload("StatefulSet", "db", {"replicas": replicas, "volumeClaimTemplates": claims}, **pod)


def job(main: Json | None = None, **pod: Any) -> Json:
    pods = template("migrate", main={"command": ["true"], **(main or {})}, restartPolicy="Never", **pod)
    return item("batch/v1", "Job", "migrate", spec={"template": pods})


def cronjob(name: str = "report") -> Json:
    return item("batch/v1", "CronJob", name, spec={"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job()["spec"]}})


def configmap(name: str = "settings", **data: str) -> Json:
    return item("v1", "ConfigMap", name, data=data)


def claim(name: str, size: str = "1Gi") -> Json:
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return item("v1", "PersistentVolumeClaim", name, spec=spec)


def quota(hard: Json, **spec: Any) -> Json:
    return item("v1", "ResourceQuota", "budget", spec={"hard": hard, **spec})


def limit_range(**limits: Json) -> Json:
    return item("v1", "LimitRange", "limits", spec={"limits": [{"type": "Container", **limits}]})


def namespace(**security: str) -> Json:
    labels = {f"pod-security.kubernetes.io/{mode}": level for mode, level in security.items()}
    return item("v1", "Namespace", HERE, {"labels": labels})


def crd(group: str, kind: str, version: str = "v1") -> Json:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}, "schema": schema}
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    spec = {"group": group, "scope": "Namespaced", "names": names, "versions": [served]}
    return item("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{names['plural']}.{group}", spec=spec)


def _rules(resource: str) -> list[Json]:
    return [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": [resource]}]


ONLY_HERE = {"matchLabels": {"kubernetes.io/metadata.name": HERE}}


def policy(expression: str, message: str, resource: str = "pods") -> list[Json]:
    """`message` is an expression too."""
    constraints = {"namespaceSelector": ONLY_HERE, "resourceRules": _rules(resource)}
    spec = {"matchConstraints": constraints, "validations": [{"expression": expression, "messageExpression": message}]}
    binding = {"policyName": HERE, "validationActions": ["Deny"]}
    return [
        item("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", HERE, spec=spec),
        item("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", HERE, spec=binding),
    ]


def webhook_without_service() -> Json:
    hook = {
        "name": "policy.example.com",
        "clientConfig": {"service": {"namespace": HERE, "name": "policy-engine"}},
        "namespaceSelector": ONLY_HERE,
        "rules": _rules("pods"),
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    return item("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", HERE, webhooks=[hook])


def env_from(name: str = "settings", **more: Any) -> Json:
    return {"envFrom": [{"configMapRef": {"name": name, **more}}]}


def env_key(key: str, source: str = "configMapKeyRef", name: str = "settings") -> Json:
    return {"env": [{"name": "SETTING", "valueFrom": {source: {"name": name, "key": key}}}]}


def memory(amount: str) -> Json:
    return {"resources": {"requests": {"memory": amount}}}


def mounts_claim(name: str) -> list[Json]:
    return [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
