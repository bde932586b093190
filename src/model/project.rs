//! An AppProject's sync windows.

use std::str::FromStr;

use chrono_tz::Tz;
use croner::Cron;
use globset::Glob;
use serde::Deserialize;

use super::application::Destination;
use super::object::items;
use super::time::parse_duration;
use super::{Object, Stamp, Time};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Window {
    pub kind: String,
    pub schedule: String,
    pub duration: String,
    pub time_zone: String,
    pub manual_sync: bool,
    pub description: String,
    applications: Vec<String>,
    clusters: Vec<String>,
    namespaces: Vec<String>,
    and_operator: bool,
    #[serde(skip)]
    pub project: String,
}

/// How many window edges are tried in the search for an opening.
const EDGES: usize = 400;

impl Window {
    pub fn all_of(project: &Object) -> Vec<Self> {
        let windows = items(project.at("/spec/syncWindows")).iter().filter_map(|item| Self::deserialize(item).ok());
        windows.map(|window| Self { project: project.meta.name.clone(), ..window }).collect()
    }

    pub fn applies_to(&self, application: &str, destination: &Destination) -> bool {
        let tests = [
            (&self.applications, vec![application]),
            (&self.clusters, vec![&destination.name, &destination.server, destination.cluster()]),
            (&self.namespaces, vec![&destination.namespace]),
        ];
        let matches =
            |pattern: &String, name: &str| Glob::new(pattern).is_ok_and(|it| it.compile_matcher().is_match(name));
        let given = tests.iter().filter(|(patterns, _)| !patterns.is_empty());
        let results: Vec<bool> = given
            .map(|(patterns, names)| {
                patterns.iter().any(|it| names.iter().any(|name| !name.is_empty() && matches(it, name)))
            })
            .collect();
        results.contains(&true) && !(self.and_operator && results.contains(&false))
    }

    fn is_deny(&self) -> bool {
        self.kind == "deny"
    }

    fn seconds(&self) -> Option<i64> {
        parse_duration(&self.duration)?.as_secs().try_into().ok()
    }

    fn start_after(&self, time: Time) -> Option<Time> {
        let local = time.with_timezone(&self.time_zone.parse().unwrap_or(Tz::UTC));
        Some(Cron::from_str(&self.schedule).ok()?.find_next_occurrence(&local, false).ok()?.to_utc())
    }

    /// When the oldest opening that covers `time` ends. `None` if the window is not active then.
    fn active_until(&self, time: Time) -> Option<Time> {
        let seconds = self.seconds()?;
        let start = self.start_after(Stamp::from(time).plus(-seconds).0?).filter(|start| *start <= time)?;
        Stamp::from(start).plus(seconds).0
    }
}

/// The windows that forbid a sync at `time`: the active denies; else, unless an allow is active, every allow.
pub fn forbidding(windows: &[Window], time: Time) -> Vec<&Window> {
    let (denies, allows): (Vec<_>, Vec<_>) = windows.iter().partition(|window| window.is_deny());
    let is_active = |window: &&Window| window.active_until(time).is_some();
    let denying: Vec<_> = denies.into_iter().filter(is_active).collect();
    if !denying.is_empty() || allows.iter().any(is_active) { denying } else { allows }
}

/// When syncs are next allowed. `None` if the windows leave no gap that could be found.
pub fn next_opening(windows: &[Window], mut time: Time) -> Option<Time> {
    for _ in 0..EDGES {
        let closed = forbidding(windows, time);
        time = match closed.first() {
            None => return Some(time),
            Some(first) if first.is_deny() => closed.iter().filter_map(|window| window.active_until(time)).max()?,
            Some(_) => closed.iter().filter_map(|window| window.start_after(time)).min()?,
        };
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(kind: &str, schedule: &str, duration: &str) -> Window {
        Window { kind: kind.into(), schedule: schedule.into(), duration: duration.into(), ..Window::default() }
    }

    fn opening(windows: &[Window], now: &str) -> Option<String> {
        next_opening(windows, now.parse().unwrap()).map(|time| time.to_rfc3339())
    }

    #[test]
    fn deny_inside_an_allow_is_waited_out() {
        let windows = [window("allow", "0 9 * * 1-5", "8h"), window("deny", "0 8 * * 1", "2h30m")];
        assert_eq!(opening(&windows, "2026-01-03T12:00:00Z").unwrap(), "2026-01-05T10:30:00+00:00");
    }

    #[test]
    fn schedule_is_read_in_the_windows_time_zone() {
        let windows = [Window { time_zone: "Asia/Tokyo".into(), ..window("allow", "0 9 * * *", "1h") }];
        assert_eq!(opening(&windows, "2026-01-05T09:10:00Z").unwrap(), "2026-01-06T00:00:00+00:00");
    }

    #[test]
    fn overlapping_deny_never_opens() {
        assert_eq!(opening(&[window("deny", "15 * * * *", "2h")], "2026-01-05T09:10:00Z"), None);
    }

    #[test]
    fn and_operator_needs_every_given_list_to_match() {
        let destination = Destination { namespace: "shop".into(), ..Destination::default() };
        let either =
            Window { applications: vec!["web-*".into()], namespaces: vec!["prod".into()], ..Window::default() };
        assert!(either.applies_to("web-1", &destination));
        assert!(!Window { and_operator: true, ..either }.applies_to("web-1", &destination));
    }
}
