//! An image reference, in the form in which two spellings of one image are equal.

use std::sync::LazyLock;

use regex_lite::Regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageName {
    /// Without the parts that a container runtime fills in for Docker Hub.
    pub repository: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

impl ImageName {
    /// `None` for a text that the kubelet would not accept as an image: <https://github.com/distribution/reference/blob/v0.6.0/regexp.go>
    pub fn parse(text: &str) -> Option<Self> {
        static GRAMMAR: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let (label, part) = ("[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?", "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*");
            let name = format!(r"(({label}(\.{label})*|\[[a-fA-F0-9:]+\])(:[0-9]+)?/)?{part}(/{part})*");
            let digest = "sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128}";
            Regex::new(&format!(r"^(?<name>{name})(:(?<tag>\w[\w.-]{{0,127}}))?(@(?<digest>{digest}))?$")).ok()
        });
        let parts = GRAMMAR.as_ref()?.captures(text)?;
        let [name, tag, digest] = ["name", "tag", "digest"].map(|part| parts.name(part).map(|found| found.as_str()));
        let name = ["docker.io/", "index.docker.io/"].iter().find_map(|host| name?.strip_prefix(host)).or(name)?;
        let repository = name.strip_prefix("library/").unwrap_or(name).to_owned();
        Some(Self { repository, tag: tag.map(str::to_owned), digest: digest.map(str::to_owned) })
    }

    /// The registry's host. `None` for the container runtime's default.
    pub fn registry(&self) -> Option<&str> {
        self.repository.split_once('/').map(|(first, _)| first).filter(|first| first.contains(['.', ':']))
    }

    /// Whether this image, as a pod template names it, is the one asked for. If both have a digest, the digest decides.
    pub fn is(&self, asked: &Self) -> bool {
        let tag = self.tag.as_deref().or(self.digest.is_none().then_some("latest"));
        self.repository == asked.repository
            && match &asked.digest {
                Some(digest) => self.digest.as_ref() == Some(digest),
                None => tag == asked.tag.as_deref(),
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_image_are_equal_and_namesakes_are_not() {
        let digest = format!("sha256:{}", "a".repeat(64));
        let is = |running: &str, asked: &str| ImageName::parse(running).unwrap().is(&ImageName::parse(asked).unwrap());
        assert!(is("nginx", "docker.io/library/nginx:latest"));
        assert!(is(&format!("example.com:5000/api:2@{digest}"), "example.com:5000/api:2"));
        assert!(is(&format!("example.com/api:2@{digest}"), &format!("example.com/api@{digest}")));
        assert!(!is("example.com/api:2", &format!("example.com/api:2@{digest}")));
        assert!(!is("example.com/api-worker:2", "example.com/api:2"));
        assert!(!is("example.com/api:20", "example.com/api:2"));
    }

    #[test]
    fn what_an_unset_variable_leaves_is_no_image() {
        for text in ["", "example.com/api:", ":2", "/api:2", "example.com/api@", "api@sha256:", "a b:1"] {
            assert_eq!(ImageName::parse(text), None, "{text}");
        }
    }

    #[test]
    fn names_are_judged_as_the_kubelet_parses_them() {
        let pinned = format!("example.com:5000/a/b_c:V1.2-x@sha256:{}", "a".repeat(64));
        for image in ["nginx", "auto", "Registry.example.com/a--b:1", "[::1]:5000/a", &pinned] {
            assert!(ImageName::parse(image).is_some(), "{image}");
        }
        for image in ["a:${TAG}", "example.com/Api:1", "a:", "a:1+2", "https://example.com/a", "a@sha256:abc", "/a:1"] {
            assert!(ImageName::parse(image).is_none(), "{image}");
        }
    }
}
