"""Timelines of the flags that shape a wait, and of targets that no Application deploys. The longest come first."""

import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from time import monotonic, time

from harness.clock import LabError, pause, until
from harness.cluster import STATE, Json, dig
from harness.manifests import FOR_EVER, GOOD, MISSING, NEWER, deployment, resource
from stage import Stage
from timeline import ON_TIME, SETTLE, TEMPT, ends_green, progressing, pull_failing, settled_wait, timeline
from wait import Wait

AFTER_A_CRASH = 60
LAST_WORDS = "FATAL: lost the connection to the ledger"
API = ["deploy/api"]


def wait_for(stage: Stage, target: Sequence[str], *flags: str, timeout: int = 180) -> Wait:
    """A wait in the stage's namespace that has had time for its first look."""
    wait = stage.wait(*flags, timeout=timeout, target=[*target, "-n", stage.name])
    pause(3)
    return wait


def rolled_out(stage: Stage, generation: int) -> float:
    """When Deployment/api was first complete at this generation."""

    def is_complete(item: Json) -> bool:
        counts = (dig(item, f"status.{name}") for name in ("replicas", "updatedReplicas", "availableReplicas"))
        return dig(item, "status.observedGeneration") == generation and all(count == 1 for count in counts)

    return stage.history(f"{stage.apps}/deployments", "api").when("the rollout's end", is_complete)


def roll_out(stage: Stage, item: Json) -> float:
    return rolled_out(stage, stage.apply_here(item)["metadata"]["generation"])


def start(stage: Stage, image: str = GOOD) -> None:
    """Starts a rollout that has nothing wrong, and that goes on until the next change."""
    since = monotonic()
    stage.apply_here(deployment(image, settle=FOR_EVER))
    stage.event("Started container", since)


def fail_to_pull(stage: Stage) -> None:
    """Starts a rollout of a missing tag, and returns once the pod's status says so."""
    stage.apply_here(deployment(MISSING))
    stage.history(f"{stage.core}/pods").when("a failed pull", lambda pod: "ImagePull" in str(dig(pod, "status")))


def fragile(settle: int = 0) -> Json:
    """A Deployment whose container crashes once, when its pod gets the annotation `lab/crash`."""
    item = deployment(settle=settle)
    script = f"""[ -e /state/crashed ] && exec sleep {FOR_EVER}
        until grep -q lab/crash /pod/annotations; do sleep 1; done
        touch /state/crashed; echo '{LAST_WORDS}'; exit 3"""
    annotations = {"items": [{"path": "annotations", "fieldRef": {"fieldPath": "metadata.annotations"}}]}
    pod = item["spec"]["template"]["spec"]
    pod["volumes"] = [{"name": "state", "emptyDir": {}}, {"name": "pod", "downwardAPI": annotations}]
    mounts = [{"name": name, "mountPath": f"/{name}"} for name in ("state", "pod")]
    pod["containers"][0].update(command=["sh", "-c", script], volumeMounts=mounts)
    return item


def crash(stage: Stage) -> float:
    """Makes the `fragile` container crash, and returns when it ran again."""
    name = stage.hub.get(f"{stage.core}/pods")["items"][0]["metadata"]["name"]
    stage.hub.patch(f"{stage.core}/pods/{name}", {"metadata": {"annotations": {"lab/crash": "now"}}})

    def restarted() -> str | None:
        statuses = dig(stage.hub.get(f"{stage.core}/pods/{name}"), "status.containerStatuses") or []
        return next((dig(status, "state.running.startedAt") for status in statuses if status["restartCount"]), None)

    # The kubelet can take seconds to report a restart, so its own timestamp is used.
    started = datetime.fromisoformat(until("the restart", restarted, every=0.5))
    return monotonic() - (time() - started.timestamp())


def job(name: str, script: str, **spec: object) -> Json:
    pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": GOOD, "command": ["sh", "-c", script]}]}
    return resource("batch/v1", "Job", name, spec={"backoffLimit": 0, "template": {"spec": pod}, **spec})


def service() -> Json:
    return resource("v1", "Service", "api", spec={"selector": {"app": "api"}, "ports": [{"port": 80}]})


def times_out(wait: Wait, timeout: int, *texts: str) -> str:
    figure = wait.expect_end({3}, wait.started + timeout, "the timeout", late=ON_TIME)
    wait.expect_printed(*texts)
    return figure


def helm_upgrade(stage: Stage, *items: Json, flags: Sequence[str] = ()) -> bool:
    """Installs or upgrades the release `shop`, and returns whether Helm succeeded."""
    chart = stage.write("chart/Chart.yaml", {"apiVersion": "v2", "name": "shop", "version": "1.0.0"}).parent
    stage.write("chart/templates/all.yaml", *items)
    where = ["--kubeconfig", str(STATE / "kubeconfig"), "--kube-context", "hub", "-n", stage.name]
    command = ["helm", "upgrade", "--install", "shop", str(chart), *where, *flags]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


@timeline
def stable_for_crash(stage: Stage) -> str:
    roll_out(stage, fragile())
    wait = wait_for(stage, API, "--stable-for", "25s")
    restarted = crash(stage)
    if monotonic() > wait.started + 25:
        raise LabError("the kubelet reported the crash only after the stable time")
    figure = wait.expect_end({0}, restarted + AFTER_A_CRASH + 25, "25 healthy seconds after the crash")
    wait.expect_printed(LAST_WORDS, "--stable-for starts again")
    return figure


@timeline
def first_crash(stage: Stage) -> str:
    stage.apply_here(fragile(settle=FOR_EVER))
    stage.event("Started container")
    wait = wait_for(stage, API)
    restarted = crash(stage)
    roll_out(stage, fragile())
    figure = wait.expect_end({0}, restarted + AFTER_A_CRASH, "a minute without a crash")
    wait.expect_printed(LAST_WORDS)
    return figure


@timeline
def stable_for(stage: Stage) -> str:
    start(stage)
    wait = wait_for(stage, API, "--stable-for", "10s")
    figure = wait.expect_end({0}, roll_out(stage, deployment()) + 10, "10 healthy seconds")
    wait.expect("watch" not in wait.stdout, "it spoke of a watch")
    return figure


@timeline
def stable_for_timeout(stage: Stage) -> str:
    roll_out(stage, deployment())
    return times_out(wait_for(stage, API, "--stable-for", "1m", timeout=6), 6, "that --stable-for asks")


@timeline
def fail_on(stage: Stage) -> str:
    progressing(stage)
    wait = settled_wait(stage, "--fail-on", "image-not-found")
    stage.deploy(deployment(MISSING))
    figure = wait.expect_end({1}, stage.event("Failed to pull image"), "the failed pull", early=2)
    wait.expect_printed(MISSING, "(--fail-on)")
    return figure


@timeline
def fail_on_other(stage: Stage) -> str:
    pull_failing(stage)
    wait = stage.wait("--fail-on", "crash-loop")
    pause(TEMPT)
    stage.deploy(deployment(NEWER))
    return ends_green(stage, wait)


@timeline
def image_arrives(stage: Stage) -> str:
    pull_failing(stage)
    wait = stage.wait("--image", NEWER, "--fail-on", "image-not-found")
    pause(TEMPT)
    wait.expect_printed("[image-pending]")
    stage.deploy(deployment(NEWER, settle=SETTLE))
    return ends_green(stage, wait)


@timeline
def image_replaced(stage: Stage) -> str:
    roll_out(stage, deployment())
    wait = wait_for(stage, API, "--image", NEWER)
    start(stage, NEWER)
    pause(2)
    stage.apply_here(deployment())
    figure = wait.expect_end({1}, monotonic(), "the rollback")
    wait.expect_printed(f"{NEWER} was in place, and has been replaced")
    return figure


@timeline
def image_never_used(stage: Stage) -> str:
    roll_out(stage, deployment())
    return times_out(wait_for(stage, API, "--image", "registry.lab/other:1", timeout=6), 6, "[image-pending]", GOOD)


def job_with_ttl(stage: Stage, status: int, target: Sequence[str] = ("job/migrate",)) -> tuple[Wait, float]:
    """Returns the wait, and when the Job ended. The Job is gone by then."""
    jobs = f"/apis/batch/v1/namespaces/{stage.name}/jobs"
    history = stage.history(jobs)
    stage.apply_here(job("migrate", f"echo '{LAST_WORDS}'; sleep 8; exit {status}", ttlSecondsAfterFinished=0))
    wait = wait_for(stage, target)
    ends = {"Complete", "Failed"}
    ended = history.when("its end", lambda it: any(c["type"] in ends for c in dig(it, "status.conditions") or []))
    until("the Job's deletion", lambda: not stage.hub.get(jobs)["items"], every=0.3)
    return wait, ended


@timeline
def job_ttl(stage: Stage) -> str:
    wait, ended = job_with_ttl(stage, 0)
    return wait.expect_end({0}, ended, "the Job completed", early=2)


@timeline
def job_ttl_fails(stage: Stage) -> str:
    wait, ended = job_with_ttl(stage, 7)
    figure = wait.expect_end({1}, ended, "the Job failed", early=4)  # Its pod fails first.
    wait.expect_printed("[job-failed]")
    return figure


@timeline
def file_job_ttl(stage: Stage) -> str:
    file = stage.write("all.yaml", deployment(), resource("batch/v1", "Job", "migrate"))
    start(stage)
    wait, _ = job_with_ttl(stage, 0, ["-f", str(file)])
    pause(TEMPT)
    return wait.expect_end({0}, roll_out(stage, deployment()), "the rollout's end")


@timeline
def sweep_job_ttl(stage: Stage) -> str:
    roll_out(stage, deployment())
    wait, ended = job_with_ttl(stage, 7, [])
    return wait.expect_end({1}, ended, "the Job failed", early=4)


def mended(stage: Stage, target: Sequence[str]) -> str:
    """The wait must name a missing tag, and end once a good one is rolled out."""
    fail_to_pull(stage)
    wait = wait_for(stage, target)
    pause(TEMPT)
    wait.expect_printed(MISSING)
    return wait.expect_end({0}, roll_out(stage, deployment(settle=SETTLE)), "the rollout's end")


def denied(stage: Stage, target: Sequence[str]) -> str:
    """The wait must end when a policy denies the new pods."""
    wording = stage.require_approval()
    start(stage)
    wait = wait_for(stage, target)
    stage.apply_here(deployment(approved=False))
    figure = wait.expect_end({1}, stage.event(wording), "the denial", early=1)
    wait.expect_printed(wording)
    return figure


@timeline
def sweep(stage: Stage) -> str:
    return mended(stage, [])


@timeline
def sweep_denial(stage: Stage) -> str:
    return denied(stage, [])


@timeline
def service_mended(stage: Stage) -> str:
    stage.apply_here(service())
    return mended(stage, ["svc/api"])


@timeline
def service_unserved(stage: Stage) -> str:
    stage.apply_here(service())
    fail_to_pull(stage)
    return times_out(wait_for(stage, ["svc/api"], timeout=6), 6, MISSING)


@timeline
def secret_among_targets(stage: Stage) -> str:
    start(stage)
    wait = wait_for(stage, ["secret/token", *API])
    figure = wait.expect_end({0}, roll_out(stage, deployment()), "the rollout's end")
    wait.expect_printed("Secret/token was skipped")
    return figure


@timeline
def file_applied(stage: Stage) -> str:
    file = stage.write("all.yaml", deployment(settle=SETTLE), service(), resource("v1", "Secret", "token"))
    wait = wait_for(stage, ["-f", str(file)])
    stage.apply_here(service())
    return wait.expect_end({0}, roll_out(stage, deployment(settle=SETTLE)), "the rollout's end")


@timeline
def file_incomplete(stage: Stage) -> str:
    file = stage.write("all.yaml", deployment(), resource("v1", "ConfigMap", "settings"))
    roll_out(stage, deployment())
    return times_out(wait_for(stage, ["-f", str(file)], timeout=6), 6, "ConfigMap/settings")


@timeline
def helm_release(stage: Stage) -> str:
    stage.apply_here(job("unrelated", "exit 1"))
    wait = wait_for(stage, ["--helm-release", "shop"])
    if not helm_upgrade(stage, deployment(settle=SETTLE)):
        raise LabError("helm could not install the chart")
    return wait.expect_end({0}, rolled_out(stage, 1), "the rollout's end")


@timeline
def helm_hook_fails(stage: Stage) -> str:
    hook = job("shop-migrate", f"echo '{LAST_WORDS}'; exit 7")
    hook["metadata"]["annotations"] = {"helm.sh/hook": "post-install"}
    wait = wait_for(stage, ["--helm-release", "shop"])
    if helm_upgrade(stage, deployment(settle=FOR_EVER), hook):
        raise LabError("helm did not notice the failed hook")
    figure = wait.expect_end({1}, stage.event("backoff limit"), "the Job failed", early=4)
    wait.expect_printed("shop-migrate", LAST_WORDS)
    return figure


@timeline
def helm_undone(stage: Stage) -> str:
    if not helm_upgrade(stage, deployment(), flags=["--wait"]):
        raise LabError("helm could not install the chart")
    with ThreadPoolExecutor() as pool:
        flags = ["--rollback-on-failure", "--timeout", "20s"]
        upgrade = pool.submit(helm_upgrade, stage, deployment(NEWER, settle=FOR_EVER), flags=flags)
        stage.event(NEWER)
        wait = wait_for(stage, ["--helm-release", "shop"])
        if upgrade.result():
            raise LabError("helm did not time out")
    figure = wait.expect_end({1}, monotonic(), "Helm's rollback", early=8)
    wait.expect_printed("pending-upgrade", "deadline exceeded")
    return figure


@timeline
def revision_number(stage: Stage) -> str:
    roll_out(stage, deployment())
    wait = wait_for(stage, API, "--revision", "2")
    return wait.expect_end({0}, roll_out(stage, deployment(NEWER, settle=SETTLE)), "the end of revision 2")


@timeline
def revision_replaced(stage: Stage) -> str:
    start(stage)
    wait = wait_for(stage, API, "--revision", "1")
    stage.apply_here(deployment(NEWER))
    figure = wait.expect_end({1}, monotonic(), "revision 2")
    wait.expect_printed("replaced by revision 2")
    return figure
