//! `--refresh` on an Application that has a source hydrator.

use serde_json::json;

use crate::server::{Reply, Server, objects_of};
use crate::user::User;

#[test]
fn refresh_asks_a_hydrator_to_look_at_the_dry_source() {
    let mut objects = objects_of("sync-one-of-two");
    for application in objects.iter_mut().filter(|object| object["kind"] == "Application") {
        application["spec"]["sourceHydrator"] = json!({"drySource": application["spec"]["source"]});
    }
    let server = Server::start(objects, |_| Reply::Usual);
    User::of(&server).run("sync-one-of-two --refresh").expect(3, "hydrat");
    let writes: Vec<_> = server.requests().into_iter().filter(|it| it.method != "GET").map(|it| it.body).collect();
    let patch = |name: &str| json!({"metadata": {"annotations": {format!("argocd.argoproj.io/{name}"): "normal"}}});
    assert_eq!(writes, ["refresh", "hydrate"].map(|name| patch(name).to_string()));
}
