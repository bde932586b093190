//! A Job that is deleted as soon as it ends, between two reads.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::user::{Run, User};

fn job(version: &str, status: Value) -> Value {
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "migrate", "namespace": "shop", "uid": "1", "resourceVersion": version},
        "spec": {"ttlSecondsAfterFinished": 0, "template": {"spec": {"containers": [{"name": "main", "image": "a:1"}]}}},
        "status": status,
    })
}

/// The Job runs until its watch is opened, which then tells `on_watch`. From then on the Job is gone.
fn wait(on_watch: String, events: Vec<Value>) -> Run {
    wait_at_most("8s", on_watch, events)
}

fn wait_at_most(timeout: &str, on_watch: String, events: Vec<Value>) -> Run {
    let is_gone = AtomicBool::new(false);
    let server = Server::start(events, move |request| match &request.path {
        path if path.contains("/jobs?") && path.contains("watch=true") => {
            is_gone.store(true, SeqCst);
            Reply::Stream(on_watch.clone())
        }
        path if path.contains("watch=true") => Reply::Stream(String::new()),
        path if path.ends_with("/jobs/migrate") && !is_gone.load(SeqCst) => Reply::Json(job("1", json!({"active": 1}))),
        _ => Reply::Usual,
    });
    User::of(&server).run(&format!("job/migrate -n shop --wait --timeout {timeout}"))
}

fn deleted(status: Value) -> String {
    format!("{}\n", json!({"type": "DELETED", "object": job("2", status)}))
}

#[test]
fn job_counts_as_its_watch_last_showed_it() {
    let ended = |kind: &str| deleted(json!({"conditions": [{"type": kind, "status": "True"}]}));
    wait(ended("Complete"), Vec::new()).expect(0, "exit 0");
    wait(ended("Failed"), Vec::new()).expect(1, "[job-failed]");
}

#[test]
fn job_counts_as_its_last_event_says_and_not_as_an_earlier_namesakes() {
    let completed = |uid: &str| {
        let about =
            json!({"apiVersion": "batch/v1", "kind": "Job", "name": "migrate", "namespace": "shop", "uid": uid});
        let metadata = json!({"name": "migrate.1", "namespace": "shop"});
        json!({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": about, "reason": "Completed"})
    };
    wait(deleted(json!({"active": 1})), vec![completed("1")]).expect(0, "exit 0");
    wait_at_most("2s", deleted(json!({"active": 1})), vec![completed("0")]).expect(4, "TIMED OUT");
}
