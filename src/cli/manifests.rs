//! Reads the manifests that `-f` and `-k` name.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::input::{cannot_read, files_in, has_manifest_extension, text_of};
use crate::cluster::kustomize;
use crate::snapshot::dump;

/// The objects of each file, folder or `-`, and then those of the kustomization. They are as written: not redacted,
/// with Secrets among them, and without a namespace if the manifest names none. No error quotes a value.
pub async fn read(files: &[PathBuf], recursive: bool, kustomization: Option<&Path>) -> Result<Vec<Value>, String> {
    let mut objects = Vec::new();
    for given in files {
        let (mut paths, before) = (vec![given.clone()], objects.len());
        if given.is_dir() {
            paths = files_in(given, recursive)?;
            paths.retain(|path| has_manifest_extension(path));
        }
        for path in paths {
            objects.extend(dump::manifests(&text_of(&path)?).map_err(cannot_read(&path))?);
        }
        // The command before the pipe may have failed. Nothing to wait for must not read as rolled out.
        if objects.len() == before {
            let hint = if given.is_dir() && !recursive { "; add -R to read its subfolders" } else { "" };
            return Err(cannot_read(given)(format!("it holds no objects{hint}")));
        }
    }
    if let Some(folder) = kustomization {
        let built = dump::manifests(&String::from_utf8_lossy(&kustomize::build(folder).await?));
        match built.map_err(cannot_read(folder))? {
            built if built.is_empty() => return Err(cannot_read(folder)("its kustomization builds no objects")),
            built => objects.extend(built),
        }
    }
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn folder_gives_its_manifests_in_order_and_its_subfolders_only_if_asked() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(folder.path().join("jobs/old")).unwrap();
        for (file, name) in [("b.yml", "b"), ("a.json", "a"), ("README.md", "no"), ("jobs/old/c.yaml", "c")] {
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
}
