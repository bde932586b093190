//! Made-up secrets, planted throughout specs, logs and refused manifests, reach no output and no recording.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::server::{Reply, Server, objects_of};
use crate::user::User;

const CRASH: &str = "crash-cause-in-log";
/// Stands for a secret in the texts below. Each place gets one of its own.
const PLACE: &str = "§";

/// No spec holds these secrets, so only their surroundings mark them.
const LOG_LINES: [&str; 36] = [
    "password=§ user=jo",
    "DB_PASS='§'",
    "ENCRYPTION_KEY = §",
    r#"{"msg":"login with password=\"§\" failed"}"#,
    "\u{1b}[36mpassword\u{1b}[0m=§",
    r#"{"log":"\u001b[36mtoken\u001b[0m=§"}"#,
    "{'user': 'jo', 'password': '§'}",
    r#"password: "§""#,
    "  password: §",
    "using token: § for jo",
    "{User:jo Password:§ Port:5432}",
    "{APIKey:§}",
    r#"{"jwt_secret": "§"}"#,
    r#"{"secretKey":"§"}"#,
    r#"{"body":"{\"password\":\"§\"}"}"#,
    r#"{"a":"{\"b\":\"{\\\"client_secret\\\":\\\"§\\\"}\"}"}"#,
    r#"{:password=>"§"}"#,
    "[password] => §",
    "authorization: bearer §",
    "Authorization: Token §",
    "X-Api-Key: §",
    "postgres://app:§@db/orders",
    r#"{"dsn":"postgres:\/\/app:§@db\/orders"}"#,
    "app:§@tcp(db)/orders",
    "Server=db;Password=§;Timeout=5",
    "GET /callback?access_token=§&page=2",
    "+ mysql -h db -p§ orders",
    "+ curl -s -u jo:§ https://example.com",
    "+ redis-cli -h cache -a § ping",
    "+ migrate --db-password §",
    "+ docker login -u jo -p § example.com",
    "charging with sk_live_§0000",
    "posting as xoxb-1234-§",
    "POST https://hooks.slack.com/services/T0001/B0001/§",
    r#"{"auths":{"example.com":{"auth":"§"}}}"#,
    "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----",
];

/// Gives each place a secret that starts with `stem`.
fn plant(text: &str, stem: &str) -> String {
    let mut parts = text.split(PLACE);
    let first = parts.next().unwrap().to_owned();
    parts.enumerate().fold(first, |text, (number, part)| format!("{text}{stem}{number}x{part}"))
}

fn planted(value: &Value, stem: &str) -> Value {
    serde_json::from_str(&plant(&value.to_string(), stem)).unwrap()
}

/// Runs the command in each format, and checks all that it writes. The recording must also replay to the same report.
#[track_caller]
fn check(user: &User, command: &str, stem: &str, code: i32, words: &str) {
    let run = user.run(&format!("{command} -o json --record saved.json"));
    assert_eq!(user.run("--from saved.json -o json").stdout, run.expect(code, words).stdout);
    let others = ["text", "markdown"].map(|format| user.run(&format!("{command} -o {format}")).stdout);
    let written = [run.stdout, run.stderr, user.read("saved.json"), others.concat()].concat();
    let leaks: Vec<_> = written.lines().filter(|line| line.contains(stem)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

fn custom_resources(field: &str) -> [Value; 3] {
    let resource = |api_version: &str, kind: &str, spec: Value| {
        let annotations = json!({"kubernetes.io/change-cause": "kubectl set env deploy/api LOGIN=§", field: "§"});
        let metadata = json!({"name": "shop", "namespace": CRASH, "annotations": annotations});
        let status = json!({"lastAppliedSpec": {field: "§"}, "observedConfig": "§"});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
    };
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "data": {"name": "§"}, "stringData": {"b": "§"}});
    [
        resource(
            "example.com/v1",
            "Widget",
            json!({"embedded": [secret], "password": {"value": "§"}, field: {"deep": [{field: "§"}, "§"]}}),
        ),
        resource("helm.cattle.io/v1", "HelmChart", json!({"set": {"smtp.login": "§", field: "§"}})),
        resource("kustomize.toolkit.fluxcd.io/v1", "Kustomization", json!({"postBuild": {"substitute": {"url": "§"}}})),
    ]
}

/// Containers with a mistake that makes the API server quote them.
fn malformed_containers(field: &str) -> Value {
    json!([
        {"command": "mysql -p§", "args": "§ §"},
        {"env": [{"name": "A", "valueFrom": "§"}, {"name": "KEY=§"}, {"name": "B", "Value": "§"}, {"value": "§"}]},
        {"env": [{"A": "§"}, {"name": "C", field: "§&<\"§"}, {"name": "D", "value": "§\n§"}]},
        {"env": "A=§"},
        {"env": ["A=§"]},
        {"env": {"A": "§"}},
        {"readinessProbe": {"httpGet": {"httpHeaders": {"X-Login": "§"}}}},
        {"livenessProbe": {"httpGet": {"httpHeaders": ["X-Login: §"]}}},
    ])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn none_comes_out_of_a_spec_or_a_log(
        stem in "[A-Z][a-z]{3}[0-9][A-Za-z0-9]{8,20}",
        field in "[a-z]{7,12}",
        lines in Just(LOG_LINES.to_vec()).prop_shuffle(),
    ) {
        let mut objects = objects_of(CRASH);
        for object in objects.iter_mut().filter(|object| object["kind"] != "Event") {
            object["metadata"]["annotations"][&field] = "§".into();
            if object["kind"] == "Application" {
                object["spec"][&field] = "§".into();
            }
        }
        objects.extend(custom_resources(&field));
        let mut objects: Vec<_> = objects.iter().map(|object| planted(object, &stem)).collect();
        let pod = objects.iter_mut().find(|object| object["kind"] == "Pod").unwrap();
        pod["spec"]["containers"][1]["command"] = json!(["mysql", format!("-p{stem}flag")]);
        pod["spec"]["containers"][1]["env"] = json!([
            {"name": "SMTP_PASSWORD", "value": format!("{stem}&<go>")},
            {"name": "CONFIG", "value": json!({"db": {"password": format!("{stem}-in json")}}).to_string()},
        ]);
        let repeated = format!(r"{stem}flag {stem}\u0026\u003cgo\u003e {stem}-in json");
        let log = format!("{}\nFATAL: {repeated} was refused\n", plant(&lines.join("\n"), &stem));
        let subject = format!("logs for container worker of pod {CRASH}/{} ====\n", pod["metadata"]["name"].as_str().unwrap());

        let dump = format!("{}\n==== START {subject}{log}==== END {subject}", json!(objects));
        let user = User::of(&Server::start(objects, move |request| {
            if request.path.contains("/log?") { Reply::Text(200, log.clone()) } else { Reply::Usual }
        }));
        user.write("dump", dump);
        for source in [CRASH, "--from dump"] {
            check(&user, source, &stem, 3, "FATAL: [redacted] [redacted] [redacted] was refused");
        }
    }

    #[test]
    fn none_comes_out_of_a_refused_manifest(stem in "[a-z]{8,20}", field in "[a-z]{7,12}") {
        let template = json!({"spec": {"containers": malformed_containers(&field)}});
        let manifests = json!([
            {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"}, "spec": {"template": template}},
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "text"}, "data": "A=§"},
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "list"}, "data": ["A=§"]},
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "key"}, "data": {"A=§": ""}},
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "misspelt"}, &field: {"A": "§"}},
        ]);
        let (server_stem, misspelt) = (stem.clone(), field.clone());
        // The server quotes the whole spec as Go's JSON, and a value of the wrong type as a server-side apply does.
        let user = User::of(&Server::start(Vec::new(), move |request| {
            let Ok(sent) = serde_json::from_str::<Value>(&request.body) else { return Reply::Usual };
            let quoted = json!([sent["spec"], sent["data"]]).to_string().replace('&', "\\u0026").replace('<', "\\u003c");
            let message = format!(
                "failed to create typed patch object {quoted}: .{misspelt}: expected list, got &{{{server_stem} {{a}} b}}"
            );
            Reply::Text(400, json!({"kind": "Status", "message": message}).to_string())
        }));
        user.write("change.json", planted(&manifests, &stem).to_string());
        check(&user, "--preflight -f change.json", &stem, 1, "expected list, got &{[redacted]}");
    }
}
