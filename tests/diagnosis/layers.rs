//! The layers of the diagnosis import only downward, and no files of the crate import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// From the bottom up. Modules on one line may not import each other.
const LAYERS: [&[&str]; 8] = [
    &["read"],
    &["messages"],
    &["finding"],
    &["workload", "custom"],
    &["resource"],
    &["deployer"],
    &["subject"],
    &["preflight"],
];

/// A path from the crate's root, such as `diagnose::read::lists`.
type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn split(path: &str) -> Module {
    path.split("::").map(|part| part.split_whitespace().next().unwrap_or_default().to_owned()).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// The code of each module, without its comments and its tests.
fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |file: PathBuf| {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let parts = path.iter().map(|part| part.to_string_lossy().into_owned());
        let text = std::fs::read_to_string(&file).unwrap();
        let lines = text.split("#[cfg(test)]").next().unwrap().lines().filter(|line| !line.trim().starts_with("//"));
        (parts.filter(|part| part != "mod" && part != "lib").collect(), lines.collect::<Vec<_>>().join("\n"))
    };
    files(root.clone()).into_iter().map(read).collect()
}

/// Each path that the pattern finds, with `a::{b, c}` as two.
fn paths(pattern: &Regex, source: &str, module: &Module) -> Vec<Module> {
    let absolute = |path: String| {
        split(&path).into_iter().fold(module.clone(), |mut whole, part| {
            match part.as_str() {
                "crate" => whole.clear(),
                "super" => drop(whole.pop()),
                "self" | "" => {}
                _ => whole.push(part),
            }
            whole
        })
    };
    let each = |found: regex_lite::Captures<'_>| {
        let names = found[2].trim_matches(['{', '}']).split(',').filter(|name| !name.trim().is_empty());
        names.map(|name| absolute(format!("{}{name}", &found[1]))).collect::<Vec<_>>()
    };
    pattern.captures_iter(source).flat_map(each).collect()
}

/// For each file, the files that define what it names. A re-export is followed to the definition.
fn imports(sources: &BTreeMap<Module, String>) -> Imports {
    let export = Regex::new(r"pub(?:\(\w+\))? use ((?:\w+::)+)(\{[^}]*\}|\w+)[^;]*;").unwrap();
    let path = Regex::new(r"\b((?:[a-z_]+::)+)(\{[^}]*\}|\w+)").unwrap();
    let mut exports = BTreeMap::new();
    for (module, source) in sources {
        for defined in paths(&export, source, module) {
            exports.insert([&module[..], &defined[defined.len() - 1..]].concat(), defined);
        }
    }
    let file_of = |mut path: Module| loop {
        let length = (0..=path.len()).rfind(|length| sources.contains_key(&path[..*length])).unwrap_or(0);
        match path.get(..=length).and_then(|name| exports.get(name)) {
            Some(defined) => path = defined.clone(),
            None => return path[..length].to_vec(),
        }
    };
    let of_module = |(module, source): (&Module, &String)| {
        let named = paths(&path, &export.replace_all(source, ""), module).into_iter().map(file_of);
        (module.clone(), named.filter(|file| file != module).collect())
    };
    sources.iter().map(of_module).collect()
}

fn is_allowed(from: &[String], to: &[String]) -> bool {
    let ([crate_from, layer_from, below_from @ ..], [crate_to, layer_to, below_to @ ..]) = (from, to) else {
        return true;
    };
    let height = |layer: &String| LAYERS.iter().position(|names| names.contains(&layer.as_str()));
    let deployer = |below: &[String]| below.first().filter(|name| ["argocd", "flux"].contains(&name.as_str())).cloned();
    match (deployer(below_from), deployer(below_to)) {
        _ if crate_from != "diagnose" || crate_to != "diagnose" => true,
        (Some(one), Some(other)) if layer_from == "deployer" && layer_to == "deployer" => one == other,
        _ => layer_from == layer_to || height(layer_to).is_some() && height(layer_to) < height(layer_from),
    }
}

/// Takes away the files that import nothing that is left, and those that nothing left imports. Circles remain.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let left: BTreeSet<_> = imports.keys().cloned().collect();
        let imported: BTreeSet<_> = imports.values().flatten().cloned().collect();
        imports.values_mut().for_each(|files| files.retain(|file| left.contains(file)));
        imports.retain(|file, files| !files.is_empty() && imported.contains(file));
        if imports.len() == left.len() {
            return imports;
        }
    }
}

#[test]
fn imports_point_downward_and_form_no_circle() {
    let imports = imports(&sources());
    assert!(imports.values().flatten().count() > 1000);
    for (from, to) in imports.iter().flat_map(|(from, files)| files.iter().map(move |to| (from, to))) {
        assert!(is_allowed(from, to), "{} imports {}", from.join("::"), to.join("::"));
    }
    let circles: Vec<_> = circles(imports).keys().map(|file| file.join("::")).collect();
    assert_eq!(circles, [""; 0]);
}

#[test]
fn imports_that_break_the_rules_are_recognised() {
    for (from, to) in [
        ("diagnose::workload::rules::image", "diagnose::deployer::descent"),
        ("diagnose::custom", "diagnose::workload"),
        ("diagnose::deployer::flux::source", "diagnose::deployer::argocd::access"),
    ] {
        assert!(!is_allowed(&split(from), &split(to)), "{from}");
    }
    let sources = [("a", "pub use b::{B, D};"), ("a::b", "use super::c::C;"), ("a::c", "use crate::a::B;")];
    let circle = circles(imports(&sources.map(|(module, source)| (split(module), source.to_owned())).into()));
    assert_eq!(Vec::from_iter(circle.keys().cloned()), [split("a::b"), split("a::c")]);
}
