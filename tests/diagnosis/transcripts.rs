//! Waits that were recorded on a real cluster, replayed through the step function.

use std::path::Path;

use rollout_why::testing::{Ended, Limits, Look, Next, Snapshot, State, Time, diagnose, dump};

use crate::recorded::{entries, plain, plain_text};

fn replay(folder: &Path) -> (Ended, String) {
    let read = |path| dump::read(&std::fs::read_to_string(path).unwrap(), Time::UNIX_EPOCH).unwrap();
    let is_recording = |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "json");
    let snapshots: Vec<Snapshot> = entries(folder).into_iter().filter(is_recording).map(read).collect();
    let (mut state, mut transcript) = (State::new(Limits::default(), snapshots[0].time), String::new());
    for (index, snapshot) in snapshots.iter().enumerate() {
        let now = snapshot.time;
        let step = state.step(Look::new(diagnose(snapshot).report.unwrap(), snapshot), now);
        transcript.extend(step.lines.iter().map(|line| plain(&line.render(now))));
        if let Next::End(ended) = step.next {
            assert_eq!(index + 1, snapshots.len(), "it ended early:\n{transcript}");
            let (report, last, _) = state.finish(ended, now, 0).unwrap();
            return (ended, format!("{transcript}\n{}{}", plain_text(&report), plain(&last.render(now))));
        }
    }
    panic!("it did not end:\n{transcript}");
}

#[test]
fn each_recorded_wait_ends_as_it_should_and_reads_as_before() {
    for (name, expected) in [
        ("bad-tag-fixed", Ended::Healthy),
        ("first-crash", Ended::Healthy),
        ("flaky", Ended::Healthy),
        ("helm-undone", Ended::Blocked),
        ("hook-fails", Ended::Blocked),
        ("image-replaced", Ended::Blocked),
        ("job-ttl", Ended::Healthy),
        ("stale-denial", Ended::Healthy),
    ] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/live/waits/recorded").join(name);
        let (ended, transcript) = replay(&folder);
        assert_eq!(ended, expected, "{transcript}");
        insta::with_settings!({snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!("transcript", transcript);
        });
    }
}
