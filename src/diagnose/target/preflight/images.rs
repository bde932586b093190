//! Image names that the kubelet cannot parse. The API server does not check them.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use super::change::{Change, Manifest};
use super::obstacles::Obstacles;
use super::usage::containers;
use crate::diagnose::finding::{MergeScope, Symptom};
use crate::report::{Code, Evidence};
use crate::snapshot::credentials::MASK;
use crate::snapshot::preflight::text;

/// The images of a pod's spec.
pub fn of(spec: &Value) -> impl Iterator<Item = &str> {
    containers(spec).map(|container| text(&container["image"])).filter(|image| !image.is_empty())
}

pub fn check(change: &Change<'_>, manifest: &Manifest<'_>, spec: &Value, obstacles: &mut Obstacles) {
    for image in of(spec).filter(|image| !image.contains(MASK) && !is_valid(image)) {
        let symptom =
            Symptom::blocked(Code::ImageInvalid, format!("Image name {image} of {} is not valid", manifest.title()))
                .cause(MergeScope::Everywhere, image)
                .evidence(Evidence::new("spec.image", image))
                .step(format!("Correct it {}.", change.cluster.in_source()));
        obstacles.found(symptom.on(change.reference(manifest)));
    }
}

/// The grammar of an image reference: <https://github.com/distribution/reference/blob/v0.6.0/regexp.go>
fn is_valid(image: &str) -> bool {
    static GRAMMAR: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let (label, part) = ("[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?", "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*");
        let registry = format!(r"({label}(\.{label})*|\[[a-fA-F0-9:]+\])(:[0-9]+)?/");
        let digest = "sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128}";
        Regex::new(&format!(r"^({registry})?{part}(/{part})*(:\w[\w.-]{{0,127}})?(@({digest}))?$")).ok()
    });
    GRAMMAR.as_ref().is_none_or(|grammar| grammar.is_match(image))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_as_the_kubelet_parses_them() {
        let pinned = format!("example.com:5000/a/b_c:V1.2-x@sha256:{}", "a".repeat(64));
        for image in ["nginx", "auto", "Registry.example.com/a--b:1", "[::1]:5000/a", &pinned] {
            assert!(is_valid(image), "{image}");
        }
        for image in ["a:${TAG}", "example.com/Api:1", "a:", "a:1+2", "https://example.com/a", "a@sha256:abc", "/a:1"] {
            assert!(!is_valid(image), "{image}");
        }
    }
}
