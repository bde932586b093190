//! What is hidden in a spec, and what `--no-logs` withholds, appears neither in the report nor in the recording.

use serde_json::{Value, json};

use crate::server::{Reply, Server, objects_of};
use crate::user::User;

const CRASH: &str = "crash-cause-in-log";

fn edited(fixture: &str, edit: impl Fn(&str, &mut Value)) -> Vec<Value> {
    let mut objects = objects_of(fixture);
    objects.iter_mut().for_each(|object| edit(object["kind"].clone().as_str().unwrap(), object));
    objects
}

/// The report and the recording, read live and from a file.
fn outputs(objects: Vec<Value>, flags: &str) -> [String; 2] {
    let user = User::of(&Server::start(objects.clone(), |_| Reply::Usual));
    user.write("objects.json", json!(objects).to_string());
    [CRASH, "--from objects.json"].map(|source| {
        let run = user.run(&format!("{source} {flags} --record saved.json"));
        run.expect(3, "[crash-loop]").stdout.clone() + &user.read("saved.json")
    })
}

/// The Application is read before the pod whose values it repeats, and the Events together with it.
fn repeating(container: &Value, text: &str) -> Vec<Value> {
    edited(CRASH, |kind, object| match kind {
        "Pod" => {
            object["spec"]["containers"][0].as_object_mut().unwrap().extend(container.as_object().unwrap().clone())
        }
        "Event" => object["message"] = text.into(),
        "Application" => object["status"]["operationState"]["message"] = text.into(),
        _ => {}
    })
}

fn env(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

#[test]
fn hidden_credential_is_masked_wherever_it_is_repeated() {
    let env = env(&[
        ("DB_PASSWORD", "hunter2"),
        ("ADMIN_PASS", "correct-horse"),
        ("SMTP_PASSWORD", r#"qu"ote\d"#),
        ("DATABASE_URL", "postgres://app:in-a-url-9@db/orders"),
        ("CONNECTION", "Server=db;Password=InAString7;Timeout=5"),
        ("STRIPE", "sk_4eC39HqLyjWDarjtT1zdp7dc"),
        ("LICENSE_KEY", "ABCD-1234"),
    ]);
    let container = json!({"env": env, "args": ["--token", "after-flag-1", "--api-key=with-flag-2"]});
    let text = r#"saw hunter2 correct-horse "qu\"ote\\d" in-a-url-9 InAString7 sk_4eC39HqLyjWDarjtT1zdp7dc ABCD-1234 after-flag-1 with-flag-2."#;
    let masked = format!(r#"saw [redacted] [redacted] \"[redacted]\"{}."#, " [redacted]".repeat(6));
    for output in outputs(repeating(&container, text), "") {
        assert!(
            output.matches("saw ").count() > 1 && output.matches("saw ").count() == output.matches(&masked).count(),
            "{output}"
        );
    }
}

#[test]
fn short_values_names_and_addresses_are_not_masked() {
    let env = env(&[
        ("POSTGRES_PASSWORD", "postgres"),
        ("PIN_TOKEN", "123456"),
        ("DB", "orders_v2"),
        ("DB_HOST", "db.c9a1k2c3.example.com:5432"),
        ("TLS_SECRET", "shop-certificate"),
        ("tlsSecret", "shop-tls-v2"),
        ("PROXY_PASS", "http://backend:8080"),
        ("CACHE_BYPASS", "10.0.0.1"),
        ("BUILD", "3f9c2ab1"),
        ("APP_PASSWORD", CRASH),
    ]);
    let text = format!(
        "postgres 91234567 orders_v2 db.c9a1k2c3.example.com:5432 shop-certificate app:3f9c2ab1 {CRASH} \
        shop-tls-v2 http://backend:8080 10.0.0.1"
    );
    for output in outputs(repeating(&json!({"env": env, "image": "app:3f9c2ab1"}), &text), "") {
        assert!(output.contains(&text) && !output.contains("[redacted]"), "{output}");
    }
}

fn terminated_with(policy: &str, message: &str) -> Vec<Value> {
    edited(CRASH, |kind, object| match kind {
        "Pod" => {
            object["spec"]["containers"][1]["terminationMessagePolicy"] = policy.into();
            for state in ["state", "lastState"] {
                if let Some(run) = object.pointer_mut(&format!("/status/containerStatuses/1/{state}/terminated")) {
                    run["message"] = format!("{message}\n").into();
                }
            }
        }
        "Application" => object["status"]["operationState"]["message"] = message.into(),
        _ => {}
    })
}

#[test]
fn no_logs_withholds_a_termination_message_only_if_it_may_come_from_the_log() {
    const LINE: &str = "cannot bill customer 4711";
    for (policy, flags, is_shown) in [
        ("FallbackToLogsOnError", "--no-logs", false),
        ("FallbackToLogsOnError", "", true),
        ("File", "--no-logs", true),
    ] {
        for output in outputs(terminated_with(policy, LINE), flags) {
            assert_eq!(output.contains(LINE), is_shown, "{policy} {flags}: {output}");
        }
    }
}

#[test]
fn no_logs_takes_the_logs_out_of_a_recording_that_is_recorded_again() {
    let objects = terminated_with("FallbackToLogsOnError", "FATAL: out of luck");
    let user = User::of(&Server::start(objects, |_| Reply::Usual));
    user.run(&format!("{CRASH} --record first.json")).expect(3, "FATAL: no database");
    let run = user.run("--from first.json --no-logs --record second.json");
    assert!(!run.expect(3, "[crash-loop]").stdout.contains("FATAL") && !user.read("second.json").contains("FATAL"));
}

#[test]
fn json_and_yaml_hold_no_control_character() {
    let objects = edited(CRASH, |kind, object| match kind {
        "Application" => object["status"]["sync"]["status"] = "Syn\u{1b}[31m\u{9b}\u{202e}c\"é\"".into(),
        "Pod" => object["status"]["containerStatuses"][1]["state"] = json!({"waiting": {"reason": "Odd\r\u{202e}One"}}),
        _ => {}
    });
    let user = User::of(&Server::start(objects, |_| Reply::Usual));
    for format in ["json", "yaml"] {
        let output = user.run(&format!("{CRASH} -o {format}")).stdout;
        let report = rollout_why::testing::yaml::documents(&output).unwrap().remove(0);
        assert_eq!(report["targets"][0]["sync"], "Sync\"é\"", "{output}");
        assert!(output.contains("OddOne") && output.starts_with('{') == (format == "json"), "{output}");
    }
}

#[test]
fn usage_error_repeats_no_command_to_a_ci_runner() {
    let mut command = User::new().plugin("--timeout");
    let output = command.current_dir("/").arg("1\n::set-output name=a::b\n##[error]c").output().unwrap();
    let run = crate::user::Run::from(output);
    run.expect(2, "set-output name=a").expect(2, "try '--help'");
    assert!(!run.stderr.contains("\n::") && !run.stderr.contains("##["), "{}", run.stderr);
}
