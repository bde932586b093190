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
    assert_eq!(count(&server, "/pods"), 1);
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
