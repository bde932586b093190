//! How many requests a large target takes, and that its answer is that of a small one.

use serde_json::{Value, json};

use crate::server::{Reply, Request, Server, objects_of};
use crate::user::User;

const BROKEN: &str = "image-tag-missing";
const WELL: &str = "sidecar-healthy";

fn count(server: &Server, part: &str) -> usize {
    server.requests().iter().filter(|request| request.path.contains(part)).count()
}

/// The fixture with its name, wherever that stands, replaced.
fn renamed(fixture: &str, name: &str) -> Vec<Value> {
    serde_json::from_str(&json!(objects_of(fixture)).to_string().replace(fixture, name)).unwrap()
}

fn fleet(handle: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Server {
    let members = (0..40).map(|index| renamed(if index == 7 { BROKEN } else { WELL }, &format!("member-{index}")));
    Server::start(members.flatten().collect(), handle)
}

#[test]
fn fleet_shares_one_list_and_reads_only_the_pods_that_matter() {
    let server = fleet(|_| Reply::Usual);
    let user = User::of(&server);
    let live = user.run("--all -o json --record saved.json");
    user.run("--from saved.json -o json").expect(3, &live.expect(3, "image-not-found").stdout);
    assert_eq!(["/deployments", "/pods", "/events"].map(|part| count(&server, part)), [1, 1, 0]);
    let report: Value = serde_json::from_str(&live.stdout).unwrap();
    let small: Value = serde_json::from_str(&user.run("member-7 -o json").stdout).unwrap();
    for field in ["code", "count", "serving", "changed"] {
        assert_eq!(report["targets"][0]["findings"][0][field], small["targets"][0]["findings"][0][field]);
    }
}

#[test]
fn fleet_is_read_one_by_one_where_the_shared_list_is_forbidden_or_too_long() {
    let long = json!({"metadata": {"continue": "next", "remainingItemCount": 50_000}, "items": []});
    for reply in [Reply::Status(403), Reply::Json(long)] {
        let server = fleet(move |it| if it.path.contains("/v1/deployments") { reply.clone() } else { Reply::Usual });
        User::of(&server).run("--all").expect(3, "1 of 40 Applications is not rolled out");
        assert_eq!([count(&server, "/v1/deployments"), count(&server, "/deployments/api")], [1, 40]);
    }
}

#[test]
fn fleet_is_watched_with_a_few_watches() {
    let server = fleet(|it| if it.path.contains("watch=true") { Reply::Stream(String::new()) } else { Reply::Usual });
    User::of(&server).run("--all --wait --patience 2s").expect(1, "39 of 40 targets are rolled out");
    assert!((2..=6).contains(&count(&server, "watch=true")), "{:#?}", server.requests());
}

#[test]
fn pods_of_a_workload_whose_status_has_just_changed_are_read_even_in_a_fleet() {
    let mut objects: Vec<_> = (0..12).flat_map(|index| renamed(WELL, &format!("member-{index}"))).collect();
    let deployment = objects.iter_mut().find(|it| it["kind"] == "Deployment").unwrap();
    deployment["metadata"]["managedFields"] = json!([{"subresource": "status", "time": chrono::Utc::now()}]);
    let server = Server::start(objects, |_| Reply::Usual);
    User::of(&server).run("--all").expect(0, "all 12");
    // They can change a green, so they do not come from the watch cache.
    assert_eq!([count(&server, "/pods"), count(&server, "resourceVersion=0")], [1, 0]);
}

#[test]
fn crowded_namespace_is_read_by_owner() {
    const CRASH: &str = "crash-cause-in-log";
    let server = Server::start(objects_of(CRASH), |request| match &request.path {
        path if path.contains("/pods?limit") || path.contains("/events?limit") => {
            Reply::Json(json!({"metadata": {"continue": "next", "remainingItemCount": 9000}, "items": []}))
        }
        _ => Reply::Usual,
    });
    User::of(&server).run(CRASH).expect(3, "[crash-loop]").expect(3, "FATAL: no database");
    assert_eq!(["continue=", "/pods?labelSelector", "involvedObject.name"].map(|part| count(&server, part)), [0, 1, 1]);
}

/// An Application of twenty Deployments in one namespace, each a copy of the fixture's with its own `app` label.
fn large_application(fixture: &str) -> Vec<Value> {
    let (mut objects, parts): (Vec<_>, Vec<_>) =
        objects_of(fixture).into_iter().partition(|it| it["kind"] == "Application");
    let listed = objects[0]["status"]["resources"][0].take();
    let copy = |value: &Value, index: usize| -> Value {
        let text = value
            .to_string()
            .replace("\"api\"", &format!("\"app{index}\""))
            .replace("\"api-", &format!("\"app{index}-"));
        serde_json::from_str(&text.replace("\"uid\":\"", &format!("\"uid\":\"{index}-"))).unwrap()
    };
    objects[0]["status"]["resources"] = (0..20).map(|index| copy(&listed, index)).collect();
    objects[0]["status"]["operationState"]["syncResult"]["resources"] = json!([]);
    objects.extend((0..20).flat_map(|index| parts.iter().map(move |part| copy(part, index))));
    objects
}

fn paths(server: &Server, part: &str) -> Vec<String> {
    server.requests().into_iter().map(|request| request.path).filter(|path| path.contains(part)).collect()
}

#[test]
fn unfinished_deployments_of_one_namespace_share_a_selected_list_from_the_watch_cache() {
    let server = Server::start(large_application(BROKEN), |_| Reply::Usual);
    let run = User::of(&server).run(&format!("{BROKEN} -o json"));
    let report: Value = serde_json::from_str(&run.expect(3, "image-not-found").stdout).unwrap();
    let rows = report["targets"][0]["resources"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| row["pods"].as_array().unwrap().len()).collect::<Vec<_>>(), [4; 20]);
    for part in ["/pods?", "/replicasets?"] {
        let [path] = &paths(&server, part)[..] else { panic!("{:#?}", server.requests()) };
        assert!(path.contains("labelSelector=app+in+%28app0%2C") && path.contains("resourceVersion=0"), "{path}");
    }
}

#[test]
fn later_page_of_a_list_does_not_name_a_resource_version() {
    let server = Server::start(large_application(BROKEN), |request| match &request.path {
        path if path.contains("continue=") && path.contains("resourceVersion") => Reply::Status(400),
        path if path.contains("resourceVersion=0") => {
            Reply::Json(json!({"metadata": {"continue": "next"}, "items": []}))
        }
        _ => Reply::Usual,
    });
    User::of(&server).run(BROKEN).expect(3, "[image-not-found]");
    assert_eq!(count(&server, "continue=next"), 2);
}

#[test]
fn blocked_never_rests_on_the_watch_cache() {
    const INVALID: &str = "image-name-invalid";
    let server = Server::start(large_application(INVALID), |_| Reply::Usual);
    User::of(&server).run(INVALID).expect(1, "BLOCKED");
    let from_cache: Vec<_> = paths(&server, "/pods?").iter().map(|it| it.contains("resourceVersion=0")).collect();
    assert_eq!(from_cache, [true, false]);

    // Here only the cache still holds the failing pods.
    let server = Server::start(large_application(INVALID), |request| match &request.path {
        path if path.contains("/pods?") && !path.contains("resourceVersion=0") => Reply::Json(json!({"items": []})),
        _ => Reply::Usual,
    });
    let run = User::of(&server).run(INVALID);
    assert!(run.code == 3 && !run.stdout.contains("[image-invalid]"), "{}", run.stdout);
}

#[test]
fn fleet_whose_members_are_all_unfinished_does_not_list_the_clusters_pods() {
    let members = (0..30).flat_map(|index| renamed(BROKEN, &format!("member-{index}")));
    let server = Server::start(members.collect(), |_| Reply::Usual);
    User::of(&server).run("--all").expect(3, "[image-not-found]");
    assert_eq!(["/v1/pods", "/pods?labelSelector", "/deployments"].map(|part| count(&server, part)), [0, 30, 1]);
}

#[test]
fn applications_in_unknown_namespaces_are_searched_for_with_one_list() {
    let mut objects: Vec<_> = (0..5).flat_map(|index| renamed(WELL, &format!("member-{index}"))).collect();
    objects
        .iter_mut()
        .filter(|it| it["kind"] == "Application")
        .for_each(|it| it["metadata"]["namespace"] = "team".into());
    let server = Server::start(objects, |_| Reply::Usual);
    User::of(&server).run("member-0 member-1 member-3").expect(0, "all 3");
    assert_eq!(count(&server, "/v1alpha1/applications"), 1);
}
