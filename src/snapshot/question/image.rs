//! An image reference, in the form in which two spellings of one image are equal.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageName {
    /// Without the parts that a container runtime fills in for Docker Hub.
    pub repository: String,
    pub tag: Option<String>,
    pub digest: Option<String>,
}

impl ImageName {
    /// `None` if the text is no image reference.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, digest) = text.split_once('@').map_or((text, None), |(name, digest)| (name, Some(digest)));
        // A colon before the last slash is that of the registry's port.
        let tagged = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (repository, tag) = tagged.map_or((name, None), |(repository, tag)| (repository, Some(tag)));
        let is_plain =
            |part: &str| !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || "._-:".contains(it));
        let is_digest = |digest: &str| digest.split_once(':').is_some_and(|(_, hash)| hash.len() >= 32);
        let is_valid = repository.split('/').chain(tag).chain(digest).all(is_plain) && digest.is_none_or(is_digest);
        let on_hub = ["docker.io/", "index.docker.io/"].iter().find_map(|host| repository.strip_prefix(host));
        let repository = on_hub.unwrap_or(repository);
        is_valid.then(|| Self {
            repository: repository.strip_prefix("library/").unwrap_or(repository).to_owned(),
            tag: tag.map(str::to_owned),
            digest: digest.map(str::to_owned),
        })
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
}
