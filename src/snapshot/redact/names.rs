//! Tells from a field's name what it holds.

/// What a hidden value starts with. The rest is a hash, which is equal for equal values within one run.
pub const HIDDEN: &str = "redacted:";

pub fn ends_with_any(key: &str, endings: &[&str]) -> bool {
    let ends_with = |ending: &str| {
        key.get(key.len().saturating_sub(ending.len())..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
    };
    endings.iter().any(|ending| ends_with(ending))
}

pub fn names_credential(name: &str) -> bool {
    const ENDINGS: [&str; 17] = [
        "pass",
        "secretkey",
        "secret_key",
        "secret-key",
        "private_key",
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "secret",
        "token",
        "apikey",
        "api_key",
        "api-key",
        "accesskey",
        "access_key",
        "privatekey",
    ];
    ends_with_any(name, &ENDINGS) && !name.contains("existing")
}

pub fn is_message(key: &str) -> bool {
    key == "message" || key == "note"
}
