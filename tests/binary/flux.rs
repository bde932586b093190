//! The requests that Flux's objects cost, and those that `--refresh` makes.

use serde_json::{Value, json};

use crate::server::{Reply, Request, Server, objects_of};
use crate::user::User;

const TARGET: &str = "kustomization/apps -n flux-healthy";

fn patches(server: &Server) -> Vec<Request> {
    server.requests().into_iter().filter(|request| request.method != "GET").collect()
}

#[test]
fn cluster_without_flux_is_asked_neither_for_it_nor_for_discovery() {
    let server = Server::of("image-tag-missing");
    for arguments in ["image-tag-missing", "deploy/api -n image-tag-missing"] {
        User::of(&server).run(arguments).expect(3, "image-not-found");
    }
    let is_extra = |it: &&Request| it.path.contains("fluxcd") || ["/api", "/apis"].contains(&it.path.as_str());
    assert_eq!(server.requests().iter().find(is_extra).map(|it| &it.path), None);
}

#[test]
fn refresh_asks_the_source_and_then_the_target_and_forces_nothing() {
    let server = Server::of("flux-healthy");
    User::of(&server).run(&format!("{TARGET} --refresh")).expect(0, "HEALTHY");
    let patches = patches(&server);
    let names: Vec<_> = patches.iter().map(|it| it.path.rsplit('/').next().unwrap()).collect();
    assert_eq!(names, ["fleet", "apps"]);
    for patch in patches {
        let body: Value = serde_json::from_str(&patch.body).unwrap();
        let annotations = body["metadata"]["annotations"].as_object().unwrap();
        assert_eq!(annotations.keys().collect::<Vec<_>>(), ["reconcile.fluxcd.io/requestedAt"]);
    }
}

/// The objects of `flux-healthy`, with one field of a kind set.
fn with(mut objects: Vec<Value>, kind: &str, [part, field]: [&str; 2], value: Value) -> Vec<Value> {
    objects.iter_mut().filter(|it| it["kind"] == kind).for_each(|it| it[part][field] = value.clone());
    objects
}

fn asked(server: &Server) -> Vec<String> {
    patches(server).iter().map(|it| it.path.rsplit('/').next().unwrap().to_owned()).collect()
}

fn with_values() -> Vec<Value> {
    let values = json!([{"kind": "ConfigMap", "name": "settings"}]);
    with(objects_of("flux-healthy"), "HelmRelease", ["spec", "valuesFrom"], values)
}

fn with_newer_commit(objects: Vec<Value>) -> Vec<Value> {
    let artifact =
        json!({"revision": "main@sha1:b86e04a1d95c3f7208e4b6a90c1d7f35e2a84c60", "lastUpdateTime": chrono::Utc::now()});
    with(objects, "GitRepository", ["status", "artifact"], artifact)
}

#[test]
fn release_that_takes_values_is_asked_once_they_have_been_applied() {
    let server = Server::start(with_values(), |_| Reply::Usual);
    User::of(&server).run(&format!("{TARGET} --wait")).expect(0, "HEALTHY");
    assert_eq!(asked(&server), ["fleet", "apps", "api"]);

    let server = Server::start(with_newer_commit(with_values()), |_| Reply::Usual);
    User::of(&server).run(&format!("{TARGET} --refresh")).expect(3, "has not applied yet");
    assert_eq!(asked(&server), ["fleet", "apps"]);

    let is_refused = |request: &Request| request.method == "PATCH" && request.path.contains("helmreleases");
    let server = Server::start(with_values(), move |it| if is_refused(it) { Reply::Status(403) } else { Reply::Usual });
    User::of(&server).run(&format!("{TARGET} --refresh")).expect(0, "could not be asked");
}

#[test]
fn refresh_of_a_release_starts_with_the_kustomization_that_applies_it() {
    let run = |server: &Server| User::of(server).run("helmrelease/api -n flux-healthy --refresh");
    let server = Server::of("flux-healthy");
    run(&server).expect(0, "HEALTHY");
    assert_eq!(asked(&server), ["fleet", "apps", "charts", "flux-healthy-api", "api"]);

    let objects = with_newer_commit(objects_of("flux-healthy"));
    run(&Server::start(objects.clone(), |_| Reply::Usual)).expect(3, "Kustomization/apps, which applies it");

    let failed = json!([{"type": "Ready", "status": "False", "reason": "BuildFailed", "message": "yaml: line 3: bad"}]);
    let objects = with(objects, "Kustomization", ["status", "conditions"], failed);
    run(&Server::start(objects, |_| Reply::Usual)).expect(3, "yaml: line 3");
}

#[test]
fn refresh_that_is_forbidden_withholds_green_unless_the_revision_is_named() {
    let refuse = |request: &Request| if request.method == "PATCH" { Reply::Status(403) } else { Reply::Usual };
    let server = Server::start(objects_of("flux-healthy"), refuse);
    User::of(&server).run(&format!("{TARGET} --refresh")).expect(4, "right to patch");
    User::of(&server).run(&format!("{TARGET} --refresh --revision 3f1c9d2")).expect(0, "HEALTHY");
}

#[test]
fn source_is_a_target_of_its_own() {
    let server = Server::of("flux-healthy");
    let run = |flags: &str| User::of(&server).run(&format!("gitrepository/fleet -n flux-healthy {flags}"));
    run("").expect(0, "3f1c9d2");
    run("--revision b86e04a").expect(3, "revision-pending");
    assert!(patches(&server).is_empty() && !server.was_asked_for("kustomizations"));
}

#[test]
fn walking_up_names_the_deployer_and_the_revision_that_is_live() {
    for (fixture, manager) in [
        ("flux-kustomization-pod-fails", "Kustomization flux-kustomization-pod-fails/apps at b86e04a"),
        ("flux-release-pod-fails", "HelmRelease flux-release-pod-fails/api at 1.5.0"),
    ] {
        let user = User::of(&Server::of(fixture));
        user.run(&format!("deploy/api -n {fixture}")).expect(3, manager);
    }
}

#[test]
fn commit_reaches_a_release_through_the_kustomization_that_applies_it() {
    let user = User::of(&Server::of("flux-healthy"));
    user.run("helmrelease/api -n flux-healthy --revision 3f1c9d2").expect(0, "HEALTHY");
    user.run("helmrelease/api -n flux-healthy --revision b86e04a").expect(3, "revision-pending");
}

#[test]
fn more_releases_of_a_large_tree_cost_no_more_requests() {
    let requests = |count: usize| {
        let mut objects = objects_of("flux-healthy");
        let first = |kind: &str| objects.iter().find(|it| it["kind"] == kind).unwrap().clone();
        let (mut release, mut chart, mut top) = (first("HelmRelease"), first("HelmChart"), first("Kustomization"));
        for index in 0..count {
            release["metadata"]["name"] = format!("r{index}").into();
            release["metadata"]["uid"] = format!("uid-{index}").into();
            chart["metadata"]["name"] = format!("flux-healthy-r{index}").into();
            let entry = json!({"id": format!("flux-healthy_r{index}_helm.toolkit.fluxcd.io_HelmRelease"), "v": "v2"});
            top["status"]["inventory"]["entries"].as_array_mut().unwrap().push(entry);
            objects.extend([release.clone(), chart.clone()]);
        }
        objects.insert(0, top);
        let server = Server::start(objects, |_| Reply::Usual);
        User::of(&server).run(TARGET).expect(0, "HEALTHY");
        server.requests().len()
    };
    assert_eq!(requests(12), requests(60));
}
