"""Timelines of an Application's rollout and of faults in the connection, longest first."""

import signal
from time import monotonic

from harness import audit
from harness.clock import pause, poll, until
from harness.cluster import dig
from harness.manifests import FOR_EVER, MISSING, NEWER, deployment, failing_hook, pod_quota
from stage import Stage
from timeline import ON_TIME, SETTLE, TEMPT, ends_green, progressing, pull_error, pull_failing, settled_wait, timeline
from wait import PROMPTLY


@timeline
def half_open(stage: Stage) -> str:
    progressing(stage)
    wait = settled_wait(stage)
    stage.relay.silence()
    stage.deploy(deployment())
    return wait.expect_end({0}, stage.green(), "Synced and Healthy", late=45)


@timeline
def idle(stage: Stage) -> str:
    progressing(stage)
    stage.rest()
    start = audit.mark()
    wait = stage.wait(timeout=37)
    pause(5)
    at_first, start = audit.reads(stage.name, start), audit.mark()
    pause(30)
    later = audit.reads(stage.name, start)
    wait.expect(at_first, "no read as the kubeconfig's user is in the audit log")
    wait.expect(later <= 12, "more than 12 requests while nothing changed")
    figure = wait.expect_end({3}, wait.started + 37, "the timeout", late=ON_TIME)
    return f"{figure}; {at_first} requests to start, {later} in 30 idle seconds"


@timeline
def flaky(stage: Stage) -> str:
    progressing(stage)
    wait = settled_wait(stage)
    for _ in range(4):
        stage.relay.cut()
        pause(1.5)
    stage.relay.admit = "refuse"
    stage.relay.cut()
    start = monotonic()
    stage.deploy(deployment())
    stage.green()
    pause(start + 10 - monotonic())
    stage.relay.admit = "relay"
    back = monotonic()
    first, second = (sum(0 <= at - half < 5 for at in stage.relay.attempts) for half in (start, start + 5))
    wait.expect(first + second <= 40 and second <= 10, "no backoff: over 40 attempts in 10 s, or over 10 in the last 5")
    figure = wait.expect_end({0}, back, "the server's return", late=15)
    return f"{figure}; {first} then {second} attempts in the halves of 10 s refused"


@timeline
def patience(stage: Stage) -> str:
    progressing(stage)
    wait = settled_wait(stage, "--patience", "20s")  # Spans a flip between ErrImagePull and ImagePullBackOff.
    stage.deploy(deployment(MISSING))
    figure = wait.expect_end({1}, stage.event("Failed to pull image") + 20, "patience ran out", early=2)
    wait.expect_printed(MISSING, pull_error(stage))
    return figure


@timeline
def quota(stage: Stage) -> str:
    refusal = "exceeded quota: pods, requested: pods=1, used: pods=0, limited: pods=0"
    stage.apply(pod_quota(stage.name, 0))
    until(
        "the quota in force", lambda: dig(stage.hub.get(f"{stage.core}/resourcequotas/pods"), "status.used"), every=0.3
    )
    stage.deploy(deployment())
    stage.event(refusal)
    wait = stage.wait()
    said = poll(lambda: refusal in wait.stdout, PROMPTLY)
    wait.expect(said, f"the refusal was not printed within {PROMPTLY:g} s")
    stage.event(refusal, since=monotonic() + 2)  # Each retry names another pod.
    stage.apply(pod_quota(stage.name, 5))
    figure = ends_green(stage, wait)
    times = wait.stdout.partition("HEALTHY")[0].count(refusal)  # The final report lists it among the past failures.
    wait.expect(times <= 1, f"the refusal was printed {times} times")
    return figure


@timeline
def stale_denial(stage: Stage) -> str:
    denial = stage.require_approval()
    stage.deploy(deployment(approved=False))
    stage.event(denial)
    stage.shows(phase="Succeeded")
    stage.rest()
    denied = stage.hub.get(f"{stage.apps}/replicasets")["items"][0]["metadata"]["name"]
    stage.commit(deployment(settle=SETTLE + 3))
    wait = stage.wait("--revision", stage.revision, "--no-refresh")
    pause(TEMPT)
    stage.refresh()
    synced = stage.shows("Synced")
    pause(1)
    # The old ReplicaSet goes on trying until the new pod is available. Make sure that one try falls after the sync.
    stage.hub.patch(f"{stage.apps}/replicasets/{denied}", {"metadata": {"annotations": {"lab/retry": "now"}}})
    stage.event(denial, since=synced)
    return ends_green(stage, wait)


@timeline
def stale_failure(stage: Stage) -> str:
    stage.deploy(deployment(replicas=-1))
    stage.shows("OutOfSync", phase="Failed")
    stage.rest()
    stage.commit(deployment(settle=SETTLE))
    wait = stage.wait("--revision", stage.revision, "--no-refresh")
    pause(TEMPT)
    stage.refresh()
    return ends_green(stage, wait)


@timeline
def stale_green(stage: Stage) -> str:
    stage.deploy(deployment())
    stage.green()
    stage.rest()
    stage.commit(deployment(NEWER, settle=SETTLE))
    wait = stage.wait("--revision", stage.revision[:7], "--no-refresh")
    pause(TEMPT)
    stage.refresh()
    return ends_green(stage, wait)


@timeline
def bad_tag_fixed(stage: Stage) -> str:
    pull_failing(stage)
    wait = stage.wait()
    pause(TEMPT)
    wait.expect(MISSING in wait.stdout, "the missing image was not named while waiting")
    stage.deploy(deployment(NEWER, settle=SETTLE))
    return ends_green(stage, wait)


@timeline
def black_hole(stage: Stage) -> str:
    progressing(stage)
    wait = settled_wait(stage, timeout=15)
    stage.relay.admit = "ignore"
    stage.relay.silence()
    stage.deploy(deployment())
    stage.green()
    return wait.expect_end({3, 4}, wait.started + 15, "the timeout", late=ON_TIME)


@timeline
def hook_fails(stage: Stage) -> str:
    stage.deploy(deployment(settle=SETTLE), failing_hook())
    stage.shows(phase="Running")
    wait = stage.wait()
    stage.shows("Synced", "Healthy", "Running")
    figure = wait.expect_end({1}, stage.event("backoff limit"), "the Job failed", early=4)  # Its pod fails first.
    stage.shows("Synced", "Healthy", "Failed")
    wait.expect_printed("smoke-test")
    return figure


@timeline
def good(stage: Stage) -> str:
    stage.deploy(deployment())
    stage.green()
    stage.deploy(deployment(NEWER, settle=SETTLE))
    stage.shows(health="Progressing")
    return ends_green(stage, stage.wait())


@timeline
def slow_link(stage: Stage) -> str:
    stage.relay.round_trip = 0.3
    stage.deploy(deployment(settle=2 * SETTLE))
    stage.shows(health="Progressing")
    return ends_green(stage, stage.wait())


@timeline
def denial(stage: Stage) -> str:
    wording = stage.require_approval()
    progressing(stage)
    wait = settled_wait(stage)
    stage.deploy(deployment(approved=False))
    figure = wait.expect_end({1}, stage.event(wording), "the denial", early=1)  # A condition may say it first.
    wait.expect_printed(wording)
    return figure


@timeline
def timeout(stage: Stage) -> str:
    pull_failing(stage)
    wait = stage.wait(timeout=8)
    figure = wait.expect_end({3}, wait.started + 8, "the timeout", late=ON_TIME)
    wait.expect_printed(MISSING, pull_error(stage))
    return figure


@timeline
def created_late(stage: Stage) -> str:
    wait = stage.wait()
    pause(TEMPT)
    stage.deploy(deployment(settle=SETTLE))
    return ends_green(stage, wait)


@timeline
def sync_only(stage: Stage) -> str:
    stage.commit(deployment(settle=FOR_EVER))
    stage.automate(False)
    stage.shows("OutOfSync")
    wait = stage.wait("--sync-only")
    pause(TEMPT)
    stage.automate(True)
    return wait.expect_end({0}, stage.shows("Synced"), "Synced", early=1)


@timeline
def health_only(stage: Stage) -> str:
    progressing(stage)
    stage.automate(False)
    stage.deploy(deployment(NEWER))
    stage.shows("OutOfSync", "Progressing")
    wait = settled_wait(stage, "--health-only")
    stage.hub.patch(f"{stage.apps}/deployments/api", {"spec": {"minReadySeconds": 0}})
    return wait.expect_end({0}, stage.shows("OutOfSync", "Healthy"), "Healthy")


@timeline
def black_hole_at_start(stage: Stage) -> str:
    stage.deploy(deployment())
    stage.green()
    stage.relay.admit = "ignore"
    wait = stage.wait(timeout=6)
    return wait.expect_end({4}, wait.started + 6, "the timeout", late=ON_TIME)


def signalled(stage: Stage, number: signal.Signals) -> str:
    pull_failing(stage)
    wait = stage.wait()
    pause(PROMPTLY)
    progress = len(wait.stdout)
    sent = monotonic()
    wait.send(number)
    figure = wait.expect_end({128 + number}, sent, number.name, late=ON_TIME, early=0)
    wait.expect(MISSING in wait.stdout[progress:], "no diagnosis on stdout after the signal")
    return figure


@timeline
def sigint(stage: Stage) -> str:
    return signalled(stage, signal.SIGINT)


@timeline
def sigterm(stage: Stage) -> str:
    return signalled(stage, signal.SIGTERM)
