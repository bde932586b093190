//! Why an image cannot be pulled.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullError {
    NotFound,
    Unauthorized,
    Unreachable,
    Other,
}

impl PullError {
    pub fn classify(message: &str, image: &str) -> Self {
        // An image can be called anything, and its repository is repeated in URLs.
        let repository = image.rsplit('/').next().and_then(|last| last.split([':', '@']).next()).unwrap_or_default();
        let words = message.replace(image, "").replace(&format!("/{repository}/"), "/").to_lowercase();
        let says = |markers: &[&str]| markers.iter().any(|marker| words.contains(marker));
        if says(&["dial tcp", "i/o timeout", "toomanyrequests", "too many requests", "x509:", "tls:"]) {
            Self::Unreachable
        } else if says(&[
            "unauthorized",
            "forbidden",
            "denied",
            "authentication required",
            "authorization failed",
            "no basic auth",
        ]) {
            Self::Unauthorized
        } else if says(&[
            "not found",
            "notfound",
            "manifest unknown",
            "name unknown",
            "no match for platform",
            "no matching manifest",
            "is not present with pull policy",
        ]) {
            Self::NotFound
        } else {
            Self::Other
        }
    }
}
