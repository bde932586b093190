//! `--from` with a folder, and with both forms of `kubectl cluster-info dump`.

use rollout_why::testing::yaml;
use serde_json::{Value, json};

use crate::server::objects_of;
use crate::user::User;

const CRASH: &str = "crash-cause-in-log";

/// The lists as kubectl dumps them: the items do not name their kind, and an empty list has null for them.
fn lists() -> [(&'static str, Value); 4] {
    [("Deployment", "apps/v1"), ("ReplicaSet", "apps/v1"), ("Pod", "v1"), ("Service", "v1")].map(|(kind, version)| {
        let mut items: Vec<_> = objects_of(CRASH).into_iter().filter(|object| object["kind"] == kind).collect();
        for item in &mut items {
            item.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
            if kind == "Pod" {
                item["spec"]["containers"][1]["env"] = json!([{"name": "DB_PASSWORD", "value": "hunter2"}]);
            }
        }
        let items = Some(items).filter(|items| !items.is_empty());
        (kind, json!({"kind": format!("{kind}List"), "apiVersion": version, "items": items}))
    })
}

/// The logs of the fixture's pod, with `text` as that of the container that crashes.
fn logs(text: &str) -> String {
    let pod = lists()[2].1["items"][0]["metadata"]["name"].as_str().unwrap().to_owned();
    let log = |(container, text)| {
        let subject = format!("logs for container {container} of pod {CRASH}/{pod} ====\n");
        format!("==== START {subject}{text}==== END {subject}")
    };
    [("main", "all is well\n"), ("worker", text)].map(log).concat()
}

#[test]
fn each_form_of_a_dump_gives_the_finding_with_its_log() {
    let (user, logs) = (User::new(), logs("{\"not\": \"an object\"}\n---\nWarning: slow\nFATAL: hunter2 was refused"));
    let (mut as_json, mut as_yaml) = (String::new(), String::new());
    for (kind, list) in lists() {
        as_json += &format!("{list:#}\n");
        as_yaml += &format!("---\n{}", yaml::to_string(&list).unwrap());
        user.write(&format!("folder/shop/{kind}.json"), format!("{list:#}\n"));
    }
    user.write("folder/shop/api/logs.txt", &logs);
    user.write("folder/shop/._Pod.json", "\0\u{5}\u{16}\u{7}");
    user.write("folder/notes.md", "see the ticket");
    // The next namespace's lists follow the logs.
    user.write("dump.json", format!("{as_json}{logs}{:#}", lists()[3].1));
    user.write("dump.yaml", format!("{as_yaml}{logs}"));
    user.write("windows.json", format!("{as_json}{logs}").replace('\n', "\r\n"));
    for source in ["dump.json", "dump.yaml", "windows.json", "folder"] {
        let run = user.run(&format!("--from {source} deploy/api --record saved.json"));
        run.expect(3, "[crash-loop]").expect(3, "Warning: slow").expect(3, "FATAL: [redacted] was refused");
        assert!(!run.stdout.contains("all is well") && !user.read("saved.json").contains("hunter2"));
        user.run("--from saved.json").expect(3, "FATAL: [redacted] was refused");
        assert!(!user.run(&format!("--from {source} deploy/api --no-logs")).stdout.contains("FATAL"));
    }
}

#[test]
fn log_that_kubectl_could_not_dump_is_unread() {
    let user = User::new();
    let lists = lists().map(|(_, list)| format!("{list}\n")).concat();
    user.write("dump", lists + &logs("Request log error: the server rejected our request\n"));
    let report: Value = serde_json::from_str(&user.run("--from dump deploy/api -o json").stdout).unwrap();
    let target = &report["targets"][0];
    assert!(target["unread"].to_string().contains("rejected") && !target["findings"].to_string().contains("rejected"));
}

#[test]
fn folder_that_cannot_be_read_names_the_cause() {
    let user = User::new();
    user.write("notes/a.txt", "");
    user.run("--from notes").expect(2, "no .json, .yaml or .yml file");
    user.write("notes/deep/pods.json", r#"{"kind": "PodList", "items": ["#);
    user.run("--from notes").expect(2, "notes/deep/pods.json: it is cut short");
}
