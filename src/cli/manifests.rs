//! Reads the manifests that `-f` and `-k` name.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::input::{cannot_read, files_in, text_of};
use crate::cluster::kustomize;
use crate::model::json::text;
use crate::snapshot::dump::{self, has_manifest_extension};

/// The objects of each file, folder or `-`, and then those of the kustomization. They are as written: not redacted,
/// with Secrets among them, and without a namespace if the manifest names none. No error quotes a value.
pub async fn read(files: &[PathBuf], recursive: bool, kustomization: Option<&Path>) -> Result<Vec<Value>, String> {
    let mut objects = Vec::new();
    for given in files {
        let (mut paths, before) = (vec![given.clone()], objects.len());
        if given.is_dir() {
            paths = files_in(given, &|_| recursive)?;
            paths.retain(|path| has_manifest_extension(path));
            if let Some(pipe) = paths.iter().find(|path| path.exists() && !path.is_file()) {
                return Err(cannot_read(pipe)("it is not a regular file"));
            }
        }
        for path in paths {
            objects.extend(named_objects(&text_of(&path)?).map_err(cannot_read(&path))?);
        }
        // The command before the pipe may have failed. Nothing to wait for must not read as rolled out.
        if objects.len() == before {
            let hint = if given.is_dir() && !recursive { "; add -R to read its subfolders" } else { "" };
            return Err(cannot_read(given)(format!("it holds no objects{hint}")));
        }
    }
    if let Some(folder) = kustomization {
        let built = named_objects(&String::from_utf8_lossy(&kustomize::build(folder).await?));
        match built.map_err(cannot_read(folder))? {
            built if built.is_empty() => return Err(cannot_read(folder)("its kustomization builds no objects")),
            built => objects.extend(built),
        }
    }
    Ok(objects)
}

/// kubectl refuses an object whose name or namespace is no string, so an apply of these manifests would fail.
fn named_objects(manifests: &str) -> Result<Vec<Value>, String> {
    let objects = dump::manifests(manifests)?;
    for (position, object) in objects.iter().enumerate() {
        let metadata = &object["metadata"];
        let is_mistyped = |field: &&str| !metadata[field].is_string() && !metadata[field].is_null();
        let fault = match ["name", "generateName", "namespace"].into_iter().find(is_mistyped) {
            Some(field) => format!("has a {field} that is not a string; put it in quotes"),
            None if text(&metadata["name"]).is_empty() && text(&metadata["generateName"]).is_empty() => {
                "has no name".into()
            }
            None => continue,
        };
        return Err(format!("item {}, of kind {}, {fault}", position + 1, text(&object["kind"])));
    }
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn folder_gives_its_manifests_in_order_and_its_subfolders_only_if_asked() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("jobs/.old")).unwrap();
        for (file, name) in [("b.yml", "b"), (".a.json", "a"), ("README.md", "no"), ("jobs/.old/c.yaml", "c")] {
            let text = format!(r#"{{"apiVersion": "v1", "kind": "Pod", "metadata": {{"name": "{name}"}}}}"#);
            std::fs::write(folder.path().join(file), text).unwrap();
        }
        std::fs::write(folder.path().join("disabled.yaml"), "# nothing is rendered here\n").unwrap();
        let names = async |path: PathBuf, recursive| {
            let objects = read(&[path], recursive, None).await?;
            Ok::<String, String>(objects.iter().filter_map(|it| it["metadata"]["name"].as_str()).collect())
        };
        assert_eq!(names(folder.path().into(), false).await.unwrap(), "ab");
        assert_eq!(names(folder.path().into(), true).await.unwrap(), "abc");
        assert!(names(folder.path().join("jobs"), false).await.unwrap_err().contains("add -R"));
        assert!(names(folder.path().join("gone.yaml"), false).await.unwrap_err().contains("gone.yaml"));
    }

    #[test]
    fn manifests_that_kubectl_would_refuse_are_refused() {
        let after_a_pod =
            |rest: &str| named_objects(&format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\n{rest}"));
        let job =
            |metadata: &str| after_a_pod(&format!("---\napiVersion: batch/v1\nkind: Job\nmetadata: {metadata}\n"));
        for (result, cause) in [
            (job("{}"), "item 2, of kind Job, has no name"),
            (job("{name: 2024}"), "a name that is not a string"),
            (job("{name: a, namespace: 7}"), "a namespace that is not a string"),
            (after_a_pod("---\nreplicas: 2\n"), "item 2 has no kind"),
            (
                after_a_pod("Error: YAML parse error on shop/api.yaml: {a: b}\n"),
                "failed: Error: YAML parse error on shop",
            ),
        ] {
            assert!(result.as_ref().is_err_and(|error| error.contains(cause)), "{result:?}");
        }
        for result in
            [job("{name: '2024'}"), job("{generateName: run-}"), after_a_pod("WARNING: chart is deprecated\n")]
        {
            assert!(result.is_ok(), "{result:?}");
        }
    }

    #[test]
    fn last_of_a_repeated_key_counts() {
        for repeated in ["metadata: {name: old}\n", "kind: Job\n", "spec: {}\nspec: {}\n", "apiVersion: v0\n"] {
            let text = format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\n{repeated}metadata: {{name: new}}\n");
            let objects = named_objects(&text).unwrap();
            assert!(objects.len() == 1 && objects[0]["metadata"]["name"] == "new", "{objects:?}");
        }
    }
}
