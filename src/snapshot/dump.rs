//! Reads what `--from` is given: a recording, or the JSON or YAML that `kubectl get` prints.

use std::borrow::Cow;

use serde_json::Value;
use serde_json::error::Category;

use super::yaml::TOO_DEEP;
use super::{Origin, Question, Redactor, Snapshot, recording, yaml};
use crate::model::Time;

/// `taken` is the time to judge plain objects by. A recording has its own.
pub fn read(text: &str, taken: Time) -> Result<Snapshot, String> {
    let mut documents = documents(text)?;
    if documents.iter().any(recording::is_recording) {
        return match (documents.pop(), documents.is_empty()) {
            (Some(document), true) => recording::load(document),
            _ => Err("it holds a recording and more; give one recording at a time".into()),
        };
    }
    let mut values = Vec::new();
    for document in documents {
        flatten(document, &mut values)?;
    }
    if values.is_empty() {
        return Err("it holds no objects".into());
    }
    let redactor = Redactor::new()?;
    let objects = values.into_iter().map(|value| redactor.object(value)).collect();
    Ok(Snapshot::new(taken, Question::default(), Origin::Dump(objects)))
}

fn documents(text: &str) -> Result<Vec<Value>, String> {
    // Each output that was appended may have brought a byte order mark of its own.
    let text = if text.contains('\u{feff}') { Cow::Owned(text.replace('\u{feff}', "")) } else { Cow::Borrowed(text) };
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    if first_line.is_empty() {
        return Err("it is empty".into());
    }
    if first_line.starts_with(['{', '[']) {
        let documents = serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>();
        return documents.or_else(|error| match error.classify() {
            Category::Eof => Err(format!("it is cut short: {error}")),
            _ if error.to_string().starts_with("recursion limit") => Err(TOO_DEEP.into()),
            // JSON documents with `---` between them are YAML.
            _ => yaml::outputs(&text).map_err(|_| format!("it is not valid JSON: {error}")),
        });
    }
    if first_line.split_whitespace().take(3).any(|word| ["NAME", "SEEN", "Name:"].contains(&word)) {
        return Err("it is a table or a description; get the objects again with -o json or -o yaml".into());
    }
    yaml::outputs(&text).map_err(|why| format!("it is not valid YAML: {why}"))
}

fn flatten(mut document: Value, objects: &mut Vec<Value>) -> Result<(), String> {
    if document["kind"].as_str().is_none_or(|kind| kind.ends_with("List")) && document.get("items").is_some() {
        // kubectl writes the keys in order, so `kind` comes after the last item.
        if document["kind"].is_null() && document["apiVersion"].is_string() {
            return Err("it is cut short: the list has no kind".into());
        }
        name_items(&mut document);
        return flatten(document["items"].take(), objects);
    }
    match document {
        Value::Null => {}
        Value::Array(items) => items.into_iter().try_for_each(|item| flatten(item, objects))?,
        _ if document["kind"].is_string() && document["apiVersion"].is_string() => objects.push(document),
        // `argocd app get -o json` leaves out what the object is.
        _ if document["spec"]["destination"].is_object() && document["spec"]["project"].is_string() => {
            document["apiVersion"] = "argoproj.io/v1alpha1".into();
            document["kind"] = "Application".into();
            objects.push(document);
        }
        _ => {
            let number = objects.len() + 1;
            return Err(format!(
                "item {number} has no kind and apiVersion; give a recording, or the output of kubectl get -o json or -o yaml"
            ));
        }
    }
    Ok(())
}

/// The API server's own lists, such as a `PodList`, name the kind only once.
fn name_items(list: &mut Value) {
    let kind = list["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).unwrap_or_default().to_owned();
    let api_version = list["apiVersion"].clone();
    let items = list["items"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
    for item in items.filter(|_| !kind.is_empty()) {
        item.entry("kind").or_insert_with(|| kind.clone().into());
        item.entry("apiVersion").or_insert_with(|| api_version.clone());
    }
}
