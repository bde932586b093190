//! The API server's message for a refusal: recovers it from what kubectl prints, and takes the manifest's values out.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::json::plain;
use crate::snapshot::Redactor;
use crate::snapshot::credentials::{masked, scrub};
use crate::snapshot::redact::Search;

/// A shorter value occurs in a message by chance.
const SHORTEST_VALUE: usize = 4;
/// The words by which refusals are told apart. They stay even if an env var has one as its value.
const SERVERS_WORDS: &str = "admission webhook denied request violates exceeded quota failed calling invalid forbidden \
                             found exists namespaces limited used requested memory default true false already cannot account name \
                             field immutable unknown expected required";

/// `None` if kubectl failed before the API server could judge. `file` is the one that kubectl was given. These are the
/// words of kubectl 1.34.
pub fn of_kubectl(stderr: &str, file: &str) -> Option<String> {
    let starts = ["Error from server", "The ", "error: resource mapping not found"];
    let lines = stderr.lines().skip_while(|line| !starts.iter().any(|start| line.starts_with(start)));
    let said = lines.collect::<Vec<_>>().join("\n").replace(&format!("error when creating {file:?}: "), "");
    let Some((object, causes)) = said.strip_prefix("The ").and_then(|text| text.split_once(" is invalid: ")) else {
        return said.split_once(": ").filter(|_| !said.starts_with("The ")).map(|(_, message)| message.to_owned());
    };
    // kubectl words every 422 as a list of invalid fields. The denial of a policy is one, without a field.
    Some(match (causes.strip_prefix(": "), causes.strip_prefix("\n* ")) {
        _ if object == "request" => causes.to_owned(),
        (Some(denial), _) => format!("{object} is forbidden: {denial}"),
        (_, Some(list)) => format!("{object} is invalid: [{}]", list.replace("\n* ", ", ")),
        _ => format!("{object} is invalid: {causes}"),
    })
}

/// The text of a `Warning` header, which the API server writes as `299 - "TEXT"`.
pub fn of_warning(header: &str) -> Option<String> {
    let quoted = header.strip_prefix("299 - \"")?.strip_suffix('"')?;
    Some(quoted.replace("\\\"", "\"").replace("\\\\", "\\"))
}

/// A policy or a validation error can quote any part of the object that was sent. Each value that redaction hides in the
/// object is masked, unless the object also shows it openly, as it does its own name.
pub fn redacted(message: &str, sent: &Value, redactor: &Redactor) -> String {
    let (mut written, mut shown) = (BTreeSet::new(), BTreeSet::new());
    collect_values(sent, &mut written);
    collect_values(&redactor.object(sent.clone()).to_value(), &mut shown);
    let hidden = written.difference(&shown).filter(|it| it.len() >= SHORTEST_VALUE && !SERVERS_WORDS.contains(*it));
    let search = Search::new(hidden.map(|value| (value.as_str(), value)));
    let open: BTreeSet<_> = shown.iter().flat_map(|text| search.find(text)).map(|(_, value)| value).collect();
    let places = search.find(message).filter(|(_, value)| !open.contains(value)).map(|(place, _)| place);
    scrub(&masked(places.collect(), message.into())).into_owned()
}

fn collect_values(value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            found.extend(fields.keys().filter(|key| key.contains(['=', ' '])).cloned());
            fields.values().for_each(|field| collect_values(field, found));
        }
        Value::Array(items) => items.iter().for_each(|item| collect_values(item, found)),
        _ => drop(found.insert(plain(value).trim().to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn kubectl_s_words_give_the_servers_message() {
        for (stderr, expected) in [
            (
                "Warning: would violate\nError from server (Forbidden): error when creating \"f\": pods \"a\" is forbidden: no",
                Some("pods \"a\" is forbidden: no"),
            ),
            (
                "The pods \"a\" is invalid: : ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no",
                Some("pods \"a\" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no"),
            ),
            ("The Job \"a\" is invalid: \n* x: no\n* y: no", Some("Job \"a\" is invalid: [x: no, y: no]")),
            ("The connection to the server example.com was refused - did you specify the right host: or port?", None),
            ("error: You must be logged in to the server (Unauthorized)", None),
        ] {
            assert_eq!(of_kubectl(stderr, "f").as_deref(), expected);
        }
    }

    #[test]
    fn env_values_are_masked_and_names_that_equal_one_are_not() {
        let env = ["opensesame", "runner", "denied"].map(|value| json!({"name": "A", "value": value}));
        let pod = json!({"spec": {"serviceAccountName": "runner", "containers": [{"env": env}]}});
        let message = redacted("denied request: runner may not set opensesame", &pod, &Redactor::new().unwrap());
        assert_eq!(message, "denied request: runner may not set [redacted]");
    }
}
