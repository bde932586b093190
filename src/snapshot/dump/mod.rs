//! Reads saved objects: a recording, the output of `kubectl get` or `kubectl cluster-info dump`, or manifests.

mod documents;
mod noise;
mod objects;

use std::collections::BTreeMap;

use serde_json::Value;

use self::noise::Log;
use self::objects::Collector;
use super::credentials::scrub;
use super::{Answer, Cluster, Failure, FailureKind, Origin, Query, Question, Redactor, Snapshot, recording};
use crate::model::{Object, Time};

/// How many lines at the end of a log are kept, from a file as from a cluster.
const LOG_LINES: usize = 100;
/// What `kubectl cluster-info dump` writes in the place of a log that it could not read.
const LOG_ERROR: &str = "Request log error: ";

/// The contents of the files that have been read so far, redacted.
pub struct Dump {
    redactor: Redactor,
    objects: Vec<Object>,
    recordings: Vec<Value>,
    /// By namespace, pod and container. They are redacted last, once every spec has been read.
    logs: BTreeMap<[String; 3], String>,
}

/// Reads one file. Plain objects are judged as of `taken`; a recording has a time of its own.
pub fn read(text: &str, taken: Time) -> Result<Snapshot, String> {
    Dump::new(Redactor::new()?).read(text, taken)
}

/// The objects of a manifest as they are written, not redacted, with lists flattened. No error quotes a value.
pub fn manifests(text: &str) -> Result<Vec<Value>, String> {
    let mut objects = Vec::new();
    each_object(text, &mut |object| objects.push(object))?;
    match objects.iter().any(recording::is_recording) {
        true => Err("it is a recording, not a manifest; read it with --from".into()),
        false => Ok(objects),
    }
}

/// Hands each object of the text to `keep`, and returns the container logs that the text holds.
fn each_object<'t>(text: &'t str, keep: &mut dyn FnMut(Value)) -> Result<Vec<Log<'t>>, String> {
    let (separated, mut collector) = (noise::separate(text), Collector::new(keep));
    documents::read(&separated.documents, &mut collector)?;
    match separated.last_message {
        Some(message) if collector.count() == 0 && separated.documents.trim().is_empty() => {
            // A message from a template engine may go on to quote the values that it was given.
            let start: String = message.chars().take_while(|character| !"{[`".contains(*character)).take(200).collect();
            Err(format!("it holds no objects, only the message of a command: {}", scrub(&start))
                .trim_end_matches([':', ' '])
                .into())
        }
        _ => Ok(separated.logs),
    }
}

impl Dump {
    pub fn new(redactor: Redactor) -> Self {
        Self { redactor, objects: Vec::new(), recordings: Vec::new(), logs: BTreeMap::new() }
    }

    /// For a dump that is one file.
    pub fn read(mut self, text: &str, taken: Time) -> Result<Snapshot, String> {
        self.add(text)?;
        if self.is_empty() && text.trim().is_empty() { Err("it is empty".into()) } else { self.into_snapshot(taken) }
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.recordings.is_empty()
    }

    /// Adds the objects and logs of one file.
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        let logs = each_object(text, &mut |value| match recording::is_recording(&value) {
            true => self.recordings.push(value),
            false => self.objects.push(self.redactor.object(value)),
        })?;
        logs.iter().for_each(|log| self.add_log(log));
        Ok(())
    }

    /// Adds only the logs of a file, such as a `logs.txt` of `kubectl cluster-info dump --output-directory`.
    pub fn add_logs(&mut self, text: &str) {
        noise::separate(text).logs.iter().for_each(|log| self.add_log(log));
    }

    fn add_log(&mut self, log: &Log<'_>) {
        let start = log.text.trim_end().rmatch_indices('\n').nth(LOG_LINES - 1).map_or(0, |(newline, _)| newline + 1);
        self.logs.insert([log.namespace, log.pod, log.container].map(String::from), log.text[start..].to_owned());
    }

    pub fn into_snapshot(mut self, taken: Time) -> Result<Snapshot, String> {
        match self.recordings.pop() {
            Some(recording) if self.is_empty() => return recording::load(recording),
            Some(_) => return Err("it holds a recording and more; give one recording at a time".into()),
            None if self.is_empty() => return Err("it holds no objects".into()),
            None => {}
        }
        let mut snapshot = Snapshot::new(taken, Question::default(), Origin::Dump(self.objects));
        self.redactor.finish(&mut snapshot);
        // kubectl dumps one log for each container. For a container in CrashLoopBackOff that is the log of the run that
        // crashed, so it answers the query for the previous run too.
        for ((place, text), previous) in self.logs.iter().flat_map(|log| [(log, false), (log, true)]) {
            let (lines, [namespace, pod, container]) = (self.redactor.log(text), place.clone());
            let answer = match lines.first().and_then(|line| line.strip_prefix(LOG_ERROR)) {
                Some(why) => {
                    Answer::Unreadable(Failure::new(FailureKind::LeftOut, format!("kubectl could not dump it: {why}")))
                }
                None => Answer::Lines(lines),
            };
            snapshot.insert(Query::Log { cluster: Cluster::Home, namespace, pod, container, previous }, answer);
        }
        Ok(snapshot)
    }
}
