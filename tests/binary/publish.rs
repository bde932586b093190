//! `--publish` against a fake API server that keeps what is written to it.

use std::collections::BTreeSet;

use chrono::{TimeDelta, Utc};
use rollout_why::testing::items;
use serde_json::{Value, json};

use crate::server::{Reply, Request, Server, objects_of};
use crate::user::{Run, User};

const BAD_IMAGE: &str = "image-tag-missing";
const HEALTHY: &str = "sync-one-of-two";
const CAUSE: &str = "rollout-why/cause";
const ID: &str = "rollout-why/id";
const NOTHING: [&str; 0] = [];

/// Each run gets a new server, with the objects as the run before has left them.
struct Cluster {
    objects: Vec<Value>,
    /// Requests whose method and path start with this are forbidden.
    forbidden: String,
    writes: Vec<Request>,
}

impl Cluster {
    fn of(fixtures: &[&str]) -> Self {
        let objects = fixtures.iter().flat_map(|fixture| objects_of(fixture)).collect();
        Self { objects, forbidden: "nothing".into(), writes: Vec::new() }
    }

    fn forbid(&mut self, start: &str) {
        self.forbidden = start.into();
    }

    fn run(&mut self, arguments: &str) -> Run {
        let forbidden = self.forbidden.clone();
        let is_forbidden =
            move |request: &Request| format!("{} {}", request.method, request.path).starts_with(&forbidden);
        let is_refused = is_forbidden.clone();
        let server = Server::start(self.objects.clone(), move |request| match request.method.as_str() {
            _ if is_refused(request) => Reply::Status(403),
            "GET" => Reply::Usual,
            _ => Reply::Json(json!({})),
        });
        let run = User::of(&server).run(&format!("{arguments} --publish"));
        self.writes = server.requests().into_iter().filter(|it| it.method != "GET" && !is_forbidden(it)).collect();
        for Request { method, path, body, .. } in &self.writes {
            let name = path.strip_suffix("?fieldManager=rollout-why").unwrap().rsplit('/').next().unwrap();
            let is_it = |it: &Value| {
                it["metadata"]["name"] == name
                    && path.contains(&format!("/{}s/", it["kind"].as_str().unwrap().to_lowercase()))
            };
            match method.as_str() {
                "POST" => self.objects.push(serde_json::from_str(body).unwrap()),
                "DELETE" => self.objects.retain(|it| !is_it(it)),
                _ => self
                    .objects
                    .iter_mut()
                    .filter(|it| is_it(it))
                    .for_each(|it| merge(it, serde_json::from_str(body).unwrap())),
            }
        }
        run
    }

    /// Each write of the last run, as `PATCH applications`.
    fn written(&self) -> Vec<String> {
        let plural =
            |path: &str| path.split_once("/namespaces/").unwrap().1.split(['/', '?']).nth(1).unwrap().to_owned();
        self.writes.iter().map(|it| format!("{} {}", it.method, plural(&it.path))).collect()
    }

    fn first(&mut self, kind: &str) -> &mut Value {
        self.objects.iter_mut().find(|it| it["kind"] == kind).unwrap()
    }

    fn event(&mut self) -> &mut Value {
        self.objects.iter_mut().find(|it| it["source"]["component"] == "rollout-why").unwrap()
    }

    fn annotation(&mut self, key: &str) -> String {
        self.first("Application")["metadata"]["annotations"][key].as_str().unwrap_or_default().to_owned()
    }

    fn edit(&mut self, kind: &str, patch: &Value) {
        self.objects.iter_mut().filter(|it| it["kind"] == kind).for_each(|it| merge(it, patch.clone()));
    }
}

fn merge(object: &mut Value, patch: Value) {
    let (Some(fields), Value::Object(patch)) = (object.as_object_mut(), patch.clone()) else { return *object = patch };
    for (key, value) in patch {
        match value {
            Value::Null => drop(fields.remove(&key)),
            value => merge(fields.entry(key).or_insert(json!({})), value),
        }
    }
}

fn ago(minutes: i64) -> String {
    (Utc::now() - TimeDelta::minutes(minutes)).to_rfc3339()
}

fn published(id: &str) -> Value {
    json!({"metadata": {"annotations": {CAUSE: "An earlier cause", ID: id, "team": "shop"}}})
}

#[test]
fn cause_is_written_once_and_again_only_when_it_changes_or_its_event_is_about_to_expire() {
    let mut cluster = Cluster::of(&[BAD_IMAGE]);
    cluster.run(BAD_IMAGE);
    assert_eq!(cluster.written(), ["PATCH applications", "POST events"]);
    let patch: Value = serde_json::from_str(&cluster.writes[0].body).unwrap();
    assert_eq!(patch, json!({"metadata": {"annotations": patch["metadata"]["annotations"]}}));
    let (cause, id, uid) =
        (cluster.annotation(CAUSE), cluster.annotation(ID), cluster.first("Application")["metadata"]["uid"].clone());
    assert!(cause.contains("registry.lab/app") && cause.ends_with("[image-not-found]"), "{cause}");
    assert_eq!(cluster.annotation("rollout-why/impact"), "Deployment/api still serves the old version");
    assert!(
        cluster
            .annotation("rollout-why/way-back")
            .contains("the last that was healthy. To see what came since: `git log")
    );
    let event = cluster.event();
    assert_eq!(
        [&event["type"], &event["message"], &event["involvedObject"]["uid"]],
        [&json!("Warning"), &json!(cause), &uid]
    );

    cluster.event()["lastTimestamp"] = ago(40).into();
    cluster.run(BAD_IMAGE);
    assert_eq!(cluster.written(), NOTHING);

    cluster.event()["lastTimestamp"] = ago(50).into();
    cluster.edit("Pod", &json!({"metadata": {"creationTimestamp": ago(9)}}));
    cluster.run(BAD_IMAGE);
    assert_eq!((cluster.event()["count"].clone(), cluster.annotation(ID)), (json!(2), id.clone()));

    let other = serde_json::to_string(&cluster.objects).unwrap().replace("not found", "401 Unauthorized");
    cluster.objects = serde_json::from_str(&other.replace("code = NotFound", "code = Unknown")).unwrap();
    cluster.run(BAD_IMAGE);
    assert_eq!(cluster.written(), ["PATCH applications", "PATCH events"]);
    assert!(cluster.annotation(CAUSE).ends_with("[image-unauthorized]") && cluster.annotation(ID) != id);
    assert_eq!(cluster.event()["count"], 1);
}

#[test]
fn healthy_target_costs_no_request_and_loses_what_was_published() {
    let server = Server::of(HEALTHY);
    let requests = |flag: &str| {
        let before = server.requests().len();
        User::of(&server).run(&format!("{HEALTHY} {flag}")).expect(0, "HEALTHY");
        server.requests().len() - before
    };
    assert_eq!(requests("--publish"), requests(""));

    let mut cluster = Cluster::of(&[HEALTHY]);
    cluster.edit("Application", &published("crash-loop/1/1234567"));
    cluster.run(HEALTHY).expect(0, "HEALTHY");
    assert_eq!(cluster.written(), ["PATCH applications", "DELETE events"]);
    assert_eq!(cluster.first("Application")["metadata"]["annotations"], json!({"team": "shop"}));
}

#[test]
fn unknown_neither_sets_nor_clears_and_waiting_is_not_published() {
    let mut cluster = Cluster::of(&["spoke-out-of-reach"]);
    cluster.edit("Application", &published("crash-loop/1/1234567"));
    cluster.run("spoke-out-of-reach").expect(4, "UNKNOWN");
    assert_eq!(cluster.written(), NOTHING);

    let mut cluster = Cluster::of(&["sync-window-denies"]);
    cluster.run("sync-window-denies").expect(3, "WAITING");
    assert_eq!(cluster.written(), NOTHING);
}

#[test]
fn progress_clears_the_failure_of_another_revision_but_not_that_of_its_own() {
    let mut cluster = Cluster::of(&[HEALTHY]);
    let synced = cluster.first("Application")["status"]["sync"]["revision"].as_str().unwrap()[..7].to_owned();
    for (revision, writes) in [(synced.as_str(), 0), ("1234567", 2)] {
        cluster.edit("Application", &published(&format!("crash-loop/1/{revision}")));
        cluster.run(&format!("{HEALTHY} --image registry.lab/app:7")).expect(3, "PROGRESSING");
        assert_eq!(cluster.writes.len(), writes, "{revision}");
    }
}

#[test]
fn patience_holds_back_only_what_may_yet_pass() {
    let mut cluster = Cluster::of(&[BAD_IMAGE]);
    cluster.edit("Deployment", &json!({"spec": {"progressDeadlineSeconds": i32::MAX}}));
    cluster.run(&format!("{BAD_IMAGE} --patience 900000h")).expect(3, "RETRYING");
    assert_eq!(cluster.written(), NOTHING);
    cluster.run(&format!("{BAD_IMAGE} --patience 1m")).expect(3, "RETRYING");
    assert_eq!(cluster.writes.len(), 2);

    let mut cluster = Cluster::of(&["policy-denies-deployment"]);
    cluster.run("policy-denies-deployment --patience 900000h").expect(1, "BLOCKED");
    assert_eq!(cluster.writes.len(), 2);
}

#[test]
fn removed_annotation_is_written_again_unless_an_application_set_owns_the_application() {
    let set = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "name": "shops", "uid": "1"});
    for (owners, writes) in [(json!([]), 2), (json!([set]), 0)] {
        let mut cluster = Cluster::of(&[BAD_IMAGE]);
        cluster.edit("Application", &json!({"metadata": {"ownerReferences": owners}}));
        cluster.run(BAD_IMAGE);
        cluster.edit("Application", &json!({"metadata": {"annotations": null}}));
        cluster.run(BAD_IMAGE);
        assert_eq!(cluster.writes.len(), writes, "{owners}");
    }
}

#[test]
fn failed_write_stops_no_other_and_fails_each_run_until_it_is_made() {
    let mut cluster = Cluster::of(&[BAD_IMAGE, "policy-denies-deployment"]);
    cluster.forbid(&format!("PATCH /apis/argoproj.io/v1alpha1/namespaces/argocd/applications/{BAD_IMAGE}"));
    let complaint = format!("cannot publish on argocd/{BAD_IMAGE} (its annotations: refused)");
    cluster.run("--all --exit-zero").expect(2, &complaint).expect(2, "BLOCKED");
    let mut written = cluster.written();
    written.sort();
    assert_eq!(written, ["PATCH applications", "POST events", "POST events"]);
    cluster.run("--all --exit-zero").expect(2, &complaint);

    cluster.forbid("nothing");
    cluster.run("--all --exit-zero").expect(0, "BLOCKED");
    assert!(cluster.annotation(CAUSE).contains("image-not-found"));
    cluster.run("--all").expect(1, "BLOCKED");
    cluster.forbid("GET /apis/argoproj.io");
    cluster.run("--all --exit-zero").expect(4, "UNKNOWN");
}

#[test]
fn flux_object_is_published_and_any_other_target_is_refused() {
    let mut cluster = Cluster::of(&["flux-release-pod-fails"]);
    cluster.run("helmrelease/api -n flux-release-pod-fails");
    assert_eq!(cluster.written(), ["PATCH helmreleases", "POST events"]);
    assert_eq!(cluster.event()["involvedObject"]["apiVersion"], "helm.toolkit.fluxcd.io/v2");
    for (arguments, why) in [
        ("deploy/api -n flux-release-pod-fails", "no target is an Application"),
        ("shop --wait", "cannot be used with"),
        ("--from saved.json", "cannot be used with"),
    ] {
        cluster.run(arguments).expect(2, why);
        assert_eq!(cluster.written(), NOTHING);
    }
}

#[test]
fn log_is_published_only_if_that_is_asked_for() {
    for (flag, is_quoted) in [("", false), ("--publish-logs", true)] {
        let mut cluster = Cluster::of(&["crash-cause-in-log"]);
        let run = cluster.run(&format!("crash-cause-in-log {flag}"));
        assert!(run.stdout.contains("FATAL: no database") && cluster.writes.len() == 2);
        assert!(cluster.writes.iter().all(|write| write.body.contains("no database") == is_quoted), "{flag}");
        cluster.run(&format!("crash-cause-in-log {flag}"));
        assert_eq!(cluster.written(), NOTHING);
    }
}

#[test]
fn cronjob_may_read_every_kind_that_a_user_may_but_logs_and_helms_secrets() {
    let readable = |yaml: &str| -> BTreeSet<String> {
        let roles = rollout_why::testing::dump::manifests(yaml).unwrap().into_iter();
        let roles: Vec<_> = roles.filter(|it| !it["metadata"]["name"].to_string().contains("flux")).collect();
        let rules = roles.iter().flat_map(|role| items(&role["rules"]));
        rules.flat_map(|rule| items(&rule["resources"])).map(|kind| kind.as_str().unwrap().to_owned()).collect()
    };
    let (of_user, of_cronjob) =
        (readable(include_str!("../../docs/rbac.yaml")), readable(include_str!("../../deploy/account.yaml")));
    assert_eq!(
        Vec::from_iter(of_user.symmetric_difference(&of_cronjob)),
        ["pods/log", "secrets"],
        "deploy/account.yaml is out of date"
    );
}

#[test]
fn json_has_the_labels_of_an_application() {
    let mut cluster = Cluster::of(&[HEALTHY]);
    cluster.edit("Application", &json!({"metadata": {"labels": {"team": "shop"}}}));
    let report: Value = serde_json::from_str(&cluster.run(&format!("{HEALTHY} -o json")).stdout).unwrap();
    assert_eq!(report["targets"][0]["labels"], json!({"team": "shop"}));
}
