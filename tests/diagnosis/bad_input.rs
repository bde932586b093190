//! Input as people really save it reads like clean input, and anything else gives an error that names the cause.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rollout_why::testing::{Time, dump, parse_duration, yaml};
use serde_json::{Value, json};

use crate::recorded::{load, report_of};

const MESSAGES: [&str; 10] = [
    "$ kubectl get deploy,rs,pods -o yaml",
    "```yaml",
    "Warning: v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice",
    r#"E1226 21:13:20.860331   11141 memcache.go:265] "Unhandled Error" err="couldn't get resource list: {[""#,
    "I0102 03:04:05.000000       7 request.go:697] Waited for 1.1s due to client-side throttling",
    "I0102 03:04:05.000000       7 round_trippers.go:527] \"Request\" headers=<\n\tAccept: application/json\n >",
    r#"Error from server (Forbidden): nodes is forbidden: User "jo" cannot list resource "nodes""#,
    "No resources found in shop namespace.",
    r#"{"level":"warning","msg":"Failed to invoke grpc call. Use flag --grpc-web","time":"2026-01-02T03:04:05Z"}"#,
    "WARNING: Kubernetes configuration file is group-readable. This is insecure.",
];

/// Reads on a stack as large as a main thread's. An unoptimised YAML parser needs more than a test's thread has.
fn refusal(text: &str) -> String {
    let (text, thread) = (text.to_owned(), std::thread::Builder::new().stack_size(8 << 20));
    thread.spawn(move || dump::read(&text, Time::UNIX_EPOCH).map(drop)).unwrap().join().unwrap().unwrap_err()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn messages_before_between_and_after_outputs_change_nothing(
        outputs in prop::collection::vec((prop::option::of(prop::sample::select(&MESSAGES[..])), 0..3), 3),
        last in prop::sample::select(&MESSAGES[..]),
        newline in prop::sample::select(&["\n", "\r\n"][..]),
    ) {
        let mut recorded = load("policy-denies-deployment");
        let list = |items: &[Value]| json!({"apiVersion": "v1", "kind": "List", "items": items});
        let (objects, mut text) = (recorded.objects(), String::new());
        for (items, (message, form)) in objects.chunks(objects.len().div_ceil(3)).zip(outputs) {
            text.extend(message.map(|message| format!("{message}\n")));
            text += &[format!("{:#}\n", list(items)), format!("{}\n", list(items)), yaml::to_string(&list(items)).unwrap()][form as usize];
        }
        let report = |text: &str| json!(report_of(text, recorded.time()));
        prop_assert_eq!(report(&format!("{text}{last}\n").replace('\n', newline)), report(&list(&objects).to_string()));
    }

    #[test]
    fn aliases_that_multiply_are_refused(width in 6..40usize, depth in 9..40usize, leaf in 1..20_000usize) {
        let levels = (1..depth).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(width)));
        let text = format!("apiVersion: v1\nkind: Pod\na0: &a0 {}\n{}", "x".repeat(leaf), levels.collect::<String>());
        prop_assert!(refusal(&text).contains("aliases expand"), "{}", refusal(&text));
    }

    #[test]
    fn deep_nesting_is_refused(depth in 130..50_000usize, form in 0..5usize) {
        let text = [
            format!("{}{}", "[".repeat(depth), "]".repeat(depth)),
            format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth)),
            format!("spec: {}{}", "[".repeat(depth), "]".repeat(depth)),
            format!("spec: {}1{}", "{a: ".repeat(depth), "}".repeat(depth)),
            format!("spec:\n{}x", "- ".repeat(depth)),
        ];
        prop_assert!(refusal(&text[form]).contains("128 levels"), "{}", refusal(&text[form]));
    }

    #[test]
    fn no_text_makes_the_reader_panic(
        pieces in prop::collection::vec(
            prop::sample::select(&[
                "---", "...", "\n", "\r\n", " ", "\t", "{", "}", "[", "]", "\"", "- ", ": ", "items", "kind", "List", "&a",
                "*a", "#", "µ", "\u{feff}", "\u{a0}", "==== START logs for container a of pod b/c ====\n", "Warning: ",
            ][..]),
            0..400,
        ),
    ) {
        for text in pieces.chunks(10).map(<[_]>::concat) {
            prop_assert!(!refusal(&text).is_empty());
        }
    }

    #[test]
    fn no_text_makes_the_duration_parser_panic(texts in prop::collection::vec("[-+0-9.]{0,20}([nuµμms h]|\\PC){0,3}[0-9.]{0,20}[hms]?", 50)) {
        for text in texts.iter().filter(|text| !text.replace(['µ', 'μ'], "").is_ascii()) {
            prop_assert_eq!(parse_duration(text), None);
        }
        texts.iter().for_each(|text| _ = parse_duration(text));
    }
}

#[test]
fn microseconds_are_read_as_go_writes_them() {
    assert_eq!(["5µs", "5μs", "5us"].map(parse_duration), [Some(Duration::from_micros(5)); 3]);
    assert_eq!(parse_duration("1281023h1281023h1281023h"), None);
}

#[test]
fn file_with_only_an_error_quotes_it() {
    assert!(refusal("error: You must be logged in to the server\n").contains("You must be logged in"));
}

#[test]
fn error_names_the_line_of_the_file() {
    let first = "Warning: old\napiVersion: v1\nkind: Pod\n---\n";
    assert!(refusal(&format!("{first}kind: Pod\nspec: a: b\n")).contains("at line 6"));
    assert!(refusal(&format!("{first}{{\n\"kind\":,,\n}}")).contains("at line 6"));
}

#[test]
fn manifests_are_read_as_helm_and_argocd_print_them() {
    let text = "\
Pulled: example.com/charts/shop:1.0.0
Digest: sha256:0a1b
coalesce.go:286: warning: cannot overwrite table with non table for shop.env (map[])
---
# Source: shop/templates/disabled.yaml

--- # Source: shop/templates/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: no
  labels: &labels {app: old, app: api, 8080: port}
  annotations:
    <<: *labels
    script: |
      ---
      Warning: kept
---
null
---
apiVersion: v1
items:
- metadata:
    name: 12e45678
kind: ServiceList
...
";
    let objects = dump::manifests(text).unwrap();
    let labels = json!({"app": "api", "8080": "port"});
    assert_eq!([&objects[0]["metadata"]["name"], &objects[0]["metadata"]["labels"]], [&json!("no"), &labels]);
    assert_eq!(objects[0]["metadata"]["annotations"]["script"], "---\nWarning: kept\n");
    assert_eq!(objects[1..], [json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "12e45678"}})]);
}

#[test]
fn error_in_a_manifest_does_not_quote_a_secret() {
    let secret = "apiVersion: v1\nkind: Secret\nstringData:\n  password: ";
    let values =
        ["\"hunter2", "hunter2: a: b", "*hunter2", "!!int hunter2", "{{ hunter2 }}", "\"\\hunter2\"", "!hunter2!a b"];
    let others = [r#"{"kind": "Secret", "data": {"a": hunter2"#, "hunter2", "- hunter2", "items: [hunter2]"];
    for text in values.map(|value| format!("{secret}{value}\n")).into_iter().chain(others.map(String::from)) {
        let error = dump::manifests(&text).unwrap_err();
        assert!(!error.contains("unter2"), "{error}");
    }
}

#[test]
fn object_that_no_cluster_could_hold_is_refused_and_a_list_as_large_is_not() {
    let object = |values: usize| format!(r#"{{"kind": "A", "apiVersion": "v1", "spec": [{}0]}}"#, "0,".repeat(values));
    assert!(refusal(&object(2_000_000)).contains("more than the limit of 2000000 values"));
    assert_eq!(dump::manifests(&format!(r#"{{"items": [{0}, {0}]}}"#, object(1_000_001))).unwrap().len(), 2);
}
