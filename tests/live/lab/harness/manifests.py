"""The objects that timelines and benchmarks are made of."""

from harness.cluster import Json

GOOD, NEWER, MISSING = "registry.lab/app:1", "registry.lab/app:2", "registry.lab/app:9"
DENIAL = 'no approved execution matches this pod; ask the "cell" owners to approve it, then promote the release again'
FOR_EVER = 3600


def resource(api_version: str, kind: str, name: str, namespace: str | None = None, **fields: object) -> Json:
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def application(name: str, repository: str, path: str, destination: Json, automated: bool = True) -> Json:
    spec = {
        "project": "default",
        "source": {"repoURL": repository, "targetRevision": "main", "path": path},
        "destination": destination,
        "syncPolicy": {"automated": {"enabled": automated, "prune": True}, "retry": {"limit": 0}},
    }
    return resource("argoproj.io/v1alpha1", "Application", name, "argocd", spec=spec)


def deployment(image: str = GOOD, settle: int = 0, approved: bool = True, replicas: int = 1) -> Json:
    """For `settle` seconds after its pod is ready it is still progressing, with nothing wrong."""
    template = {
        "metadata": {"labels": {"app": "api", "approved": "yes" if approved else "no"}},
        "spec": {"terminationGracePeriodSeconds": 1, "containers": [{"name": "main", "image": image}]},
    }
    spec = {
        "replicas": replicas,
        "minReadySeconds": settle,
        "progressDeadlineSeconds": 86400,
        "selector": {"matchLabels": {"app": "api"}},
        "template": template,
    }
    return resource("apps/v1", "Deployment", "api", spec=spec)


def failing_hook() -> Json:
    container = {"name": "main", "image": GOOD, "command": ["sh", "-c", "sleep 5; exit 7"]}
    spec = {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    job = resource("batch/v1", "Job", "smoke-test", spec=spec)
    job["metadata"]["annotations"] = {"argocd.argoproj.io/hook": "PostSync"}
    return job


def pod_quota(namespace: str, pods: int) -> Json:
    return resource("v1", "ResourceQuota", "pods", namespace, spec={"hard": {"pods": str(pods)}})


def approval_policy(namespace: str) -> list[Json]:
    """Denies pods that are not approved, in that namespace alone."""
    group = "admissionregistration.k8s.io/v1"
    scope = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    policy = {
        "matchConstraints": {**scope, "resourceRules": [pods]},
        "validations": [{"expression": "object.metadata.labels.approved == 'yes'", "message": DENIAL}],
    }
    binding = {"policyName": namespace, "validationActions": ["Deny"], "matchResources": scope}
    return [
        resource(group, "ValidatingAdmissionPolicy", namespace, spec=policy),
        resource(group, "ValidatingAdmissionPolicyBinding", namespace, spec=binding),
    ]
