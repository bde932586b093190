//! Tells from the name of a field, a variable or a flag whether it holds a credential.

const ENDINGS: [&str; 7] = ["pass", "password", "passwd", "pwd", "passphrase", "secret", "token"];
/// A name that ends in `key` holds a credential only after one of these. Most keys are those of a map.
const KINDS_OF_KEY: [&str; 9] =
    ["secret", "private", "api", "access", "account", "signing", "encryption", "master", "session"];

pub fn ends_with_any(key: &str, endings: &[&str]) -> bool {
    let ends_with = |ending: &str| {
        key.get(key.len().saturating_sub(ending.len())..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
    };
    endings.iter().any(|ending| ends_with(ending))
}

pub fn names_credential(name: &str) -> bool {
    let is_key = || {
        let kind = || name[..name.len() - "key".len()].trim_end_matches(['_', '-', '.']);
        ends_with_any(name, &["key"]) && ends_with_any(kind(), &KINDS_OF_KEY)
    };
    (ends_with_any(name, &ENDINGS) || is_key()) && !name.contains("existing")
}
