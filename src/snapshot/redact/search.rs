//! Searches a text for many values at once, in each spelling that a message may give them.

use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use serde_json::Value;

/// A shorter value is found only as a whole word, so that the password `123456` leaves the number `91234567` alone.
const SHORTEST_INSIDE_WORD: usize = 12;

/// `T` is what the caller knows about a value.
pub struct Search<T> {
    automaton: Option<AhoCorasick>,
    /// One for each pattern of the automaton.
    about: Vec<T>,
}

impl<T: Clone> Search<T> {
    pub fn new<'v>(values: impl Iterator<Item = (&'v str, T)>) -> Self {
        let each =
            values.flat_map(|(value, about)| spellings(value).into_iter().map(move |text| (text, about.clone())));
        let (patterns, about): (Vec<_>, Vec<_>) = each.unzip();
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
        Self { automaton: (!about.is_empty()).then(|| builder.build(patterns).ok()).flatten(), about }
    }

    pub fn is_empty(&self) -> bool {
        self.about.is_empty()
    }

    /// Where `text` holds a value, and which.
    pub fn find<'s>(&'s self, text: &str) -> impl Iterator<Item = (Range<usize>, &'s T)> {
        let is_whole = |place: &Range<usize>| {
            !text[..place.start].ends_with(char::is_alphanumeric)
                && !text[place.end..].starts_with(char::is_alphanumeric)
        };
        self.matches(text).filter(move |(place, _)| place.len() >= SHORTEST_INSIDE_WORD || is_whole(place))
    }

    /// The values that `text` holds, even inside a word. In JSON, the `n` of `\n` joins the word that follows it.
    pub fn candidates<'s>(&'s self, text: &str) -> impl Iterator<Item = &'s T> {
        self.matches(text).map(|(_, about)| about)
    }

    fn matches<'s>(&'s self, text: &str) -> impl Iterator<Item = (Range<usize>, &'s T)> {
        let found = self.automaton.iter().flat_map(move |automaton| automaton.find_iter(text));
        found.map(|found| (found.range(), &self.about[found.pattern().as_usize()]))
    }
}

impl<T> Default for Search<T> {
    fn default() -> Self {
        Self { automaton: None, about: Vec::new() }
    }
}

/// A message may quote the value with escapes, and the object's JSON escapes the message once more. Go's JSON also escapes
/// `&`, `<` and `>`, and PHP's escapes `/`.
fn spellings(value: &str) -> BTreeSet<String> {
    if value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        return BTreeSet::from([value.to_owned()]);
    }
    let (quoted, in_url) = (escaped(value), form_urlencoded::byte_serialize(value.as_bytes()).collect::<String>());
    let by_go = quoted.replace('&', "\\u0026").replace('<', "\\u003c").replace('>', "\\u003e");
    let once = [quoted.replace('/', "\\/"), by_go, quoted];
    let twice = once.each_ref().map(|text| escaped(text));
    once.into_iter().chain(twice).chain([in_url.replace('+', "%20"), in_url, value.to_owned()]).collect()
}

fn escaped(text: &str) -> String {
    let json = Value::from(text).to_string();
    json[1..json.len() - 1].to_owned()
}
