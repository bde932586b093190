//! Global projects, read through Argo CD's API.

use serde_json::json;

use super::logged_in;
use crate::server::{Reply, Server, objects_of};
use crate::user::User;

const APP: &str = "global-project-window";

#[test]
fn window_of_a_global_project_is_seen_by_a_login_that_may_get_only_its_own_project() {
    for inherits in [true, false] {
        let objects = objects_of(APP);
        let argocd = Server::start(Vec::new(), move |request| {
            let find =
                |kind: &str, name: &str| objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name);
            match request.path.split('?').next().unwrap().trim_start_matches("/api/v1/") {
                "applications" => Reply::Json(json!({"items": [find("Application", APP)]})),
                "projects/global-project-window" => Reply::Json(json!(find("AppProject", APP))),
                "projects/global-project-window/globalprojects" if inherits => {
                    Reply::Json(json!({"items": [find("AppProject", "global-project-window-global")]}))
                }
                path if path.starts_with("projects/") => Reply::Status(403),
                _ => Reply::Json(json!({})),
            }
        });
        let run = logged_in(User::new(), &argocd, "t", "--plaintext").run(APP);
        assert_eq!(run.stdout.contains("[sync-window]"), inherits, "{}", run.stdout);
    }
}
