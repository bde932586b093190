//! Label selectors, as `-l` spells them and as objects hold them.

use std::fmt;

use serde_json::Value;

use super::Labels;
use super::json::items;

#[derive(Debug, Default)]
pub struct Selector(Vec<Requirement>);

#[derive(Debug)]
struct Requirement {
    key: String,
    /// With none, the label only has to exist.
    values: Vec<String>,
    negated: bool,
}

impl Selector {
    pub fn parse(text: &str) -> Option<Self> {
        let mut depth = 0;
        let terms = text.split(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ',' && depth == 0
        });
        terms.map(|term| Requirement::parse(term.trim())).collect::<Option<_>>().map(Self)
    }

    /// From `matchLabels` and `matchExpressions`.
    pub fn of(value: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let labels = value["matchLabels"].as_object().into_iter().flatten();
        let labels =
            labels.map(|(key, value)| Requirement { key: key.clone(), values: vec![text(value)], negated: false });
        let expressions = items(&value["matchExpressions"]).iter().map(|expression| Requirement {
            key: text(&expression["key"]),
            values: items(&expression["values"]).iter().map(text).collect(),
            negated: expression["operator"] == "NotIn" || expression["operator"] == "DoesNotExist",
        });
        Self(labels.chain(expressions).collect())
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.0.iter().all(|wanted| {
            let has = labels
                .get(&wanted.key)
                .is_some_and(|marker| wanted.values.is_empty() || wanted.values.contains(marker));
            has != wanted.negated
        })
    }
}

/// As the API server takes it.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |Requirement { key, values, negated }: &Requirement| match (values.as_slice(), negated) {
            ([], false) => key.clone(),
            ([], true) => format!("!{key}"),
            ([value], false) => format!("{key}={value}"),
            (_, false) => format!("{key} in ({})", values.join(",")),
            (_, true) => format!("{key} notin ({})", values.join(",")),
        };
        f.write_str(&self.0.iter().map(term).collect::<Vec<_>>().join(","))
    }
}

impl Requirement {
    fn parse(term: &str) -> Option<Self> {
        let (key, values, negated) = if let Some((head, list)) = term.split_once('(') {
            let (key, operator) = head.trim().split_once(' ')?;
            let negated = ["in", "notin"].iter().position(|word| *word == operator.trim())? == 1;
            (key, list.strip_suffix(')')?.split(',').collect(), negated)
        } else if let Some((key, value)) = term.split_once("!=") {
            (key, vec![value], true)
        } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
            (key, vec![value], false)
        } else {
            (term.trim_start_matches('!'), vec![], term.starts_with('!'))
        };
        let key = key.trim().to_owned();
        let values: Vec<String> = values.into_iter().map(|value| value.trim().to_owned()).collect();
        let is_plain = |text: &String| {
            text.chars().all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character))
        };
        (!key.is_empty() && is_plain(&key) && values.iter().all(is_plain)).then_some(Self { key, values, negated })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_that_kubectl_takes_is_matched() {
        let labels = Labels::from([("env".into(), "prod".into()), ("tier".into(), "web".into())]);
        let matches = |text| Selector::parse(text).unwrap().matches(&labels);
        for text in ["env=prod", "env==prod,tier", "env in (dev, prod),!canary", "zone!=a", "tier notin (db)"] {
            assert!(matches(text), "{text}");
        }
        for text in ["env=dev", "env=prod,zone", "!env", "env notin (prod,dev)", "env!=prod"] {
            assert!(!matches(text), "{text}");
        }
    }

    #[test]
    fn selector_is_written_as_it_is_read() {
        let text = "env=prod,tier,!canary,zone in (a,b),role notin (db)";
        assert_eq!(Selector::parse(text).unwrap().to_string(), text);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "=prod", "env in (a", "env near (a)", "a b", "a=b=c"] {
            assert!(Selector::parse(text).is_none(), "{text}");
        }
    }
}
