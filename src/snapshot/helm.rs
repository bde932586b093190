//! Reduces what the helm command prints to what a diagnosis needs. Manifests go no further than this file.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{DateTime, SubsecRound};
use serde::Deserialize;
use serde_json::{Value, json};

use super::credentials::MASK;
use super::query::{HelmPart, HelmQuery};
use super::{Redactor, dump, yaml};
use crate::model::helm::{Entry, Hook, HookRules, Revision};
use crate::model::json::{items, text};
use crate::model::{Kind, Stamp};

/// For `helm get all`. It leaves out the values. Its output is YAML, which has all the escapes of Go's `%q`.
pub const TEMPLATE: &str = r#"{{with .Release}}revision: {{.Version}}
status: {{printf "%q" .Info.Status}}
chart: {{printf "%s-%s" .Chart.Metadata.Name .Chart.Metadata.Version | printf "%q"}}
began: {{.Info.LastDeployed.UnixNano}}
description: {{printf "%q" .Info.Description}}
manifest: {{printf "%q" .Manifest}}
hooks:{{range .Hooks}}
- manifest: {{printf "%q" .Manifest}}
  path: {{printf "%q" .Path}}
  phase: {{printf "%q" .LastRun.Phase}}
  began: {{if .LastRun.StartedAt.IsZero}}0{{else}}{{.LastRun.StartedAt.UnixNano}}{{end}}{{end}}
{{end}}"#;

/// A shorter value of a Secret occurs in a description by chance.
const SHORTEST_SECRET: usize = 6;

/// No error quotes the output.
pub fn read(query: &HelmQuery, output: &str, redactor: &Redactor) -> Result<Vec<Revision>, String> {
    let record = yaml::documents(output)?.pop().unwrap_or_default();
    match query.part {
        HelmPart::History => items(&record).iter().map(|line| of_history(line, redactor)).collect(),
        HelmPart::Latest | HelmPart::Revision(_) => Ok(vec![whole(&record, &query.namespace, redactor)?]),
    }
}

fn outline(record: &Value) -> Result<Revision, String> {
    Ok(Revision {
        number: u32::deserialize(&record["revision"]).map_err(|_| "it names no revision")?,
        status: Deserialize::deserialize(&record["status"]).map_err(|_| "it names no status")?,
        chart: text(&record["chart"]).into(),
        ..Revision::default()
    })
}

/// An error may quote a manifest, which is not at hand to mask it by, so only the words before the error are kept.
fn of_history(line: &Value, redactor: &Redactor) -> Result<Revision, String> {
    let start = text(&line["description"]).split_inclusive(':').next().unwrap_or_default();
    let began = Stamp::of(&line["updated"]).0.map(|time| time.trunc_subsecs(0));
    Ok(Revision { began, description: redactor.log(start).join("\n"), ..outline(line)? })
}

fn whole(record: &Value, namespace: &str, redactor: &Redactor) -> Result<Revision, String> {
    let (mut revision, began) = (outline(record)?, record["began"].as_i64().unwrap_or_default());
    revision.began = (began > 0).then(|| DateTime::from_timestamp_nanos(began).trunc_subsecs(0));
    let mut manifests = Vec::new();
    for output in text(&record["manifest"]).split("\n---\n").map(|output| output.trim_start_matches("---\n")) {
        // A post-renderer may drop the comment that names the template.
        let path = output.lines().find_map(|line| line.strip_prefix("# Source: ")).unwrap_or("the manifest");
        manifests.extend(parse(path, output, &mut revision.unparsed));
    }
    revision.objects = manifests.iter().map(|manifest| Entry::of(manifest, namespace)).collect();
    for hook in items(&record["hooks"]) {
        // A rollback copies the hooks of the revision that it returns to, with how they ran then.
        let has_run = hook["began"].as_i64().is_some_and(|at| at >= began.max(1));
        for manifest in parse(text(&hook["path"]), text(&hook["manifest"]), &mut revision.unparsed) {
            revision.hooks.push(Hook {
                object: Entry::of(&manifest, namespace),
                rules: HookRules::from_annotations(&manifest["metadata"]["annotations"]),
                phase: Deserialize::deserialize(&hook["phase"]).ok().filter(|_| has_run),
            });
            manifests.push(manifest);
        }
    }
    let mut images = BTreeSet::new();
    manifests.iter().for_each(|manifest| collect_images(&manifest["spec"], &mut images));
    revision.images = images.into_iter().map(str::to_owned).collect();
    revision.description = masked(text(&record["description"]), manifests, redactor);
    Ok(revision)
}

/// Helm's parser accepts indentation that YAML forbids. Where ours refuses a template's output, the fields that identify
/// the object are parsed alone.
fn parse(path: &str, output: &str, unparsed: &mut Vec<String>) -> Vec<Value> {
    let identity = || {
        let mut is_wanted = false;
        let lines = output.lines().filter(|line| {
            if line.starts_with(char::is_alphabetic) {
                is_wanted = ["apiVersion:", "kind:", "metadata:"].iter().any(|key| line.starts_with(key));
            }
            is_wanted
        });
        dump::manifests(&lines.collect::<Vec<_>>().join("\n")).ok().filter(|objects| !objects.is_empty())
    };
    if output.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return Vec::new();
    }
    let objects = dump::manifests(output).ok().or_else(identity);
    unparsed.extend(objects.is_none().then(|| path.to_owned()));
    objects.unwrap_or_default()
}

/// A pod template can sit anywhere in a custom resource.
fn collect_images<'v>(value: &'v Value, images: &mut BTreeSet<&'v str>) {
    let containers = ["containers", "initContainers"].into_iter().flat_map(|key| items(&value[key]));
    images.extend(containers.filter_map(|container| container["image"].as_str()));
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(items(value)).for_each(|inner| collect_images(inner, images));
}

/// An error of the API server can quote the object that it refused, which is then in no cluster. So the redactor is shown
/// the manifests, and every value of a Secret is masked, whatever its name.
fn masked(description: &str, manifests: Vec<Value>, redactor: &Redactor) -> String {
    let mut secrets = Vec::new();
    for manifest in manifests {
        if Kind::of(&manifest) == Kind::SECRET {
            for (key, value) in ["data", "stringData"].iter().filter_map(|key| manifest[key].as_object()).flatten() {
                let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let decoded = STANDARD.decode(&value).ok().and_then(|bytes| String::from_utf8(bytes).ok());
                redactor.object(json!({"stringData": {key: decoded.as_ref().unwrap_or(&value)}}));
                secrets.extend([STANDARD.encode(&value), value].into_iter().chain(decoded));
            }
        } else if description.contains(':') {
            redactor.object(manifest);
        }
    }
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    // What precedes the error names the release, which may be a value of a Secret too.
    let (start, error) = description.split_at(description.find(':').unwrap_or(description.len()));
    let error = secrets.iter().fold(error.to_owned(), |error, secret| error.replace(secret, MASK));
    redactor.log(&format!("{start}{error}")).join("\n")
}
