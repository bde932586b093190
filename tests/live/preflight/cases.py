"""Changes that are preflighted before they are applied. The expectations are model-labelled."""

from dataclasses import dataclass, field

from pieces import (
    HERE,
    HOOK,
    Json,
    annotated,
    claim,
    configmap,
    crd,
    cronjob,
    deployment,
    env_from,
    env_key,
    item,
    job,
    limit_range,
    memory,
    mounts_claim,
    namespace,
    policy,
    quota,
    statefulset,
    template,
    webhook_without_service,
    workload,
)

# No output and no recording may hold this.
HIDDEN = "not-for-reports"
HEALTHY: Json = {"verdict": ["healthy"], "findings": 0}


@dataclass(frozen=True)
class Case:
    name: str
    # What is in the namespace already. Its workloads are rolled out before the preflight.
    before: list[Json]
    change: list[Json]
    # The keys of expect.json that say what is found.
    expect: Json = field(default_factory=lambda: HEALTHY)
    mentions: str = ""
    # Whether `kubectl apply` and the lab's controllers can show that the expectation is right.
    is_provable: bool = True
    has_namespace: bool = True

    @property
    def verdict(self) -> str:
        return str(self.expect["verdict"][0])

    @property
    def expectation(self) -> Json:
        """The whole expect.json."""
        return self.expect | ({"mentions": [self.mentions]} if self.mentions else {}) | {"secrets": [HIDDEN]}


def blocked(code: str, resource: str = "Deployment/api") -> Json:
    return {"verdict": ["blocked"], "findings": 1, "code": code, "resource": resource}


def hangs(code: str, resource: str = "Deployment/api") -> Json:
    return blocked(code, resource) | {"verdict": ["retrying"]}


UNKNOWN: Json = {"verdict": ["unknown"], "findings": 0}
DENIED, MISSING, FULL = "admission-denied", "missing-reference", "quota-exceeded"
APPROVED = {"approved": "yes"}
APPROVAL = policy("object.metadata.?labels.approved.hasValue()", "'no approval'")
ACCOUNT = item("v1", "ServiceAccount", "runner")
PRIORITY = item("scheduling.k8s.io/v1", "PriorityClass", HERE, value=10)
LOGIN = item("v1", "Secret", "login", stringData={"password": HIDDEN})
PRIVILEGED = {"securityContext": {"privileged": True}}
ROLLOUTS = crd("argoproj.io", "Rollout", "v1alpha1")
WIDGET = item(f"{HERE}.example.com/v1", "Widget", "one")
GENERATED = job() | {"metadata": {"generateName": "migrate-"}}
TWO = {"replicas": 2}
ONE_AT_A_TIME = TWO | {"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}
AUTOSCALER = item(
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    "api",
    spec={
        "minReplicas": 3,
        "maxReplicas": 5,
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"},
    },
)
ONE_GPU = {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu.example.com"}}]}}
DEVICE = item("resource.k8s.io/v1", "ResourceClaimTemplate", "one-gpu", spec={"spec": ONE_GPU})
USES_DEVICE = deployment(resourceClaims=[{"name": "gpu", "resourceClaimTemplateName": "one-gpu"}])
LACKS_NOTHING = deployment(
    main=env_from("overrides", optional=True) | {"volumeMounts": [{"name": "ca", "mountPath": "/ca"}]},
    volumes=[{"name": "ca", "configMap": {"name": "kube-root-ca.crt"}}, {"name": "spare", "configMap": {"name": "no"}}],
)

ADMISSION = [
    Case("pod-denied", APPROVAL, [deployment()], blocked(DENIED), "no approval"),
    Case("approval-removed", [*APPROVAL, deployment(labels=APPROVED)], [deployment()], blocked(DENIED)),
    Case("approval-kept", [*APPROVAL, deployment(labels=APPROVED)], [deployment(labels=APPROVED, tag=2)]),
    Case("scaled-to-zero", APPROVAL, [deployment(spec={"replicas": 0})], mentions="the next one would fail"),
    Case("daemonset-denied", APPROVAL, [workload("DaemonSet", "agent")], blocked(DENIED, "DaemonSet/agent")),
    Case("cronjob-denied", APPROVAL, [cronjob()], blocked(DENIED, "CronJob/report"), is_provable=False),
    Case("generated-job-denied", APPROVAL, [GENERATED], blocked(DENIED, "Job/migrate-"), is_provable=False),
    Case(
        "rollout-denied",
        [ROLLOUTS, *APPROVAL],
        [workload("Rollout", "api")],
        blocked(DENIED, "Rollout/api"),
        is_provable=False,
    ),
    Case("helm-test-not-run", APPROVAL, [configmap(), annotated(job(), "helm.sh/hook", "test")], is_provable=False),
    Case(
        "bare-pods-denied",
        policy("object.metadata.?ownerReferences.hasValue()", "'no bare pods'"),
        [deployment(), workload("StatefulSet", "db"), workload("DaemonSet", "agent"), job(), cronjob()],
    ),
    Case(
        "denial-names-us",
        policy("request.userInfo.username.startsWith('system:')", "request.userInfo.username + ' is no controller'"),
        [deployment()],
        UNKNOWN,
        "names our own user",
    ),
    Case("pod-security", [namespace(enforce="baseline")], [deployment(main=PRIVILEGED)], blocked(DENIED)),
    Case("pod-security-warns", [namespace(warn="restricted")], [deployment()], mentions="would violate PodSecurity"),
    Case(
        "pod-security-lifted",
        [namespace(enforce="restricted")],
        [namespace(enforce="baseline"), deployment()],
        UNKNOWN,
        "also applies Namespace/",
    ),
    Case("webhook-down", [webhook_without_service()], [deployment()], UNKNOWN, "failed calling webhook"),
    Case("namespace-comes-along", [], [namespace(), deployment()], UNKNOWN, "not exist yet", has_namespace=False),
]

VALIDATION = [
    Case("image-invalid", [], [deployment(main={"image": "registry.lab/App:1"})], blocked("image-invalid")),
    Case("unknown-field", [], [deployment(spec={"replicaz": 2})], blocked("sync-failed"), "replicaz"),
    Case("kind-unknown", [], [WIDGET], blocked("sync-failed", "Widget/one")),
    Case("crd-comes-along", [], [crd(f"{HERE}.example.com", "Widget"), WIDGET], is_provable=False),
    Case("job-unchanged", [job()], [job()]),
    Case("job-changed", [job()], [job(tag=2)], blocked("sync-failed", "Job/migrate"), "immutable"),
    Case("hook-changed", [job()], [annotated(job(tag=2), HOOK, "PreSync")], is_provable=False),
    Case("to-recreate", [deployment()], [deployment(spec={"strategy": {"type": "Recreate"}}, tag=2)]),
    Case("env-repeated", [], [deployment(main={"env": [{"name": "A", "value": HIDDEN}, {"name": "A", "value": "b"}]})]),
    Case(
        "first-annotation",
        [workload("StatefulSet", "db")],
        [annotated(workload("StatefulSet", "db", tag=2), "example.com/team", "data")],
    ),
]

REFERENCES = [
    Case("configmap-missing", [], [deployment(main=env_from())], hangs(MISSING), "ConfigMap/settings"),
    Case("account-missing", [], [deployment(serviceAccountName="runner")], hangs(MISSING), "ServiceAccount/runner"),
    Case("claim-missing", [], [deployment(volumes=mounts_claim("uploads"))], hangs(MISSING), "uploads"),
    Case(
        "all-comes-along",
        [],
        [
            ACCOUNT,
            PRIORITY,
            LOGIN,
            configmap(mode="fast"),
            deployment(
                serviceAccountName="runner",
                priorityClassName=HERE,
                main=env_from() | env_key("password", "secretKeyRef", "login"),
            ),
        ],
    ),
    Case(
        "denied-with-new-account",
        APPROVAL,
        [ACCOUNT, deployment(serviceAccountName="runner")],
        blocked(DENIED),
    ),
    Case(
        "default-account-denied",
        policy("object.spec.serviceAccountName != 'default'", "'use a service account of your own'"),
        [ACCOUNT, deployment(serviceAccountName="runner")],
        UNKNOWN,
        "without its ServiceAccount",
    ),
    Case("device-template-missing", [], [USES_DEVICE], hangs(MISSING), "ResourceClaimTemplate/one-gpu"),
    Case("device-template-exists", [DEVICE], [USES_DEVICE], is_provable=False),
    Case("optional-and-unused", [], [LACKS_NOTHING]),
    Case("secret-key-missing", [], [LOGIN, deployment(main=env_key("pin", "secretKeyRef", "login"))], hangs(MISSING)),
    Case(
        "key-renamed",
        [configmap(mode="fast"), deployment(main=env_key("mode"))],
        [configmap(speed="fast"), deployment(main=env_key("mode"), tag=2)],
        hangs(MISSING),
        "key mode",
    ),
    Case(
        "hook-before-configmap",
        [],
        [configmap(), annotated(job(env_from()), "helm.sh/hook", "pre-install")],
        hangs(MISSING, "Job/migrate"),
        "only after waiting",
        is_provable=False,
    ),
    Case(
        "claims-come-along",
        [],
        [statefulset(1, "1Gi"), claim("uploads"), deployment(volumes=mounts_claim("data-db-0"))],
        is_provable=False,
    ),
    Case(
        "bare-pod",
        [],
        [item("v1", "Pod", "tool", spec=template("tool", main=env_from())["spec"])],
        hangs(MISSING, "Pod/tool"),
    ),
]

QUOTAS = [
    Case("replicas-over-quota", [quota({"pods": 2})], [deployment(spec={"replicas": 3})], hangs(FULL)),
    Case("autoscaler-over-quota", [quota({"pods": 2})], [deployment(), AUTOSCALER], hangs(FULL), is_provable=False),
    Case("two-over-quota", [quota({"pods": 3})], [deployment(spec=TWO), deployment("web", TWO)], hangs(FULL)),
    Case("surge-over-quota", [quota({"pods": 1}), deployment()], [deployment(tag=2)], hangs(FULL), "maxUnavailable"),
    Case("unchanged-in-full-quota", [quota({"pods": 1}), deployment()], [deployment(), configmap()]),
    Case("quota-raised-too", [quota({"pods": 1}), deployment()], [quota({"pods": 2}), deployment(tag=2)]),
    # kubectl removes the number that it has set, so one pod is wanted, and its surge fits.
    Case("replicas-left-out", [quota({"pods": 2}), deployment(spec=TWO)], [deployment(tag=2)]),
    Case("new-quota-is-full", [deployment()], [quota({"pods": 1}), deployment(tag=2)], hangs(FULL), "1 of 1 used"),
    Case("new-quota-has-room", [deployment(), job()], [quota({"pods": 2}), deployment(tag=2)]),
    Case("new-quota-demands", [], [quota({"requests.memory": "30Mi"}), deployment()], hangs(DENIED), is_provable=False),
    Case("new-quota-is-met", [], [quota({"requests.memory": "30Mi"}), deployment(main=memory("10Mi"))]),
    Case(
        "quota-gains-resource",
        [quota({"pods": 9}), claim("old")],
        [quota({"pods": 9, "requests.storage": "1Gi"}), claim("new")],
        hangs(FULL, "PersistentVolumeClaim/new"),
        is_provable=False,
    ),
    Case(
        "recreate-in-full-quota",
        [quota({"pods": 1}), deployment(spec={"strategy": {"type": "Recreate"}})],
        [deployment(spec={"strategy": {"type": "Recreate"}}, tag=2)],
    ),
    Case(
        "old-pod-goes-first",
        [quota({"pods": 2}), deployment(spec=ONE_AT_A_TIME)],
        [deployment(spec=ONE_AT_A_TIME, tag=2)],
        mentions="slower",
    ),
    Case(
        "statefulset-in-full-quota",
        [quota({"pods": 1}), workload("StatefulSet", "db")],
        [workload("StatefulSet", "db", tag=2)],
    ),
    Case(
        "pods-grow-over-quota",
        [quota({"requests.memory": "30Mi"}), deployment(spec=ONE_AT_A_TIME, main=memory("10Mi"))],
        [deployment(spec=ONE_AT_A_TIME, main=memory("16Mi"))],
        hangs(FULL),
        "needs 12Mi more",
    ),
    Case(
        "defaults-over-quota",
        [quota({"requests.memory": "30Mi"}), limit_range(defaultRequest={"memory": "16Mi"})],
        [deployment(spec=TWO)],
        hangs(FULL),
    ),
    Case("quota-of-other-scope", [quota({"pods": 0}, scopes=["Terminating"])], [deployment()]),
    Case("quota-of-own-scope", [quota({"pods": 1}, scopes=["BestEffort"])], [deployment(spec=TWO)], hangs(FULL)),
    Case(
        "claims-over-quota",
        [quota({"requests.storage": "5Gi"})],
        [statefulset(3, "2Gi")],
        hangs(FULL, "StatefulSet/db"),
        is_provable=False,
    ),
    Case(
        "defaults-come-along",
        [quota({"requests.memory": "30Mi"})],
        [limit_range(defaultRequest={"memory": "16Mi"}), deployment()],
        UNKNOWN,
        "also applies LimitRange/limits",
    ),
]

CASES = ADMISSION + VALIDATION + REFERENCES + QUOTAS
