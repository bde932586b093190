"""The changes of the differential test. None says whether it is refused: the real deployer decides that."""

from dataclasses import dataclass, field

from cases import DENIED, HEALTHY, HIDDEN, MISSING, PRIORITY, UNKNOWN, blocked, hangs
from pieces import HERE, HOOK, Json, annotated, claim, configmap, crd, deployment, item, job, policy, statefulset

KUBECTL, SERVER_SIDE, HELM3, HELM4 = "kubectl", "server-side", "helm3", "helm4"
ARGOCD, ARGOCD_SERVER_SIDE = "argocd", "argocd-ssa"
HELM = (HELM3, HELM4)
ALL = (KUBECTL, SERVER_SIDE, *HELM, ARGOCD, ARGOCD_SERVER_SIDE)


@dataclass(frozen=True)
class Change:
    name: str
    before: list[Json]
    after: list[Json]
    deployers: tuple[str, ...] = ALL
    # What applies `before`, if it is not the deployer that applies `after`.
    first_deployer: str | None = None
    # What the deployer tries after `before`, and fails on.
    failed: list[Json] | None = None
    # What somebody else then does with kubectl: objects to apply, and a command.
    beside: list[Json] = field(default_factory=list)
    command: str = ""
    # For both the deployer and the preflight.
    flags: tuple[str, ...] = ()
    sync_options: tuple[str, ...] = ()
    # Whether the apply passes, and Deployment/api then cannot create its pods.
    may_hang: bool = False
    # The deployers for which a preflight that is told the deployer may still have no answer.
    open_for: tuple[str, ...] = ()
    # The deployers whose preflight is recorded, each with its expect.json.
    recorded: dict[str, Json] = field(default_factory=dict)


def api(spec: Json | None = None, main: Json | None = None) -> Json:
    """It has no pods, since only the apply is compared."""
    return deployment(spec={"replicas": 0, **(spec or {})}, main=main)


def service(labels: Json | None = None, ports: list[Json] | None = None, **spec: object) -> Json:
    fields = {"selector": {"app": "api"}, "ports": ports or [{"name": "http", "port": 80}], **spec}
    return item("v1", "Service", "api", {"labels": labels} if labels else None, spec=fields)


def budget(**spec: int) -> Json:
    return item("policy/v1", "PodDisruptionBudget", "api", spec={"selector": {"matchLabels": {"app": "api"}}, **spec})


def with_spec(manifest: Json, **fields: object) -> Json:
    """A field that is given as None is taken out."""
    return manifest | {"spec": {key: it for key, it in (manifest["spec"] | fields).items() if it is not None}}


def gadget(**spec: object) -> Json:
    return item("differential.example.com/v1", "Gadget", "one", spec=spec)


def gadgets() -> Json:
    definition = crd("differential.example.com", "Gadget")
    rule = {"rule": "has(self.size) != has(self.sizes)", "message": "set either size or sizes"}
    properties = {"size": {"type": "integer"}, "sizes": {"type": "array", "items": {"type": "integer"}}}
    spec = {"type": "object", "properties": properties, "x-kubernetes-validations": [rule]}
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {"type": "object", "properties": {"spec": spec}}
    return definition


def binding(role: str) -> Json:
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role}
    subjects = [{"kind": "ServiceAccount", "name": "default", "namespace": HERE}]
    return item("rbac.authorization.k8s.io/v1", "RoleBinding", "reader", roleRef=reference, subjects=subjects)


def hook(policy: str, command: str = "true", tag: int = 1, event: str = "pre-upgrade") -> Json:
    """Argo CD takes Helm's annotations too."""
    manifest = annotated(with_spec(job({"command": [command]}, tag=tag), backoffLimit=0), "helm.sh/hook", event)
    return annotated(manifest, "helm.sh/hook-delete-policy", policy) if policy else manifest


def nameless(manifest: Json) -> Json:
    others = {key: value for key, value in manifest["metadata"].items() if key != "name"}
    return manifest | {"metadata": others | {"generateName": "migrate-"}}


def options(manifest: Json, text: str) -> Json:
    return annotated(manifest, "argocd.argoproj.io/sync-options", text)


def variables(*names: str) -> Json:
    return {"env": [{"name": name, "value": HIDDEN} for name in names]}


def probe(**handler: Json) -> Json:
    return {"readinessProbe": handler}


def refused(resource: str, *mentions: str) -> Json:
    return blocked("sync-failed", resource) | {"mentions": list(mentions)}


SETTINGS = configmap(mode="fast")
FROZEN = configmap(mode="fast", token=HIDDEN) | {"immutable": True}
LARGE = configmap(text="x" * 270_000)
IDLE_JOB, OTHER_IDLE_JOB = (with_spec(job(tag=tag), suspend=True) for tag in (1, 2))
DATABASE = statefulset(0, "1Gi")
BALANCER = service(type="LoadBalancer", loadBalancerSourceRanges=["10.0.0.0/8"])
DNS = [{"name": name.lower(), "port": 53, "protocol": name} for name in ("TCP", "UDP")]
NEEDS_TEAM = policy("object.metadata.?labels.team.hasValue()", "'name a team'", "services")
NEEDS_LIMIT = policy("has(object.spec.template.spec.containers[0].resources.limits)", "'set limits'", "deployments")
NEEDS_REGION = policy(
    "object.spec.template.spec.containers[0].env.exists(it, it.name == 'REGION')", "'set REGION'", "deployments"
)
LIMITED = {"resources": {"limits": {"memory": "64Mi"}}}
NEW_IMAGE = {"image": "registry.lab/app:2"}
MOUNT = {"volumeMounts": [{"name": "files", "mountPath": "/files"}]}
SET_IMAGE = "set image deployment/api main=registry.lab/app:3"


def mounting(**source: Json) -> Json:
    return deployment(spec={"replicas": 0}, main=MOUNT, volumes=[{"name": "files", **source}])


ADDITIONS = [
    Change("new-objects", [SETTINGS], [SETTINGS, api(), service(), budget(minAvailable=1), gadget(size=1)]),
    Change("new-invalid", [SETTINGS], [SETTINGS, service(ports=[{"port": 70_000}])]),
    Change("new-denied", [SETTINGS], [SETTINGS, service()], beside=NEEDS_TEAM),
    Change("new-nameless", [SETTINGS], [SETTINGS, nameless(IDLE_JOB)]),
    Change(
        "new-large",
        [api()],
        [api(), LARGE],
        recorded={KUBECTL: refused("ConfigMap/settings", "too large", "262144"), SERVER_SIDE: HEALTHY},
    ),
    Change(
        "unknown-field",
        [api(main=variables("A"))],
        [api({"replicaz": 2}, variables("B"))],
        recorded={KUBECTL: refused("Deployment/api", "replicaz"), HELM3: HEALTHY | {"anywhere": ["replicaz"]}},
    ),
    Change(
        "unknown-custom-field",
        [gadget(size=1)],
        [gadget(size=1, colour=2)],
        open_for=(ARGOCD,),
        recorded={ARGOCD: hangs("drift", "Gadget/one")},
    ),
    Change("variable-repeated", [api(main=variables("A"))], [api(main=variables("A", "B", "B"))]),
    Change("second-protocol", [service(ports=DNS[:1])], [service(ports=DNS)]),
    Change(
        "exists-already",
        [api()],
        [api(), SETTINGS],
        beside=[SETTINGS],
        recorded={HELM4: refused("ConfigMap/settings", "without the marks of release shop")},
    ),
    Change(
        "adopted",
        [api()],
        [api(), SETTINGS],
        HELM,
        beside=[SETTINGS],
        flags=("--take-ownership",),
        recorded={HELM4: HEALTHY},
    ),
    Change("large-by-escapes", [SETTINGS], [configmap(page="<>" * 25_000)], (KUBECTL, ARGOCD)),
    Change("nearly-large", [SETTINGS], [configmap(page="x" * 260_000)], (KUBECTL, ARGOCD)),
    Change("first-install", [], [SETTINGS, api(), hook("", event="pre-install")]),
    Change("install-over-kubectl", [SETTINGS], [SETTINGS], HELM, first_deployer=KUBECTL),
]

EDITS = [
    Change(
        "unchanged",
        [api(), service(ports=DNS), FROZEN, IDLE_JOB, DATABASE],
        [api(), service(ports=DNS), FROZEN, IDLE_JOB, DATABASE],
    ),
    Change(
        "unchanged-denied",
        [service()],
        [service(), SETTINGS],
        beside=NEEDS_TEAM,
        open_for=(HELM3,),
        recorded={KUBECTL: HEALTHY, HELM3: UNKNOWN},
    ),
    Change("new-image", [api(main=variables("A", "B"))], [api(main=variables("B", "C", "A") | NEW_IMAGE)]),
    Change("wrong-type", [api(main=variables("A"))], [api({"minReadySeconds": "ten"}, variables("A"))]),
    Change("job-edited", [IDLE_JOB], [OTHER_IDLE_JOB]),
    Change("other-priority", [PRIORITY], [PRIORITY | {"value": 20}]),
    Change("other-description", [PRIORITY], [PRIORITY | {"description": "for the shop"}]),
    Change("to-recreate", [api()], [api({"strategy": {"type": "Recreate"}})]),
    Change("other-probe", [api(main=probe(httpGet={"port": 80}))], [api(main=probe(tcpSocket={"port": 80}))]),
    Change("other-volume", [mounting(emptyDir={})], [mounting(hostPath={"path": "/files"})]),
    Change("other-role", [binding("one")], [binding("other")]),
    Change(
        "image-set-by-hand",
        [api()],
        [api(main=NEW_IMAGE)],
        command=SET_IMAGE,
        recorded={HELM4: refused("Deployment/api", "kubectl-set"), HELM3: HEALTHY, SERVER_SIDE: UNKNOWN},
    ),
    Change(
        "conflict-forced",
        [api()],
        [api(main=NEW_IMAGE)],
        (SERVER_SIDE, HELM4),
        command=SET_IMAGE,
        flags=("--force-conflicts",),
        recorded={HELM4: HEALTHY},
    ),
    Change("helm4-after-helm3", [api()], [api(main=NEW_IMAGE)], (HELM4,), first_deployer=HELM3, command=SET_IMAGE),
    Change("to-server-side", [api()], [api(main=NEW_IMAGE)], (SERVER_SIDE, ARGOCD_SERVER_SIDE), first_deployer=KUBECTL),
]

REMOVALS = [
    Change("object-removed", [api(), SETTINGS], [api()]),
    Change(
        "budget-swapped",
        [budget(minAvailable=1)],
        [budget(maxUnavailable=1)],
        recorded={KUBECTL: HEALTHY, ARGOCD_SERVER_SIDE: HEALTHY},
    ),
    Change("port-renumbered", [service(ports=[{"port": 80}])], [service(ports=[{"port": 81}])]),
    Change("volume-dropped", [mounting(emptyDir={})], [api(main=MOUNT)]),
    Change("custom-swapped", [gadget(size=1)], [gadget(sizes=[1, 2])]),
    Change("balancer-dropped", [BALANCER], [service()]),
    Change(
        "templates-dropped",
        [DATABASE],
        [with_spec(DATABASE, volumeClaimTemplates=None)],
        recorded={KUBECTL: refused("StatefulSet/db", "updates to statefulset spec")},
    ),
    Change("class-dropped", [with_spec(claim("data"), storageClassName="fast")], [claim("data")]),
    Change("frozen-key-dropped", [FROZEN], [SETTINGS | {"immutable": True}]),
    Change(
        "label-dropped",
        [service({"team": "shop", "tier": "web"})],
        [service({"tier": "web"})],
        beside=NEEDS_TEAM,
        recorded={HELM3: blocked(DENIED, "Service/api")},
    ),
    Change(
        "others-label-stays",
        [service({"a": "1"})],
        [service({"a": "2"})],
        beside=NEEDS_TEAM,
        command="label service/api team=shop",
    ),
    Change("limit-dropped", [api(main=LIMITED)], [api()], beside=NEEDS_LIMIT),
    Change("variable-dropped", [api(main=variables("A", "REGION"))], [api(main=variables("A"))], beside=NEEDS_REGION),
    Change(
        "others-variable-stays",
        [api(main=variables("A"))],
        [api(main=variables("B"))],
        beside=NEEDS_REGION,
        command="set env deployment/api REGION=north",
    ),
    Change(
        "zero-dropped",
        [deployment(spec={"replicas": 0}, serviceAccountName="runner")],
        [deployment(serviceAccountName="runner")],
        may_hang=True,
        recorded={KUBECTL: hangs(MISSING)},
    ),
    Change(
        "handed-over",
        [budget(minAvailable=1)],
        [budget(maxUnavailable=1)],
        (SERVER_SIDE, ARGOCD_SERVER_SIDE),
        first_deployer=KUBECTL,
        open_for=(SERVER_SIDE, ARGOCD_SERVER_SIDE),
    ),
]

HOOKED = (*HELM, ARGOCD)
FAILED_HOOK = [SETTINGS, hook("hook-succeeded", "false")]
HOOKS = [
    Change(
        "hook-mended",
        [SETTINGS],
        [SETTINGS, hook("")],
        HOOKED,
        failed=[SETTINGS, hook("", "false")],
        recorded={HELM3: HEALTHY},
    ),
    Change(
        "leftover-mended",
        [SETTINGS],
        [SETTINGS, hook("hook-succeeded")],
        HOOKED,
        failed=FAILED_HOOK,
        recorded={HELM3: refused("Job/migrate", "earlier run", "before-hook-creation")},
    ),
    Change(
        "leftover-unchanged",
        [SETTINGS],
        FAILED_HOOK,
        HOOKED,
        failed=FAILED_HOOK,
        recorded={HELM4: refused("Job/migrate", "not be run again")},
    ),
    Change(
        "install-hook-left",
        [SETTINGS, hook("hook-failed", event="pre-install")],
        [SETTINGS, hook("hook-failed", tag=2, event="pre-install")],
        recorded={HELM3: HEALTHY},
    ),
    Change("nameless-hook", [SETTINGS], [SETTINGS, nameless(hook(""))], HOOKED),
    Change("nameless-kept-hook", [SETTINGS], [SETTINGS, nameless(hook("hook-failed"))], HOOKED),
    Change(
        "argocd-hook-edited",
        [SETTINGS, annotated(job(), HOOK, "PreSync")],
        [SETTINGS, annotated(job(tag=2), HOOK, "PreSync")],
    ),
]

REPLACE = ("Replace=true",)
SYNC_OPTIONS = [
    Change(
        "job-replaced",
        [IDLE_JOB],
        [IDLE_JOB],
        (ARGOCD,),
        sync_options=REPLACE,
        recorded={ARGOCD: refused("Job/migrate", "selector")},
    ),
    Change(
        "others-replaced",
        [api(), BALANCER, gadget(size=1)],
        [api(main=NEW_IMAGE), service(), gadget(sizes=[1])],
        (ARGOCD,),
        sync_options=REPLACE,
    ),
    Change(
        "label-replaced",
        [service()],
        [service()],
        (ARGOCD,),
        beside=NEEDS_TEAM,
        command="label service/api team=shop",
        sync_options=REPLACE,
    ),
    Change("large-replaced", [SETTINGS], [options(LARGE, "Replace=true")], (ARGOCD,)),
    Change("large-server-side", [SETTINGS], [options(LARGE, "ServerSideApply=true")], (ARGOCD,)),
    Change("large-client-side", [SETTINGS], [options(LARGE, "ServerSideApply=false")], (ARGOCD_SERVER_SIDE,)),
    Change(
        "job-recreated",
        [IDLE_JOB],
        [options(OTHER_IDLE_JOB, "Replace=true,Force=true")],
        (ARGOCD,),
        recorded={ARGOCD: HEALTHY},
    ),
    Change("job-forced", [IDLE_JOB], [options(OTHER_IDLE_JOB, "Force=true")], (ARGOCD, ARGOCD_SERVER_SIDE)),
    Change(
        "settings-forced", [SETTINGS], [options(configmap(mode="slow"), "Force=true")], (ARGOCD, ARGOCD_SERVER_SIDE)
    ),
    Change("application-forced", [IDLE_JOB], [OTHER_IDLE_JOB], (ARGOCD,), sync_options=("Force=true",)),
    Change(
        "unchanged-not-replaced",
        [IDLE_JOB],
        [IDLE_JOB, SETTINGS],
        (ARGOCD,),
        sync_options=(*REPLACE, "ApplyOutOfSyncOnly=true"),
        open_for=(ARGOCD,),
    ),
    Change(
        "unvalidated", [api()], [api({"replicaz": 2})], (ARGOCD, ARGOCD_SERVER_SIDE), sync_options=("Validate=false",)
    ),
    Change(
        "shared",
        [api()],
        [api(), SETTINGS],
        (ARGOCD,),
        beside=[annotated(SETTINGS, "argocd.argoproj.io/tracking-id", f"other:/ConfigMap:{HERE}/settings")],
        sync_options=("FailOnSharedResource=true",),
    ),
]

CHANGES = ADDITIONS + EDITS + REMOVALS + HOOKS + SYNC_OPTIONS
