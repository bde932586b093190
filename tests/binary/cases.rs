//! The saved production failures in `tests/cases`, each held to its `expect.json`.

use std::path::Path;
use std::time::SystemTime;

use rollout_why::testing::{Time, items};
use serde_json::Value;

use crate::user::User;

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}

/// Whether `value` holds the text, or any one of a list of texts.
fn says(value: &Value, words: &Value) -> bool {
    let text = strings(value).join(" ").to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    strings(words).iter().any(|words| text.contains(&words.to_lowercase()))
}

fn faults(folder: &Path) -> Vec<String> {
    let expect: Value = serde_json::from_slice(&std::fs::read(folder.join("expect.json")).unwrap()).unwrap();
    let user = User::new();
    user.write("input.yaml", std::fs::read(folder.join("input.yaml")).unwrap());
    let at: Time = expect["at"].as_str().unwrap().parse().unwrap();
    std::fs::File::options()
        .write(true)
        .open(user.path("input.yaml"))
        .unwrap()
        .set_modified(SystemTime::from(at))
        .unwrap();
    let output = user.plugin("--from input.yaml -o json").args(strings(&expect["args"])).output().unwrap();
    let Ok(report) = serde_json::from_slice::<Value>(&output.stdout) else {
        return vec![String::from_utf8_lossy(&output.stderr).into_owned()];
    };
    let findings: Value = items(&report["targets"]).iter().flat_map(|it| items(&it["findings"])).cloned().collect();
    let (first, codes) = (&findings[0], items(&findings).iter().map(|it| it["code"].clone()).collect::<Value>());
    let is_one_of = |key: &str, value: &Value| strings(&expect[key]).iter().any(|it| value == it);
    let checks = [
        ("verdict", is_one_of("verdict", &report["verdict"])),
        ("code", expect["code"].is_null() || is_one_of("code", &codes[0])),
        ("not_code", !items(&codes).iter().any(|code| is_one_of("not_code", code))),
        ("findings_at_most", expect["findings_at_most"].as_u64().is_none_or(|most| items(&codes).len() as u64 <= most)),
        (
            "mentions",
            items(&expect["mentions"]).iter().all(|it| says(if first.is_null() { &report } else { first }, it)),
        ),
        ("anywhere", items(&expect["anywhere"]).iter().all(|it| says(&report, it))),
        ("never", !says(&findings, &expect["never"])),
        ("advises", items(&expect["advises"]).iter().all(|it| says(&first["next"], it))),
        ("never_advises", !says(&first["next"], &expect["never_advises"])),
        ("secrets", !says(&report, &expect["secrets"])),
    ];
    let failed = checks.into_iter().filter(|(_, holds)| !holds);
    failed.map(|(key, _)| format!("{key}: {}, but it is {} {codes}", expect[key], report["verdict"])).collect()
}

fn check(group: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(group);
    let cases: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let named = |case: &Path| faults(case).iter().map(|it| format!("{}: {it}\n", case.display())).collect::<String>();
    let faults: String = cases.iter().map(|case| named(case)).collect();
    assert!(faults.is_empty() && !cases.is_empty(), "\n{faults}");
}

macro_rules! groups {
    ($($group:ident)*) => {
        $(#[test]
        fn $group() {
            check(stringify!($group));
        })*
    };
}

groups!(admission argocd flux hooks images meshes nodes operators restarts rollouts traffic);
