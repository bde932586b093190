//! The layers of the diagnosis import only downward.

use std::path::{Path, PathBuf};

use crate::recorded::entries;

/// From the bottom up. Modules on one line may not import each other.
const LAYERS: [&[&str]; 6] =
    [&["read"], &["finding"], &["workload", "custom"], &["resource"], &["deployer"], &["target"]];

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { entries(&path).into_iter().flat_map(files).collect() } else { vec![path] }
}

/// The module's path below `diagnose`.
fn module_of(file: &Path, root: &Path) -> Vec<String> {
    let path = file.strip_prefix(root).unwrap().with_extension("");
    path.iter().map(|part| part.to_string_lossy().into_owned()).filter(|part| part != "mod").collect()
}

/// The first two parts below `diagnose` of each path that starts with `crate::diagnose` or `super`.
fn imports(source: &str, module: &[String]) -> Vec<Vec<String>> {
    let source = source.split("#[cfg(test)]").next().unwrap();
    let paths = regex_lite::Regex::new(r"(crate::diagnose::|(?:super::)+)(\{[^;]*\}|[\w:]+)").unwrap();
    let mut found = Vec::new();
    for path in paths.captures_iter(source) {
        let up = path[1].matches("super").count();
        let base = if up == 0 { &[] } else { &module[..module.len().saturating_sub(up)] };
        for rest in path[2].trim_matches(['{', '}']).split(',') {
            found.push(base.iter().cloned().chain(rest.trim().split("::").map(str::to_owned)).take(2).collect());
        }
    }
    found
}

fn is_allowed(from: &[String], to: &[String]) -> bool {
    let height = |path: &[String]| LAYERS.iter().position(|layer| layer.contains(&path[0].as_str()));
    let deployer = |path: &[String]| path.get(1).filter(|it| ["argocd", "flux"].contains(&it.as_str())).cloned();
    match (deployer(from), deployer(to)) {
        (Some(one), Some(other)) => one == other,
        _ => from[0] == to[0] || height(to).is_some() && height(to) < height(from),
    }
}

#[test]
fn no_import_points_upward_or_sideways() {
    let (root, mut count) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src/diagnose"), 0);
    for file in files(root.clone()) {
        let module = module_of(&file, &root);
        for import in imports(&std::fs::read_to_string(&file).unwrap(), &module).iter().filter(|_| !module.is_empty()) {
            assert!(is_allowed(&module, import), "{} imports {}", file.display(), import.join("::"));
            count += 1;
        }
    }
    assert!(count > 100, "only {count} imports were found");
}

#[test]
fn imports_that_break_the_layers_are_recognised() {
    for (module, source) in [
        ("workload/rules/image", "use crate::diagnose::deployer::Descent;"),
        ("custom", "use super::{finding, workload};"),
        ("finding/fold", "super::super::target::judge_all(reader)"),
        ("deployer/flux/source", "use crate::diagnose::deployer::argocd::access;"),
    ] {
        let module: Vec<_> = module.split('/').map(str::to_owned).collect();
        assert!(!imports(source, &module).iter().all(|import| is_allowed(&module, import)), "{source}");
    }
}
