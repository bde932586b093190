//! Joins the selectors of several workloads into one, so that the server scans their namespace once.

use std::collections::{BTreeMap, BTreeSet};

use crate::snapshot::Query;

/// A proxy may refuse an address of more than 8 kB, and encoding can triple a selector's length.
const LONGEST_SELECTOR: usize = 2500;

/// Queries, and a selector that finds at least what each of them asks for.
pub struct Joined<'q> {
    pub selector: String,
    pub queries: Vec<&'q Query>,
}

/// Selectors that want the same keys to equal something, such as `app=a` and `app=b`, become `app in (a,b)`. Any other
/// selector stays by itself.
pub fn join<'q>(queries: &[&'q Query]) -> Vec<Joined<'q>> {
    let (mut joined, mut by_keys) = (Vec::new(), BTreeMap::<Vec<_>, Vec<(usize, Vec<_>)>>::new());
    for query in queries.iter().copied() {
        let selector = query.selector().unwrap_or_default();
        let Some(labels) = equalities(selector) else {
            joined.push(Joined { selector: selector.to_owned(), queries: vec![query] });
            continue;
        };
        let groups = by_keys.entry(labels.into_keys().collect()).or_default();
        match groups.last_mut().filter(|(length, _)| length + selector.len() <= LONGEST_SELECTOR) {
            Some((length, group)) => {
                *length += selector.len();
                group.push(query);
            }
            None => groups.push((selector.len(), vec![query])),
        }
    }
    joined.extend(by_keys.into_values().flatten().map(|(_, queries)| Joined { selector: union(&queries), queries }));
    joined
}

/// `None` unless the selector consists only of `key=value`, with each key once.
fn equalities(selector: &str) -> Option<BTreeMap<&str, &str>> {
    let is_plain = |text: &str| !text.is_empty() && !text.contains(['!', '=', '(', ')', ' ']);
    let terms = selector.split(',').map(|term| term.split_once('=').filter(|(k, v)| is_plain(k) && is_plain(v)));
    terms.collect::<Option<BTreeMap<_, _>>>().filter(|labels| labels.len() == selector.split(',').count())
}

fn union(queries: &[&Query]) -> String {
    let mut values = BTreeMap::<_, BTreeSet<_>>::new();
    for (key, value) in queries.iter().filter_map(|query| equalities(query.selector()?)).flatten() {
        values.entry(key).or_default().insert(value);
    }
    let term = |(key, values): (&str, BTreeSet<&str>)| match Vec::from_iter(values).as_slice() {
        [value] => format!("{key}={value}"),
        values => format!("{key} in ({})", values.join(",")),
    };
    values.into_iter().map(term).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(selectors: &[&str]) -> Vec<(String, usize)> {
        let query =
            |text: &&str| Query::Under { scope: Default::default(), owner: String::new(), selector: (*text).into() };
        let queries: Vec<_> = selectors.iter().map(query).collect();
        join(&Vec::from_iter(&queries)).into_iter().map(|it| (it.selector, it.queries.len())).collect()
    }

    #[test]
    fn selectors_with_the_same_keys_are_joined() {
        let found = joined(&["app=a,team=x", "name=c", "app=b,team=x"]);
        assert_eq!(found, [("app in (a,b),team=x".into(), 2), ("name=c".into(), 1)]);
    }

    #[test]
    fn other_selectors_are_left_as_they_are() {
        for selector in ["", "app=", "app", "!app", "app!=a", "app=a,app=b", "app=a,tier in (b,c)"] {
            assert_eq!(joined(&[selector, "app=z"]), [(selector.into(), 1), ("app=z".into(), 1)]);
        }
    }

    #[test]
    fn long_selector_is_split() {
        let selectors: Vec<_> = (0..300).map(|index| format!("app=service-{index}")).collect();
        let found = joined(&selectors.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!((found.len(), found.iter().map(|it| it.1).sum()), (2, 300));
    }
}
