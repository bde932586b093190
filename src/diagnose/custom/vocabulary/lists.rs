//! The words that operators use for a state, by what they mean.

/// Something went wrong.
#[rustfmt::skip]
pub const BAD: &[&str] = &[
    "abnormal", "aborted", "backoff", "bad", "broken", "cannot", "conflict", "conflicted", "corrupt", "corrupted",
    "crash", "crashed", "crashing", "crashloop", "crashloopbackoff", "critical", "dead", "degraded", "denied",
    "disconnected", "err", "error", "errored", "errors", "evicted", "exceeded", "exception", "exhausted", "expired",
    "fail", "failed", "failing", "failure", "failures", "fatal", "fault", "faulted", "faulty", "forbidden", "illegal",
    "impaired", "inaccessible", "incompatible", "incorrect", "insufficient", "invalid", "irreconcilable", "killed",
    "lost", "malformed", "misconfigured", "mismatch", "missing", "noncompliant", "offline", "oomkilled", "panic",
    "problem", "recoverable", "red", "refused", "rejected", "revoked", "stalled", "stuck", "terminal", "timedout",
    "timeout", "unable", "unauthorized", "unhealthy", "unreachable", "unrecoverable", "unresponsive", "unschedulable",
    "unsuccessful", "unsupported", "violation", "violations", "warn",
];

/// Something was stopped on purpose.
#[rustfmt::skip]
pub const HELD: &[&str] = &[
    "halted", "hibernated", "hibernating", "paused", "stopped", "suspended",
];

/// Work is under way.
#[rustfmt::skip]
pub const BUSY: &[&str] = &[
    "activating", "allocating", "applying", "attaching", "awaiting", "bootstrap", "bootstrapping", "building",
    "cloning", "configuring", "connecting", "creating", "delayed", "deleting", "deploying", "destroying", "downloading",
    "draining", "expanding", "importing", "init", "initialising", "initialization", "initializing", "inprogress",
    "installing", "issuing", "joining", "launching", "loading", "migrating", "modifying", "pausing", "pending",
    "planning", "preparing", "processing", "progress", "progressing", "promoting", "provisioning", "pulling", "queued",
    "rebalancing", "rebooting", "reconciling", "recovering", "registering", "replacing", "resizing", "restarting",
    "restoring", "resuming", "rolling", "scaling", "scheduling", "setting", "starting", "startup", "stopping",
    "submitted", "synchronizing", "syncing", "terminating", "transitioning", "uninstalling", "updating", "upgrading",
    "validating", "verifying", "wait", "waiting", "yellow",
];

/// Work has ended well. With `not` or `un` before them, these words say that it has not.
#[rustfmt::skip]
pub const GOOD: &[&str] = &[
    "accepted", "admitted", "applied", "available", "bound", "complete", "completed", "compliant", "configured",
    "deployed", "done", "established", "finished", "green", "healthy", "initialized", "installed", "ok", "programmed",
    "provisioned", "ready", "reconciled", "resolved", "running", "succeeded", "success", "successful", "successfully",
    "synced", "synchronized", "valid",
];
