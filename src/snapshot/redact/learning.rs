//! Decides which of the values that were hidden in specs must also be masked where something repeats them.
//!
//! Most hidden values are hosts, ports and switches. Masking those would take the cause out of a message such as
//! `dial tcp db:5432: connection refused`, so a value is masked only if its name or its form marks it as a credential.

use serde_json::Value;

use super::known::{Known, Masked};
use crate::snapshot::credentials;
use crate::snapshot::credentials::names::{ends_with_any, names_credential};

/// A shorter value occurs by chance.
const SHORTEST: usize = 6;
/// A password of only letters and up to this length, such as `postgres`, is also an ordinary word of logs.
const LONGEST_WORD: usize = 8;
/// Values under such names look random and are not secret.
const VERSION_NAMES: [&str; 7] = ["tag", "version", "sha", "commit", "revision", "digest", "image"];

/// Looks for credentials in a value that is about to be replaced with `hash`. `name` is its field, variable or parameter.
pub fn learn(known: &mut Known, name: &str, value: &Value, hash: &str) {
    Learner { known, hash }.learn(name, value);
}

struct Learner<'a> {
    known: &'a mut Known,
    hash: &'a str,
}

impl Learner<'_> {
    fn learn(&mut self, name: &str, value: &Value) {
        match value {
            Value::String(text) => self.learn_text(name, text),
            Value::Number(number) if names_credential(name) => self.learn_word(name, &number.to_string()),
            Value::Array(items) => {
                // An argument may be the value of the flag before it.
                let flags =
                    items.iter().map(|item| item.as_str().filter(|text| text.starts_with('-') && !text.contains('=')));
                for (flag, item) in [None].into_iter().chain(flags).zip(items) {
                    self.learn(flag.unwrap_or(name), item);
                }
                // Only the program tells what a flag such as `-p` stands for.
                self.learn_patterns(&items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "));
            }
            Value::Object(fields) => {
                for (key, value) in fields {
                    self.learn(
                        fields.get("name").and_then(Value::as_str).filter(|_| key == "value").unwrap_or(key),
                        value,
                    );
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, value: &str, masked: Masked) {
        if value.len() >= SHORTEST {
            self.known.add(value, masked, self.hash);
        }
    }

    /// The text may be one value, or JSON, a script, a connection string or a configuration file that holds several.
    fn learn_text(&mut self, name: &str, text: &str) {
        if text.starts_with(['{', '['])
            && let Ok(document) = serde_json::from_str(text)
        {
            return self.learn(name, &document);
        }
        self.learn_word(name, text.trim());
        if !text.contains([' ', '=', '\n']) {
            return;
        }
        self.learn_patterns(text);
        for word in text.split([' ', '\t', '\r', '\n', ';', '&']).filter(|it| it.contains("://") || *it == text) {
            let (name, value) = word.split_once('=').filter(|(name, _)| !name.contains("://")).unwrap_or(("", word));
            self.learn_word(name, value.trim_matches(['"', '\'', ',', ':']));
        }
    }

    fn learn_patterns(&mut self, text: &str) {
        credentials::find(text).into_iter().for_each(|(name, place)| self.learn_word(name, &text[place]));
    }

    fn learn_word(&mut self, name: &str, value: &str) {
        let is_reference = ["$(", "${", "{{"].iter().any(|start| value.contains(start)) || is_path(value);
        if value.len() < SHORTEST || is_reference {
            return;
        }
        if let Some((_, address)) = value.split_once("://") {
            self.learn_address(address.split(char::is_whitespace).next().unwrap_or_default());
        } else if names_credential(name) && !ends_with_any(name, &["bypass"]) {
            if !is_name(name, value) {
                self.add(value, Masked::Everywhere);
            }
        } else if looks_generated(value) && !ends_with_any(name, &VERSION_NAMES) || suggests_credential(name, value) {
            self.add(value, Masked::InProse);
        }
    }

    /// A URL may hold a password before its host, and a token in its path, as a webhook's does.
    fn learn_address(&mut self, address: &str) {
        let (authority, path) = address.split_once('/').unwrap_or((address, ""));
        if let Some((_, password)) = authority.rsplit_once('@').and_then(|(user, _)| user.split_once(':')) {
            self.learn_word("password", password);
        }
        for part in path.split(['/', '?', '=', '&']).filter(|part| part.len() >= 16 && looks_generated(part)) {
            self.add(part, Masked::InProse);
        }
    }
}

/// Whether the value of a credential's field is a word, or the name of a Secret as in `tlsSecret: shop-tls-v2`.
fn is_name(field: &str, value: &str) -> bool {
    let refers_to_secret = field.ends_with("Secret") && !ends_with_any(field, &["clientSecret"]) && value.contains('-');
    is_words(value) && (value.len() <= LONGEST_WORD || ends_with_any(field, &["secret", "key"]))
        || refers_to_secret && !looks_generated(value)
}

fn is_words(value: &str) -> bool {
    let is_lower_case = value.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    is_lower_case || value.len() <= LONGEST_WORD && value.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn is_path(value: &str) -> bool {
    value.starts_with('/') && !value.contains(char::is_uppercase)
}

/// Lower case with a dot, colon or slash. Cloud providers put random letters and digits into host names.
fn is_host_or_image(value: &str) -> bool {
    value.contains(['.', ':', '/'])
        && value.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9') || "-._:/,@".contains(character))
}

/// A name such as `LICENSE_KEY` or `DB_PASSWORD_OLD` may hold a credential or a setting, so the value needs a digit
/// too.
fn suggests_credential(name: &str, value: &str) -> bool {
    let is_possible =
        value.contains(char::is_numeric) && value.contains(char::is_alphabetic) && !is_host_or_image(value);
    let has = |word: &str| name.to_ascii_lowercase().contains(word);
    is_possible
        && !value.contains('\n')
        && (ends_with_any(name, &["key", "dsn", "auth", "authorization", "pw", "salt"])
            || ["passw", "credential"].into_iter().any(has))
}

/// Whether letters and digits alternate as they do in a generated token and not in a name such as `orders_v2` or `k8s`.
fn looks_generated(value: &str) -> bool {
    if value.len() < LONGEST_WORD || value.contains(char::is_whitespace) || is_host_or_image(value) {
        return false;
    }
    let has = |class: fn(&u8) -> bool, text: &str| text.as_bytes().iter().any(class);
    let is_random = |run: &str| {
        let changes = run.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit()).count() - 1;
        changes >= 3 || changes >= 1 && run.len() >= 12 && has(u8::is_ascii_uppercase, run)
    };
    let has_symbol = value.contains(['!', '#', '$', '%', '^']) && has(u8::is_ascii_digit, value);
    has_symbol && has(u8::is_ascii_alphabetic, value)
        || value
            .split(|character: char| !character.is_ascii_alphanumeric())
            .filter(|run| !run.is_empty())
            .any(is_random)
}
