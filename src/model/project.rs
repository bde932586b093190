//! An AppProject's sync windows, matched and timed as by `SyncWindows` in
//! <https://github.com/argoproj/argo-cd/blob/v3.4.0/pkg/apis/application/v1alpha1/types.go>.

use std::str::FromStr;

use chrono::TimeDelta;
use croner::Cron;
use globset::Glob;
use serde::Deserialize;

use super::application::Destination;
use super::json::items;
use super::time::parse_duration;
use super::zone::Zone;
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

    /// Argo CD matches the destination as it is written, so a cluster's name does not match a destination given by address.
    pub fn applies_to(&self, application: &str, destination: &Destination) -> bool {
        let tests = [
            (&self.applications, vec![application]),
            (
                &self.clusters,
                [&*destination.name, &*destination.server].into_iter().filter(|text| !text.is_empty()).collect(),
            ),
            (&self.namespaces, vec![&destination.namespace]),
        ];
        let matches =
            |pattern: &String, name: &str| Glob::new(pattern).is_ok_and(|it| it.compile_matcher().is_match(name));
        let given = tests.iter().filter(|(patterns, _)| !patterns.is_empty());
        let results: Vec<bool> = given
            .map(|(patterns, names)| patterns.iter().any(|text| names.iter().any(|name| matches(text, name))))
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
        let ((cron, own_zone), zone) =
            (parse_schedule(&self.schedule)?, Zone::named(&self.time_zone).unwrap_or(Zone::UTC));
        // Argo CD applies `timeZone` by shifting the clock, so it adds to a zone that the schedule names itself.
        let shift = if own_zone.is_some() { zone.offset_at(time)? } else { TimeDelta::zero() };
        let (zone, time) = (own_zone.unwrap_or(zone), time.checked_add_signed(shift)?);
        let start = cron.find_next_occurrence(&zone.clock_at(time)?, false).ok()?;
        zone.first_showing(start, time)?.checked_sub_signed(shift)
    }

    /// Argo CD allows no sync while a window that applies has a schedule or a duration that does not parse.
    pub fn is_malformed(&self) -> bool {
        parse_schedule(&self.schedule).is_none() || self.seconds().is_none()
    }

    /// When the oldest opening that covers `time` ends. `None` if the window is not active then.
    fn active_until(&self, time: Time) -> Option<Time> {
        let seconds = self.seconds()?;
        let start = self.start_after(Stamp::from(time).plus(-seconds).0?).filter(|start| *start <= time)?;
        Stamp::from(start).plus(seconds).0
    }
}

/// When a schedule is next due. The CronJob controller reads its schedules with the same parser as Argo CD.
pub fn due_after(schedule: &str, time_zone: &str, time: Time) -> Option<Time> {
    Window { schedule: schedule.into(), time_zone: time_zone.into(), ..Window::default() }.start_after(time)
}

/// Reads a schedule as Argo CD's parser does, and returns the zone of its `CRON_TZ=` or `TZ=` prefix with it:
/// <https://github.com/robfig/cron/blob/v3.0.1/parser.go>
fn parse_schedule(schedule: &str) -> Option<(Cron, Option<Zone>)> {
    const HIGHEST: [u8; 5] = [59, 23, 31, 12, 6];
    let (zone, fields) = match schedule.strip_prefix("CRON_TZ=").or(schedule.strip_prefix("TZ=")) {
        Some(rest) => rest.split_once(' ').and_then(|(zone, fields)| Some((Some(Zone::named(zone)?), fields)))?,
        None => (None, schedule),
    };
    let fields: [&str; 5] = fields.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
    // That parser reads `?` as `*`, skips empty items, and takes `N/step` to run from N to the field's highest value.
    let spelt_out = |(field, highest): (&str, u8)| {
        let item = |item: &str| match item.split_once('/') {
            Some(("*", "1")) => "*".into(),
            Some((start, step)) if !start.contains(['*', '-']) => format!("{start}-{highest}/{step}"),
            _ => item.to_owned(),
        };
        field.replace('?', "*").split(',').filter(|text| !text.is_empty()).map(item).collect::<Vec<_>>().join(",")
    };
    let fields: Vec<_> = fields.into_iter().zip(HIGHEST).map(spelt_out).collect();
    Some((Cron::from_str(&fields.join(" ")).ok()?, zone))
}

/// The windows that forbid a sync at `time`. These are the malformed ones, or else the active denies. If there are neither
/// and no allow is active, they are all the allows.
pub fn forbidding(windows: &[Window], time: Time) -> Vec<&Window> {
    if windows.iter().any(Window::is_malformed) {
        return windows.iter().filter(|window| window.is_malformed()).collect();
    }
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
            Some(first) if first.is_malformed() => return None,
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
    fn zone_that_is_spelt_in_another_case_is_unknown_and_so_utc() {
        for (zone, expected) in [("US/Eastern", "14:00"), ("Europe/Berlin", "08:00"), ("europe/berlin", "09:00")] {
            let windows = [Window { time_zone: zone.into(), ..window("allow", "0 9 * * *", "1m") }];
            let expected = format!("2026-01-05T{expected}:00+00:00");
            assert_eq!(opening(&windows, "2026-01-05T06:00:00Z"), Some(expected), "{zone}");
        }
        assert!(parse_schedule("TZ=UTC 0 9 * * *").is_some());
        assert!(parse_schedule("TZ=europe/berlin 0 9 * * *").is_none());
    }

    #[test]
    fn opening_follows_a_change_of_the_clocks() {
        for (schedule, now, expected) in [
            ("0 9 * * *", "2026-03-28T10:00", "2026-03-29T07:00"),
            ("0 9 * * *", "2026-10-24T07:30", "2026-10-25T08:00"),
            // In that night the clocks show 02:30 twice.
            ("30 2 * * *", "2026-10-25T00:10", "2026-10-25T00:30"),
            ("30 2 * * *", "2026-10-25T01:10", "2026-10-25T01:30"),
        ] {
            let windows = [Window { time_zone: "Europe/Berlin".into(), ..window("allow", schedule, "1m") }];
            assert_eq!(opening(&windows, &format!("{now}:00Z")), Some(format!("{expected}:00+00:00")), "{now}");
        }
    }

    #[test]
    fn schedules_are_read_as_argo_cd_reads_them() {
        for (schedule, expected) in [
            ("0 0/8 * * *", "2026-01-05T16:00"),
            ("5/20 * ? * ?", "2026-01-05T09:25"),
            ("0 3,12/6 * * *", "2026-01-05T12:00"),
            ("0 0 * * fri/2", "2026-01-09T00:00"),
            ("0 0 * * 3/4", "2026-01-07T00:00"),
            ("0 0 */1 * SAT", "2026-01-10T00:00"),
            ("0 0 */10 * SAT", "2026-01-10T00:00"),
            ("0 0 */5 * SAT", "2026-01-06T00:00"),
            ("CRON_TZ=Europe/Berlin 0 12 * * *", "2026-01-05T11:00"),
            ("TZ=America/New_York  0 12 * * MON-FRI", "2026-01-05T17:00"),
        ] {
            let opens = opening(&[window("allow", schedule, "1m")], "2026-01-05T09:10:00Z");
            assert_eq!(opens, Some(format!("{expected}:00+00:00")), "{schedule}");
        }
    }

    #[test]
    fn time_zone_adds_to_the_schedules_own() {
        let windows =
            [Window { time_zone: "Asia/Tokyo".into(), ..window("allow", "TZ=Europe/Berlin 0 12 * * *", "1h") }];
        assert_eq!(opening(&windows, "2026-01-05T00:00:00Z").unwrap(), "2026-01-05T02:00:00+00:00");
    }

    #[test]
    fn malformed_window_forbids_every_sync() {
        for (schedule, duration) in [("@daily", "1h"), ("0 0 0 * * *", "1h"), ("TZ=Nowhere", "1h"), ("0 0 * * *", "1d")]
        {
            assert_eq!(opening(&[window("deny", schedule, duration)], "2026-01-05T09:10:00Z"), None, "{schedule}");
        }
        assert!(opening(&[window("deny", "0 0 * * *", "1h")], "2026-01-05T09:10:00Z").is_some());
    }

    #[test]
    fn cluster_is_matched_as_the_destination_spells_it() {
        let named = Window { clusters: vec!["in-cluster".into()], ..Window::default() };
        let by_address = Destination { server: "https://kubernetes.default.svc".into(), ..Destination::default() };
        assert!(!named.applies_to("web", &by_address));
        assert!(named.applies_to("web", &Destination { name: "in-cluster".into(), ..Destination::default() }));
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
