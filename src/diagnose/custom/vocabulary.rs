//! What the words of condition types, reasons and phases mean, whatever operator wrote them.

mod lists;

use self::lists::{BAD, BUSY, GOOD, HELD};

/// What a word or phrase says about a resource. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sense {
    Neutral,
    Good,
    /// Work is under way, as in `Provisioning`.
    Busy,
    /// Only that something is not ready, as in `NotReady`. That is as true of a normal start as of a failure.
    Unready,
    /// Stopped on purpose, or waiting for a person.
    Held,
    Bad,
}

const WAITS: &[&str] = &["awaiting", "needs", "pending", "requires", "wait", "waiting"];

/// Words that say that a piece of work is over.
pub const ENDED: &[&str] = &["complete", "completed", "done", "finished", "succeeded", "successfully"];

/// Nouns that name a piece of work.
const ACTIVITIES: &[&str] = &["failover", "migration", "restart", "rollout", "switchover", "update", "upgrade"];

/// Nouns for a fault. Before another noun, as in `FailureDomains`, they only say what sort of thing that is.
const FAULTS: &[&str] = &["conflict", "crash", "error", "exception", "failure", "fault", "problem", "timeout"];

/// Words that say who a resource is waiting for.
const PERSON: &[&str] = &["approval", "confirmation", "human", "intervention", "manual", "promotion"];

/// Participles that only report the fault before them, as in `ErrorOccurred`.
const REPORTED: &[&str] =
    &["detected", "encountered", "observed", "occurred", "occured", "raised", "reached", "reported", "triggered"];

/// Splits a name or phrase into lower-case words: `ReconcileError`, `HEALTH_ERR` and `waiting for pods` alike.
pub fn words(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    let mut spaced = String::new();
    for (index, character) in characters.iter().enumerate() {
        let follows_lower = index > 0 && characters[index - 1].is_lowercase();
        let starts_word = characters.get(index + 1).is_some_and(|next| next.is_lowercase());
        if character.is_uppercase() && (follows_lower || starts_word) {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
    }
    spaced
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The worst that any word of a reason or phase says. `ProvisioningFailed` is bad, and `NoErrors` is neutral.
pub fn sense(text: &str) -> Sense {
    let words = words(&without_names(text));
    let senses: Vec<_> = (0..words.len()).map(|index| of_word(&words[..index], &words[index])).collect();
    let has = |choice: &[&str]| words.iter().any(|word| choice.contains(&word.as_str()));
    let ends = |last: &String| words.len() == 2 || ENDED.contains(&last.as_str());
    let is_over = senses.last() == Some(&Sense::Good) && words.last().is_some_and(ends);
    match senses.iter().copied().max().unwrap_or(Sense::Neutral) {
        Sense::Bad => Sense::Bad,
        _ if awaits_person(text) => Sense::Held,
        // `ProvisioningSucceeded` tells of work that is over, and `WaitingForReady` does not.
        Sense::Busy if is_over && !has(WAITS) && !has(&["of", "to", "until"]) => Sense::Good,
        // `NotReadyInProgress` and `NotYetReady` say why.
        Sense::Unready if senses.contains(&Sense::Busy) || has(&["yet"]) => Sense::Busy,
        worst => worst,
    }
}

/// A sentence without the names in it. Those are chosen by the user, and a pod may well be called `error-pages-0`.
pub fn without_names(text: &str) -> String {
    if !text.trim().contains(' ') {
        return text.to_owned();
    }
    let is_word = |token: &&str| {
        let token = token.trim_matches(['(', ')', ',', '.', ':', ';', '!']).to_lowercase();
        ["0", "back-off", "non-compliant"].contains(&token.as_str()) || token.chars().all(char::is_alphabetic)
    };
    text.split_whitespace().filter(is_word).collect::<Vec<_>>().join(" ")
}

/// Whether a message says in so many words that something went wrong. This is stricter than `sense`, since a message
/// about normal progress can mention a timeout or something that is still missing.
pub fn tells_of_failure(message: &str) -> bool {
    const PHRASES: [&str; 6] = ["failed to ", "unable to ", "could not ", "error: ", " is forbidden", " is invalid"];
    let text = without_names(message).to_lowercase();
    ["failed ", "error ", "cannot ", "invalid "].iter().any(|start| text.starts_with(start))
        || PHRASES.iter().any(|phrase| text.contains(phrase))
}

/// Whether a reason or state says that a feature is not wanted, as `Disabled`, `NotConfigured` and `NoUpgradeNeeded` do.
pub fn is_off(text: &str) -> bool {
    let wanted = ["applicable", "configured", "enabled", "needed", "requested", "required", "specified", "used"];
    mentions(text, &["disabled", "skipped", "unconfigured", "unmanaged", "unused"])
        || mentions(text, &["no", "not"]) && mentions(text, &wanted)
}

pub fn mentions(text: &str, choice: &[&str]) -> bool {
    words(text).iter().any(|word| choice.contains(&word.as_str()))
}

/// Whether a phrase is such as `Waiting for user action` or `RequiresApproval`.
pub fn awaits_person(text: &str) -> bool {
    let words = words(&without_names(text));
    let has = |choice: &[&str]| words.iter().any(|word| choice.contains(&word.as_str()));
    // `WaitingForUser` can be about a database's user.
    let names_person = has(PERSON) || has(&["admin", "administrator", "operator", "user"]) && has(&["action", "input"]);
    names_person && (has(WAITS) || has(&["needed", "required"])) && !has(&["no", "not"])
}

/// Whether a phrase that is otherwise neutral names an activity, as `Switching over` and `Upgrade` do. So does
/// `Listening`, so this only tells why a resource is not ready, and never that it is not.
pub fn names_activity(text: &str) -> bool {
    let is_activity = |word: &String| word.ends_with("ing") || ACTIVITIES.contains(&word.as_str());
    sense(text) == Sense::Neutral && !mentions(text, &["not"]) && words(&without_names(text)).iter().any(is_activity)
}

/// What a condition of this type says when it is true. The last word decides if it is a good one, since the words
/// before it only name the subject: `FailureDomainsReady` is good.
pub fn sense_of_type(name: &str) -> Sense {
    let words = words(name);
    let Some((last, before)) = words.split_last() else { return Sense::Neutral };
    let is_verb_phrase =
        before.iter().any(|word| ["to", "for"].contains(&word.as_str()) || WAITS.contains(&word.as_str()));
    match (of_word(before, last), sense(name)) {
        (Sense::Good, _) if !is_verb_phrase => Sense::Good,
        // `ProvisioningStarted` records an event, and `ScalingActive` a feature. Both stay true.
        (Sense::Neutral, Sense::Busy) if !is_verb_phrase && (last.ends_with("ed") || last == "active") => {
            Sense::Neutral
        }
        (_, sense) => sense,
    }
}

/// Whether a condition's type only mentions a fault as its subject, as `ExpiredBackupsDeleted` and `FaultTolerant` do.
pub fn only_mentions_fault(name: &str) -> bool {
    let words = words(name);
    let is_deed = |last: &String| last.ends_with("ed") && !REPORTED.contains(&last.as_str()) || last == "over";
    let Some((last, before)) = words.split_last() else { return false };
    let mut faults = before.iter().filter(|word| of_word(&[], word) == Sense::Bad);
    let is_subject = faults.all(|word| FAULTS.contains(&word.as_str()))
        && !REPORTED.contains(&last.as_str())
        && !["found", "present", "state"].contains(&last.as_str());
    (is_deed(last) || is_subject) && of_word(before, last) == Sense::Neutral
}

/// Whether a word is one of these with a prefix that denies it, as `unready`, `notready` and `incomplete` are.
pub fn is_opposite(word: &str, choice: &[&str]) -> bool {
    ["un", "in", "non", "not"].iter().any(|prefix| word.strip_prefix(prefix).is_some_and(|rest| choice.contains(&rest)))
}

/// The sense of one word, given the words before it.
fn of_word(before: &[String], word: &str) -> Sense {
    let previous = before.last().map_or("", String::as_str);
    let lists = [(BAD, Sense::Bad), (HELD, Sense::Held), (BUSY, Sense::Busy), (GOOD, Sense::Good)];
    let plain = match (previous, word) {
        ("back", "off") | ("timed" | "time", "out") => Sense::Bad,
        ("of", "sync") => Sense::Unready,
        ("of", "memory") | ("out", "ofcpu" | "ofmemory" | "ofpods") => Sense::Bad,
        ("on", "hold") => Sense::Held,
        _ if word.strip_prefix("re").is_some_and(|rest| BUSY.contains(&rest)) => Sense::Busy,
        ("in", "sync") => Sense::Good,
        // In `ScaledDown` and `ShutDown` the word belongs to the verb.
        ("scale" | "scaled" | "scaling" | "shut" | "shutting" | "cool" | "step" | "stepped" | "spun", "down") => {
            Sense::Neutral
        }
        ("cooled" | "locked" | "slowed" | "tear" | "torn" | "wound", "down") => Sense::Neutral,
        (_, "down") => Sense::Bad,
        _ if is_opposite(word, GOOD) && !BAD.contains(&word) => Sense::Unready,
        _ => lists.iter().find(|(list, _)| list.contains(&word)).map_or(Sense::Neutral, |(_, sense)| *sense),
    };
    let is_negated = ["0", "never", "no", "non", "not", "without"].contains(&previous);
    match plain {
        // `NotAllPodsReady` negates a word further on.
        Sense::Good if is_negated || before.iter().any(|word| word == "not") => Sense::Unready,
        Sense::Good if previous == "partially" => Sense::Unready,
        Sense::Neutral if is_negated && ["found", "allowed", "permitted", "supported"].contains(&word) => Sense::Bad,
        _ if is_negated => Sense::Neutral,
        plain => plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sense_is_read_from_whole_words_in_any_casing() {
        for (text, expected) in [
            ("ProvisioningFailed", Sense::Bad),
            ("HEALTH_ERR", Sense::Bad),
            ("NotReady", Sense::Unready),
            ("NotAllPodsReady", Sense::Unready),
            ("Unbound", Sense::Unready),
            ("NotYetReady", Sense::Busy),
            ("ImagePullBackOff", Sense::Bad),
            ("BrokerDown", Sense::Bad),
            ("ScaledDown", Sense::Neutral),
            ("ProvisioningSucceeded", Sense::Good),
            ("PendingApproval", Sense::Held),
            ("WaitingForUser", Sense::Busy),
            ("ErrRegisterACMEAccount", Sense::Bad),
            ("NoErrors", Sense::Neutral),
            ("Terraformed", Sense::Neutral),
            ("Waiting for pods to be ready", Sense::Busy),
            ("ReconcilePaused", Sense::Held),
            ("Cluster in healthy state", Sense::Good),
            ("Waiting for pod error-pages-0", Sense::Busy),
            ("3 succeeded, 0 failed", Sense::Good),
        ] {
            assert_eq!(sense(text), expected, "{text}");
        }
    }
}
