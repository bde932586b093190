//! What follows from a log: the field of the spec that its error concerns, a cause that workloads share, and a note.

use rollout_why::testing::Query;
use serde_json::{Value, json};

use super::Judged;
use crate::recorded::{Recorded, load};
use crate::simulated_cluster::SimulatedCluster;

impl Recorded {
    /// Replaces the recorded logs, in turn.
    fn logging(mut self, logs: &[&str]) -> Self {
        let reads = self.0["reads"].as_array_mut().unwrap().iter_mut().filter(|read| read["query"]["log"].is_object());
        for (read, log) in reads.zip(logs.iter().cycle()) {
            read["answer"] = json!({"lines": log.lines().collect::<Vec<_>>()});
        }
        self
    }
}

/// A container that crashes with this log, and has ConfigMap/settings mounted at /etc/apis.
fn crashing(log: &str, fields: &[(&str, Value)]) -> Judged {
    let set = |recorded: Recorded, (field, value): &(&str, Value)| {
        recorded.set("Pod", &format!("/spec/{field}"), value.clone())
    };
    Judged(fields.iter().fold(load("config-mounted-elsewhere").logging(&[log]), set).report()).is("retrying crash-loop")
}

#[test]
fn error_is_followed_to_a_field_only_if_the_spec_has_that_field() {
    let sidecar = json!([{"name": "proxy", "restartPolicy": "Always", "ports": [{"containerPort": 5433}]}]);
    let unresolved = "dial tcp: lookup orders-db: no such host";
    for (log, field, value, fact) in [
        (unresolved, "dnsPolicy", json!("Default"), "dnsPolicy Default bypasses"),
        (unresolved, "hostNetwork", json!(true), "ClusterFirstWithHostNet"),
        ("listen tcp :5433: bind: address already in use", "initContainers", sidecar.clone(), "proxy has port 5433"),
        ("dial tcp 127.0.0.1:5432: connection refused", "initContainers", sidecar, "declares 5433 in proxy"),
        (
            "mkdir /tmp/a: read-only file system",
            "containers/0/securityContext/readOnlyRootFilesystem",
            json!(true),
            "emptyDir",
        ),
        ("listen tcp :80: bind: permission denied", "securityContext/runAsUser", json!(1000), "not listen on port 80"),
        ("open /var/log/a: permission denied", "securityContext/runAsUser", json!(1000), "runs as user 1000"),
    ] {
        crashing(log, &[(field, value)]).says(fact);
        crashing(log, &[]).never_says(fact);
    }
}

#[test]
fn name_outside_the_cluster_does_not_need_the_clusters_dns() {
    crashing("lookup api.example.com: no such host", &[("dnsPolicy", json!("Default"))]).never_says("bypasses");
    let own = [("dnsPolicy", json!("None")), ("dnsConfig/nameservers", json!(["192.0.2.53"]))];
    crashing("lookup api.example.com: no such host", &own).says("sends its lookups to 192.0.2.53");
}

#[test]
fn missing_file_is_compared_with_the_mounts() {
    crashing("open /etc/apis/db.yaml: no such file", &[]).says("ConfigMap/settings, mounted at /etc/apis, lacks");
    crashing("sh: /bin/start: No such file or directory", &[]).never_says("ConfigMap/settings");
    crashing("WARN open /etc/api/a.yaml: no such file\npanic: no DSN", &[]).never_says("ConfigMap/settings");
}

#[test]
fn variable_is_called_unset_only_if_nothing_could_set_it() {
    let log = "FATAL: DATABASE_URL must be set";
    crashing(log, &[("containers/0/env", json!([{"name": "DATABASE_URI"}]))])
        .says("Set DATABASE_URL")
        .says("DATABASE_URI");
    crashing(log, &[("containers/0/envFrom", json!([{"secretRef": {"name": "db"}}]))]).never_says("lacks a variable");
}

#[test]
fn refused_probe_is_compared_with_where_the_log_says_that_it_listens() {
    let judged = |log| Judged(load("liveness-probe-kills").logging(&[log]).report());
    judged("12:00:01 Listening on :8080").says("it listens on port 8080, and not on 8081");
    judged("Running on http://127.0.0.1:8081/").says("loopback address only");
    judged("Listening on :9090\nListening on 0.0.0.0:8081").never_says("it listens");
}

#[test]
fn workloads_are_one_cause_only_if_their_last_error_is_the_same_and_says_something() {
    let judged = |logs: &[&str]| Judged(load("same-last-words").logging(logs).report());
    let apart = "retrying crash-loop crash-loop";
    judged(&["ERROR the pool has no connection left"]).is("retrying crash-loop").says("what they share");
    judged(&["ERROR cannot reach 10.0.0.7:5432 in time", "ERROR cannot reach 10.0.0.8:5432 in time"]).is(apart);
    judged(&["error Command failed with exit code 1."]).is(apart);
    judged(&["starting the server on its port"]).is(apart);
    judged(&["FATAL: DATABASE_URL must be set"]).is(apart);
}

#[test]
fn log_of_a_healthy_workload_is_a_note_only_if_it_is_mostly_errors() {
    let text = load("quiet-log-of-errors").logging(&["ERROR a\nERROR a\nERROR a\nok\nok\nok"]).text();
    assert!(!text.contains("Note"), "{text}");
    let text = load("quiet-log-of-errors").logging(&["12:00:01 ERROR a\n12:00:02 ERROR a\n12:00:03 ERROR b"]).text();
    assert!(text.contains("The commonest: 12:00:02 ERROR a"), "{text}");
}

#[test]
fn healthy_workload_costs_one_log_and_does_without_it() {
    let is_log = |query: &Query| matches!(query, Query::Log { .. });
    let logs = |recorded: Recorded| {
        SimulatedCluster::of(recorded.snapshot()).diagnose().queries().filter(|it| is_log(it)).count()
    };
    let named = || load("quiet-log-of-errors");
    assert_eq!(logs(named()), 1);
    for (key, value) in [("noLogs", json!(true)), ("waitingSince", named().ago(5)), ("targets", json!(["namespace"]))] {
        let mut recorded = named();
        recorded.0["question"][key] = value;
        assert_eq!(logs(recorded), 0, "{key}");
    }
    assert!(
        !SimulatedCluster::of(named().snapshot()).unavailable_for(is_log).diagnose().check(&["healthy"]).says("503")
    );
    let mut older = named();
    older.0["reads"].as_array_mut().unwrap().retain(|read| read["query"]["log"].is_null());
    older.check(&["healthy"]);
    assert!(!older.text().contains("Unread"));
}
