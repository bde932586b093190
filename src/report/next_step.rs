//! One step of what to do next.

use serde::{Serialize, Serializer};

use super::words::printable;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NextStep {
    Text(String),
    /// What a rule advises when it knows no cause. A later step of the diagnosis may replace it with better advice.
    GeneralAdvice(String),

    /// A line for a POSIX shell, already quoted. JSON and YAML write it after `$ `.
    Command(String),
}

impl NextStep {
    pub fn make_printable(&mut self) {
        let (Self::Text(text) | Self::GeneralAdvice(text) | Self::Command(text)) = self;
        *text = printable(text);
    }
}

impl From<String> for NextStep {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for NextStep {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Serialize for NextStep {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) | Self::GeneralAdvice(text) => serializer.serialize_str(text),
            Self::Command(command) => serializer.serialize_str(&format!("$ {command}")),
        }
    }
}
