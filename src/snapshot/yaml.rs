//! The only use of serde_yaml, which is no longer maintained.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The limit is serde_json's and serde_yaml's own.
pub const TOO_DEEP: &str = "it is nested deeper than the limit of 128 levels";

/// Every document, where outputs may have been appended with no `---` between them. A key that comes again at the
/// margin then starts the next; a parser would let it overwrite the first.
pub fn outputs(text: &str) -> Result<Vec<Value>, String> {
    let (mut separated, mut keys) = (String::with_capacity(text.len()), BTreeSet::new());
    for line in text.split_inclusive('\n') {
        let key = line.split_once(':').map(|(key, _)| key).filter(|key| key.starts_with(char::is_alphabetic));
        if line.starts_with("---") {
            keys.clear();
        } else if key.is_some_and(|key| !keys.insert(key)) {
            keys = key.into_iter().collect();
            separated.push_str("---\n");
        }
        separated.push_str(line);
    }
    documents(&separated)
}

/// Every document in the text.
pub fn documents(text: &str) -> Result<Vec<Value>, String> {
    let documents = serde_yaml::Deserializer::from_str(text).map(Value::deserialize);
    documents.collect::<Result<_, _>>().map_err(|error| error.to_string())
}

pub fn to_string(value: &impl Serialize) -> Result<String, String> {
    serde_yaml::to_string(value).map_err(|error| error.to_string())
}
