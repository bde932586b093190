//! Takes credentials out of free text: messages, logs and addresses.

mod assignments;
pub mod names;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

use self::assignments::assignments;

pub const MASK: &str = "[redacted]";

/// The group `secret` of each match is masked.
struct Pattern {
    /// The regex is compiled and run only if the text, in lower case, holds one of these. Most text holds none.
    hints: &'static [&'static str],
    source: &'static str,
    regex: OnceLock<Option<Regex>>,
}

const fn pattern(hints: &'static [&'static str], source: &'static str) -> Pattern {
    Pattern { hints, source, regex: OnceLock::new() }
}

/// Messages that quote a part of a spec, which may hold anything.
static QUOTED_SPECS: [Pattern; 13] = [
    // Argo CD quotes the whole command line when Helm fails.
    pattern(&["helm template"], r"(?s) --set[a-z-]* (?<secret>.*?)(` failed|$)"),
    // The kubelet quotes the command of a lifecycle hook, and of a probe that times out.
    pattern(
        &["hook ([", "command '", "command \""],
        r#"(?s)(hook \(\[|\bcommand ['"])(?<secret>.*?)(\]\) for Container|['"] (exited with|timed out))"#,
    ),
    // Kustomize quotes a patch that it cannot read, twice.
    pattern(&["with config: `"], r"(?s)with config: `(?<secret>.*?)`: "),
    pattern(&["[patch: "], r#"\[patch: "(?<secret>(\\.|[^"\\])+)""#),
    // The runtime quotes a command whose arguments were written as part of its name.
    pattern(&["exec: \""], r#"exec: "[^\s"]+ (?<secret>[^"]+(": stat [^:]+)?)"#),
    // Merge and schema errors print Go's maps and structs.
    pattern(
        &["map[", "{value:"],
        r"\b([Vv]alue|args|command):(?<secret>[^\s\x22].*?)([\]}]( map\[|\]|,|:| does|$|\n))",
    ),
    // A server-side apply quotes a value of the wrong type. Several such errors are on a line each.
    pattern(&[", got &{"], r"(?s), got &\{(?<secret>.*?)(\}\n\s+\.|\}?$|\}( \(retried|,[a-z]))"),
    pattern(&["pod updates may not"], r"(?s)pod updates may not change fields[^\n]*\n(?<secret>.+)"),
    pattern(&["error when applying patch"], r"(?s)error when applying patch:\s*(?<secret>\{.*\})\s*to:"),
    // The API server quotes the whole patched object, even a Secret, when it cannot decode it.
    pattern(&["patch: invalid value"], r#"patch: Invalid value: "(?<secret>(\\.|[^"\\])+)"#),
    // The API server quotes a whole pod template, as JSON or as Go, when it refuses a change to it, or else a diff.
    pattern(&["template: invalid value"], r"template: Invalid value: [\w.]*\{(?<secret>.*)\}: field is immutable"),
    pattern(&["value"], r#"(\bValue|"[Vv]alue"):\s*"(?<secret>(\\.|[^"\\])+)""#),
    pattern(
        &["args", "command"],
        r#"(\bArgs|\bCommand|"(?i:args|command)"):\s*(\[\]string\{|\[)(?<secret>("(\\.|[^"\\])*"[,\s]*)+)"#,
    ),
];

/// Credentials that do not follow their name and a colon or an equals sign.
static CREDENTIALS: [Pattern; 11] = [
    pattern(&["@"], r":\\*/\\*/[^/\s:@]*:(?<secret>[^\s/]+)@"),
    pattern(&["@"], r"https?:\\*/\\*/(?<secret>[^/\s:@]{16,})@"),
    pattern(&["@tcp("], r"\w:(?<secret>[^\s:]+)@tcp\("),
    // A word of only lower-case letters is prose, as in "the bearer token" or "--password is required".
    pattern(&["bearer "], r"\b(?i:bearer) (?<secret>[a-z._~+/=-]*[A-Z0-9][\w.~+/=-]{7,}|[\w.~+/=-]{16,})"),
    pattern(&["basic "], r"\bBasic (?<secret>[\w.~+/=-]{16,})"),
    pattern(
        &["authorization"],
        r#"(?i:authorization)[\\"']*[:=][\\"'\[ ]*(?i:bearer|basic|token|apikey) (?<secret>[\w.~+/=:-]{8,})"#,
    ),
    pattern(
        &["--"],
        r#"--(?:[a-z-]*-)?(?:password|passwd|token|api-?key|client-secret) +["']?(?<secret>[a-z]*[A-Z0-9][^\s"']{3,}|[a-z]{4,}[0-9][^\s"']*)"#,
    ),
    pattern(
        &["mysql", "mariadb", "sshpass", "login ", "mongo", "redis-cli"],
        r#"\b(?:(?:mysql|mariadb)[\w-]* (?:[^\n]*? )?-p|(?:sshpass|login|mongo\w*) (?:[^\n]*? )?-p ?|redis-cli (?:[^\n]*? )?-a )["']?(?<secret>[^\s"']+)"#,
    ),
    pattern(&["curl "], r#"\bcurl (?:[^\n]*? )?(?:-u ?|--user[ =])["']?[^\s:]*:(?<secret>[^\s"']+)"#),
    pattern(
        &["hooks.slack.com", "webhooks", "webhook.office.com"],
        r"(?:hooks\.slack\.com\\*/[a-z]+|discord(?:app)?\.com\\*/api\\*/webhooks|webhook\.office\.com)\\*/(?<secret>(?:[\w@-]|\\*/)+)",
    ),
    // A registry's login, in a Docker configuration.
    pattern(&["\"auth\"", "\"auth\\"], r#""auth\\*": ?\\*"(?<secret>[A-Za-z0-9+/]{12,}=*)"#),
];

static PRIVATE_KEY: Pattern = pattern(&[], r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(?<secret>.*?)(-----END |$)");
/// A colour as a JSON log or a quoted string spells it.
static SPELT_COLOUR: Pattern = pattern(&[], r"\\+(u001[bB]|x1[bB]|033)\[[0-9;]*m");

/// How vendors start their keys. `eyJ` starts a JSON web token.
#[rustfmt::skip]
const KEY_STARTS: [&str; 27] = [
    "eyJ", "ghp_", "gho_", "ghr_", "ghs_", "ghu_", "github_pat_", "glpat-", "glsa_", "sk_live_", "sk_test_", "rk_live_",
    "whsec_", "sk-", "xoxb-", "xoxp-", "xapp-", "AKIA", "AIza", "SG.", "hvs.", "hf_", "npm_", "pypi-", "dop_v1_",
    "shpat_", "AGE-SECRET-KEY-",
];
const SHORTEST_KEY: usize = 20;

pub fn scrub(text: &str) -> Cow<'_, str> {
    let (mut text, lower) = (without_colour(text), text.to_ascii_lowercase());
    for pattern in QUOTED_SPECS
        .iter()
        .filter(|pattern| pattern.may_match(&lower))
        .chain(lower.contains("private key-").then_some(&PRIVATE_KEY))
    {
        text = masked(pattern.secrets(&text), text);
    }
    masked(find(&text).into_iter().map(|(_, place)| place).collect(), text)
}

/// Scrubs each line by itself, so that a pattern that is left open does not take the rest of a log with it.
pub fn scrub_lines(text: &str) -> Vec<String> {
    let keys = if text.contains("PRIVATE KEY-") { PRIVATE_KEY.secrets(text) } else { Vec::new() };
    masked(keys, text.into()).lines().map(|line| scrub(line).into_owned()).collect()
}

/// The place of each credential in a text, with the name that it has there.
pub fn find(text: &str) -> Vec<(&str, Range<usize>)> {
    let lower = text.to_ascii_lowercase();
    let patterns = CREDENTIALS.iter().filter(|pattern| pattern.may_match(&lower));
    let unnamed = patterns.flat_map(|pattern| pattern.secrets(text)).chain(vendors_keys(text));
    assignments(text).into_iter().chain(unnamed.map(|place| ("password", place))).collect()
}

/// Colours must go before anything is searched for, since they can stand between a name and its value.
pub fn without_colour(text: &str) -> Cow<'_, str> {
    if text.contains('\u{1b}') {
        return without_colour(&anstream::adapter::strip_str(text).to_string().replace('\u{1b}', ""))
            .into_owned()
            .into();
    }
    let regex = ["1b[", "1B[", "033["].iter().any(|hint| text.contains(hint)).then(|| SPELT_COLOUR.regex()).flatten();
    regex.map_or(text.into(), |regex| regex.replace_all(text, ""))
}

/// Replaces each place with the mask. Places that overlap get one.
pub fn masked(mut places: Vec<Range<usize>>, text: Cow<'_, str>) -> Cow<'_, str> {
    if places.is_empty() {
        return text;
    }
    places.sort_by_key(|place| place.start);
    let (mut masked, mut end) = (String::new(), 0);
    for place in places {
        if place.start >= end {
            masked.extend([&text[end..place.start], MASK]);
        }
        end = end.max(place.end);
    }
    (masked + &text[end..]).into()
}

/// An object's name may start like a key, but is in lower case and has no underscore.
fn vendors_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && !"_-.".contains(character));
    let is_key = |word: &&str| {
        word.len() >= SHORTEST_KEY
            && KEY_STARTS.iter().any(|start| word.starts_with(start))
            && word.contains(|character: char| character.is_ascii_uppercase() || character.is_ascii_digit())
            && word.contains(|character: char| character.is_ascii_uppercase() || character == '_')
    };
    words.map(|word| word.trim_end_matches('.')).filter(is_key).map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

impl Pattern {
    fn may_match(&self, lower_case: &str) -> bool {
        self.hints.iter().any(|hint| lower_case.contains(hint))
    }

    fn regex(&self) -> Option<&Regex> {
        self.regex.get_or_init(|| Regex::new(self.source).ok()).as_ref()
    }

    fn secrets(&self, text: &str) -> Vec<Range<usize>> {
        let matches = self.regex().into_iter().flat_map(|regex| regex.captures_iter(text));
        matches.filter_map(|found| Some(found.name("secret")?.range())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        assert!(
            QUOTED_SPECS
                .iter()
                .chain(&CREDENTIALS)
                .chain([&PRIVATE_KEY, &SPELT_COLOUR])
                .all(|pattern| pattern.regex().is_some())
        );
    }

    #[test]
    fn credentials_are_masked_and_the_rest_is_kept() {
        for (text, expected) in [
            ("dial postgres://app:p@ss@db:5432/x failed", "dial postgres://app:[redacted]@db:5432/x failed"),
            ("https://0123456789abcdef0123@host/repo", "https://[redacted]@host/repo"),
            (
                "`helm template . --set a=b c --set-string d=e` failed exit status 1: no",
                "`helm template . --set [redacted]` failed exit status 1: no",
            ),
            (r#"EnvVar{Name:"A", Value:"b\"c"}"#, r#"EnvVar{Name:"A", Value:"[redacted]"}"#),
            (r#"{"Args":["-p","x]"],"Env":null}"#, r#"{"Args":[[redacted]],"Env":null}"#),
            (
                "Exec lifecycle hook ([login -p x]) for Container \"a\" failed - error: command 'login -p x' exited with 1: no",
                "Exec lifecycle hook ([[redacted]]) for Container \"a\" failed - error: command '[redacted]' exited with 1: no",
            ),
            (
                "[map[name:A value:a b] map[name:B value:c]]",
                "[map[name:A value:[redacted]] map[name:B value:[redacted]]]",
            ),
            ("got &value.valueUnstructured{Value:7391}", "got &value.valueUnstructured{Value:[redacted]}"),
            (
                "exec: \"serve -p x\": executable file not found",
                "exec: \"serve [redacted]\": executable file not found",
            ),
            ("open app:hunter2@tcp(db)/x", "open app:[redacted]@tcp(db)/x"),
            ("DB_PASSWORD=hunter2 started", "DB_PASSWORD=[redacted] started"),
            (r#"{"api_key": "abc", "n": 1}"#, r#"{"api_key": "[redacted]", "n": 1}"#),
            ("using password: hunter2", "using password: [redacted]"),
            ("Authorization: Bearer abcdefghijklmnop.q", "Authorization: Bearer [redacted]"),
            (r#"{"msg":"password=\"a\\\"b\" refused"}"#, r#"{"msg":"password=\"[redacted]\" refused"}"#),
            ("\x1b[36mpassword\x1b[0m=hunter2 user=jo", "password=[redacted] user=jo"),
            ("{User:jo Password:hunter2}", "{User:jo Password:[redacted]}"),
            ("GET /?token=a&b&page=2", "GET /?token=[redacted]&page=2"),
            ("+ mysql -h db -phunter2 orders", "+ mysql -h db -p[redacted] orders"),
            (".command: expected list, got &{run {a} -x}", ".command: expected list, got &{[redacted]}"),
        ] {
            assert_eq!(scrub(text), expected);
        }
    }

    #[test]
    fn messages_about_secrets_are_left_alone() {
        for text in [
            r#"secret "db-credentials" not found"#,
            "couldn't find key db-password in Secret shop/db-login",
            "failed to fetch oauth token: unexpected status: 401 Unauthorized",
            r#"spec.replicas: Invalid value: "three""#,
            "ssh://git@example.com/repo and example.com/app:1@sha256:abc",
            "token=<empty> password=\"\" secret=${DB_SECRET} api_key=null password=<no value> token= user=jo",
            r#"{"msg":"no password=","user":"jo","token":null,"automountServiceAccountToken":false}"#,
            "failed to fetch token: x509: certificate signed by unknown authority",
            r#"Get "https://login.example.com/token": dial tcp auth-token:8080: connection refused"#,
            r#"failed to get token: "connection refused""#,
            r#"could not get secret: "db-login" not found"#,
            r#"Back-off pulling image "example.com/reset-password:v1.2.3""#,
            "auth-token:apps/Deployment:shop/sk-learn-7d4b9c5f68-x7k2p",
            "Access denied for user 'app'@'10.0.0.7' (using password: YES)",
            r#"err="unable to get a token: 429:\nrate limited""#,
            "invalid bearer token, and --password is required",
            "mysql -h db -P3306 --protocol=tcp -p orders",
        ] {
            assert_eq!(scrub(text), text);
        }
    }
}
