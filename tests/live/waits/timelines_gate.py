"""Timelines of what a gate does with default flags: it judges the commit that was pushed, and only that."""

from harness.clock import pause, poll
from harness.cluster import Json
from harness.manifests import GOOD, MISSING, NEWER, deployment, resource
from stage import Stage
from timeline import ON_TIME, SETTLE, TEMPT, ends_green, timeline


def job_spec(script: str) -> Json:
    container = {"name": "main", "image": GOOD, "command": ["sh", "-c", script]}
    pod = {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "containers": [container]}
    return {"backoffLimit": 0, "template": {"spec": pod}}


def hook(script: str) -> Json:
    job = resource("batch/v1", "Job", "migrate", spec=job_spec(script))
    job["metadata"]["annotations"] = {"argocd.argoproj.io/hook": "PreSync"}
    return job


def green_at_rest(stage: Stage, *items: Json) -> None:
    stage.deploy(*items)
    stage.shows("Synced", "Healthy", "Succeeded")
    stage.rest()


@timeline
def older_failure(stage: Stage) -> str:
    """A CronJob's run failed before the deploy, which leaves the CronJob unchanged. The wait ends 0, with a note."""
    cron_job = resource("batch/v1", "CronJob", "report", spec={"schedule": "* * * * *"})
    cron_job["spec"]["jobTemplate"] = {"spec": job_spec("echo bucket is gone; exit 1")}
    stage.deploy(deployment(), cron_job)
    stage.event("Job has reached the specified backoff limit")
    pause(2)
    stage.commit(deployment(NEWER, settle=SETTLE), cron_job)
    wait = stage.wait(timeout=40)
    figure = ends_green(stage, wait)
    wait.expect_printed("CronJob/report")
    return figure


@timeline
def pushed_bad(stage: Stage) -> str:
    """Argo CD is green, and has not seen the commit with a missing tag. With no flag, the wait does not end 0."""
    green_at_rest(stage, deployment())
    stage.commit(deployment(MISSING))
    wait = stage.wait(timeout=12)
    figure = wait.expect_end({3}, wait.started + 12, "the timeout", late=ON_TIME)
    wait.expect_printed(MISSING, "Way back")
    return figure


@timeline
def pushed_good(stage: Stage) -> str:
    """The same with a good commit. The wait ends 0 once that is rolled out."""
    green_at_rest(stage, deployment())
    stage.commit(deployment(NEWER, settle=SETTLE))
    return ends_green(stage, stage.wait())


@timeline
def refresh_forbidden(stage: Stage) -> str:
    """The user may not ask for a refresh. The wait says so, and ends 0 only after Argo CD has looked by itself."""
    green_at_rest(stage, deployment())
    stage.allow_only_reads()
    stage.commit(deployment(NEWER, settle=SETTLE))
    wait = stage.wait()
    pause(TEMPT)
    wait.expect_printed("next look")
    stage.refresh()
    return ends_green(stage, wait)


@timeline
def no_refresh(stage: Stage) -> str:
    """`--no-refresh` takes the status as it is, and ends 0 at the commit before."""
    green_at_rest(stage, deployment())
    before = stage.revision
    stage.commit(deployment(MISSING))
    wait = stage.wait("--no-refresh")
    figure = wait.expect_end({0}, wait.started, "the start")
    wait.expect_printed(before[:7])
    return figure


@timeline
def hook_only(stage: Stage) -> str:
    """A commit changes only a hook, so Argo CD starts no sync. The wait times out, and names the hook."""
    green_at_rest(stage, deployment(), hook("true"))
    stage.commit(deployment(), hook("echo a new migration"))
    wait = stage.wait(timeout=10)
    figure = wait.expect_end({3}, wait.started + 10, "the timeout", late=ON_TIME)
    wait.expect_printed("changes only a hook")
    return figure


@timeline
def hook_log(stage: Stage) -> str:
    """A hook hangs. The wait prints its log as it comes, masked, and at the timeout says what it waited for."""
    script = "echo step one; echo password=made-up-4711; sleep 3; echo awaiting a lock; sleep 99"
    stage.deploy(deployment(), hook(script))
    stage.event("Started container")
    wait = stage.wait(timeout=15)
    wait.expect(poll(lambda: "awaiting a lock" in wait.stdout, 12), "the log was not printed while the hook ran")
    figure = wait.expect_end({3}, wait.started + 15, "the timeout", late=ON_TIME)
    wait.expect_printed("step one", "Job/migrate", "To read the log of", "Its log ends: awaiting a lock")
    wait.expect("made-up-4711" not in wait.stdout, "a password was printed")
    return figure
