"""Objects of the size and shape that a production cluster holds."""

import hashlib
from datetime import UTC, datetime
from typing import Literal

from harness.cluster import Json
from harness.manifests import GOOD, MISSING, NEWER, resource

# What becomes of a Deployment's pods. A `starting` pod runs, and has a day left to pass its startup probe. A `stuck`
# pod has a volume that does not mount, which only its events tell.
Condition = Literal["well", "broken", "starting", "stuck"]
CONDITION = "lab/condition"
DAY = 86400
MOUNT_ERROR = 'MountVolume.SetUp failed for volume "data" : mount failed: exit status 32'
NOW = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
PULL_ERROR = (
    f'failed to pull and unpack image "{MISSING}": failed to resolve reference "{MISSING}": {MISSING}: not found'
)
NOISE = [
    ("Normal", "Pulled", f'Container image "{GOOD}" already present on machine'),
    ("Normal", "Started", "Started container main"),
    ("Normal", "Killing", "Stopping container main"),
    ("Warning", "Unhealthy", 'Readiness probe failed: Get "http://10.245.0.9:8080/ready": connect: connection refused'),
    ("Warning", "BackOff", "Back-off restarting failed container main"),
]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def node(name: str) -> Json:
    room = {"cpu": "96", "memory": "384Gi", "pods": "250"}
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "lastHeartbeatTime": NOW}
    spec = {"taints": [{"key": "lab/fake", "effect": "NoSchedule"}]}
    item = resource(
        "v1", "Node", name, spec=spec, status={"capacity": room, "allocatable": room, "conditions": [ready]}
    )
    item["metadata"]["labels"] = {"lab/fake": "true"}
    return item


def node_freeze() -> list[Json]:
    """Fake nodes send no heartbeat. A node controller that cannot record this leaves them and their pods alone."""
    group, name = "admissionregistration.k8s.io/v1", "fake-nodes-stay-ready"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes/status"]}
    policy = {
        "matchConstraints": {"objectSelector": {"matchLabels": {"lab/fake": "true"}}, "resourceRules": [rule]},
        "validations": [{"expression": "object.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"}],
    }
    return [
        resource(group, "ValidatingAdmissionPolicy", name, spec=policy),
        resource(
            group, "ValidatingAdmissionPolicyBinding", name, spec={"policyName": name, "validationActions": ["Deny"]}
        ),
    ]


def _container(name: str, image: str, port: int, settings: int) -> Json:
    return {
        "name": name,
        "image": image,
        "ports": [{"name": name, "containerPort": port}],
        "env": [
            {"name": f"UPSTREAM_{i}_URL", "value": f"https://upstream-{i}.example.com/v1"} for i in range(settings)
        ],
        "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": port}},
        "livenessProbe": {"httpGet": {"path": "/live", "port": port}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }


def _template(app: str, node_name: str, image: str) -> Json:
    labels = {"app": app, "app.kubernetes.io/name": app, "app.kubernetes.io/version": "1.42.0", "team": "platform"}
    annotations = {"checksum/config": digest(app), "prometheus.io/scrape": "true", "prometheus.io/port": "9090"}
    spec = {
        "nodeName": node_name,
        "terminationGracePeriodSeconds": 0,  # No kubelet will confirm a deletion.
        "containers": [_container("main", image, 8080, settings=20), _container("proxy", GOOD, 9090, settings=5)],
    }
    return {"metadata": {"labels": labels, "annotations": annotations}, "spec": spec}


def deployment(name: str, replicas: int, node_name: str, condition: Condition) -> Json:
    template = _template(name, node_name, {"well": GOOD, "broken": MISSING}.get(condition, NEWER))
    template["metadata"]["annotations"][CONDITION] = condition
    if condition == "starting":
        probe = {"httpGet": {"path": "/live", "port": 8080}, "initialDelaySeconds": DAY}
        template["spec"]["containers"][0]["startupProbe"] = probe
    spec = {
        "replicas": replicas,
        "progressDeadlineSeconds": DAY,
        "selector": {"matchLabels": {"app": name}},
        "template": template,
    }
    return resource("apps/v1", "Deployment", name, spec=spec)


def unrelated_pod(name: str, namespace: str, node_name: str) -> Json:
    template = _template("unrelated", node_name, GOOD)
    template["metadata"] |= {"name": name, "namespace": namespace}
    return resource("v1", "Pod", name) | template


def service_monitor() -> Json:
    spec = {"selector": {"matchLabels": {"team": "platform"}}, "endpoints": [{"port": "proxy", "interval": "30s"}]}
    return resource("monitoring.coreos.com/v1", "ServiceMonitor", "services", spec=spec)


def service_monitor_definition() -> Json:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "monitoring.coreos.com",
        "scope": "Namespaced",
        "names": {"kind": "ServiceMonitor", "plural": "servicemonitors"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    return resource(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "servicemonitors.monitoring.coreos.com", spec=spec
    )


def _condition_of(pod: Json) -> str:
    return str(pod["metadata"]["annotations"].get(CONDITION, "well"))


def _container_status(pod: Json, container: Json) -> Json:
    condition = _condition_of(pod)
    is_ready = condition == "well" or (container["name"] != "main" and condition != "stuck")
    status = {key: container[key] for key in ("name", "image")}
    status |= {"ready": is_ready, "started": is_ready, "restartCount": 0, "imageID": ""}
    if condition == "stuck":
        return status | {"state": {"waiting": {"reason": "ContainerCreating"}}}
    if container["image"] == MISSING:
        message = f'Back-off pulling image "{MISSING}": ErrImagePull: {PULL_ERROR}'
        return status | {"state": {"waiting": {"reason": "ImagePullBackOff", "message": message}}}
    return status | {
        "imageID": f"registry.lab/app@sha256:{digest(container['image'])}",
        "containerID": f"containerd://{digest(pod['metadata']['uid'] + container['name'])}",
        "state": {"running": {"startedAt": NOW}},
    }


def pod_status(pod: Json) -> Json:
    """What a kubelet would report."""
    condition = _condition_of(pod)
    met = {"status": "True", "lastTransitionTime": NOW}
    unready = {"status": "False", "reason": "ContainersNotReady", "message": "containers with unready status: [main]"}
    conditions = [met | {"type": kind} for kind in ("PodScheduled", "Initialized")]
    conditions += [met | {"type": "PodReadyToStartContainers", "status": str(condition != "stuck")}]
    conditions += [met | {"type": it} | ({} if condition == "well" else unready) for it in ("ContainersReady", "Ready")]
    return {
        "phase": "Pending" if condition in ("broken", "stuck") else "Running",
        "startTime": NOW,
        "podIP": "10.{}.{}.{}".format(*bytes.fromhex(pod["metadata"]["uid"][:6])),
        "conditions": conditions,
        "containerStatuses": [_container_status(pod, container) for container in pod["spec"]["containers"]],
    }


def _event(name: str, pod: Json, severity: str, reason: str, message: str) -> Json:
    subject = {"apiVersion": "v1", "kind": "Pod", "fieldPath": "spec.containers{main}"}
    subject |= {key: pod[key] for key in ("name", "namespace", "uid")}
    details = {"type": severity, "reason": reason, "message": message, "source": {"component": "kubelet"}}
    times = {"count": 1, "firstTimestamp": NOW, "lastTimestamp": NOW}
    return resource("v1", "Event", f"{pod['name']}.{name}", pod["namespace"], involvedObject=subject) | details | times


def pod_events(pod: Json) -> list[Json]:
    """What a kubelet would tell of a pod that is not ready."""
    told = {
        "well": [],
        "broken": [("Warning", "Failed", f'Failed to pull image "{MISSING}": {PULL_ERROR}')],
        "starting": NOISE[:2],
        "stuck": [("Warning", "FailedMount", MOUNT_ERROR)],
    }
    return [_event(f"{i:016x}", pod["metadata"], *it) for i, it in enumerate(told[_condition_of(pod)])]


def unrelated_event(index: int, namespace: str) -> Json:
    """About a pod that is long gone. Two in five are warnings, so filtering by type does not get rid of them."""
    name = f"batch-{index // len(NOISE)}"
    pod = {"name": name, "namespace": namespace, "uid": digest(name)[:36]}
    return _event(f"{index:016x}", pod, *NOISE[index % len(NOISE)])
