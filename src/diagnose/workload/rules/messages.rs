//! What the messages of the API server, the scheduler and the kubelet mean. One that is not recognised is still quoted, and never proves `blocked`.

use crate::diagnose::finding::messages::between;
use crate::model::Kind;

/// Why the API server refused an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refused {
    Policy,
    Webhook,
    PodSecurity,
    LimitRange,
    /// A quota that wants a limit set, which no freeing of room will satisfy.
    QuotaDemandsLimit,
    QuotaFull,
    WebhookDown,
    Invalid,
    Other,
}

impl Refused {
    /// The earliest marker counts: what follows it is the policy's own text, and can say anything.
    pub fn classify(message: &str) -> Self {
        const MARKERS: [(&str, Refused); 16] = [
            ("denied request", Refused::Policy),
            ("denied the request", Refused::Webhook),
            ("violates PodSecurity", Refused::PodSecurity),
            ("unable to validate against any security context constraint", Refused::PodSecurity),
            ("usage per Container is", Refused::LimitRange),
            ("usage per Pod is", Refused::LimitRange),
            ("usage per PersistentVolumeClaim is", Refused::LimitRange),
            ("limit to request ratio per", Refused::LimitRange),
            ("failed quota:", Refused::QuotaDemandsLimit),
            ("exceeded quota:", Refused::QuotaFull),
            ("status unknown for quota", Refused::QuotaFull),
            ("insufficient quota to match", Refused::QuotaFull),
            ("failed calling webhook", Refused::WebhookDown),
            ("failed calling admission webhook", Refused::WebhookDown),
            ("conversion webhook for", Refused::WebhookDown),
            // A policy whose parameters are not there yet has judged nothing.
            ("denied request: failed to configure", Refused::Other),
        ];
        let found = MARKERS
            .iter()
            .filter_map(|(marker, kind)| Some((message.find(marker)?, std::cmp::Reverse(marker.len()), *kind)));
        match found.min_by_key(|(position, longest, _)| (*position, *longest)) {
            Some((.., Self::QuotaDemandsLimit)) if !message.contains("must specify") => Self::Other,
            Some((.., kind)) => kind,
            None if message.contains("\" is invalid: ") => Self::Invalid,
            None => Self::Other,
        }
    }

    /// The message without the refused object's name, which comes first.
    pub fn reason(message: &str) -> &str {
        let parts = message.split_once(" is forbidden: ").or(message.split_once("admission webhook "));
        parts.map_or(message, |(_, reason)| reason)
    }
}

/// Whether the kubelet says only that something else is late.
pub fn is_vague(message: &str) -> bool {
    message.contains("timed out waiting for the condition") || message.contains("unmounted volumes=")
}

/// Whether the scheduler waits for a claim to be bound.
pub fn awaits_volume(message: &str) -> bool {
    ["unbound immediate", "\"VolumeBinding\"", "waiting for ephemeral volume"].iter().any(|it| message.contains(it))
}

/// Whether the scheduler passes over a node that is short of memory, disk or process ids.
pub fn names_pressure(message: &str) -> bool {
    message.contains("-pressure")
}

/// Something that an object names, and that does not exist.
#[derive(Debug, PartialEq, Eq)]
pub struct Missing<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// Set if the object exists, but lacks this key.
    pub key: Option<&'a str>,
}

impl<'a> Missing<'a> {
    pub fn find(message: &'a str) -> Option<Self> {
        const QUOTED: [(&str, &str, &str); 8] = [
            ("secret \"", "", "Secret"),
            ("configmap \"", "", "ConfigMap"),
            ("serviceaccount \"", "", "ServiceAccount"),
            ("persistentvolumeclaim \"", "", "PersistentVolumeClaim"),
            ("persistentvolume \"", "", "PersistentVolume"),
            ("storageclass.storage.k8s.io \"", "storage.k8s.io", "StorageClass"),
            ("RuntimeClass \"", "node.k8s.io", "RuntimeClass"),
            ("runtimeclass.node.k8s.io \"", "node.k8s.io", "RuntimeClass"),
        ];
        let quoted = QUOTED.iter().find_map(|(start, group, kind)| {
            let name = between(message, start, "\" not found").filter(|name| !name.contains('"'))?;
            Some(Self { kind: Kind::new(group, kind), name, key: None })
        });
        let class = between(message, "no PriorityClass with name ", " was found");
        let class = class.map(|name| Self { kind: Kind::new("scheduling.k8s.io", "PriorityClass"), name, key: None });
        quoted.or(class).or_else(|| Self::key(message))
    }

    fn key(message: &'a str) -> Option<Self> {
        if let Some((key, place)) =
            message.split_once("couldn't find key ").and_then(|(_, rest)| rest.split_once(" in "))
        {
            let (kind, name) = place.split_once(' ')?;
            return Some(Self { kind: Kind::new("", kind), name: name.rsplit('/').next()?, key: Some(key) });
        }
        // For a volume the kubelet names the volume, not its source.
        let (_, rest) = message.split_once("references non-existent ")?;
        let (kind, key) = rest.split_once(" key: ")?;
        Some(Self { kind: if kind == "secret" { Kind::SECRET } else { Kind::CONFIG_MAP }, name: "", key: Some(key) })
    }
}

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

#[cfg(test)]
mod tests {
    use super::*;

    /// In the words of kube-apiserver 1.34.
    #[test]
    fn refusals_that_all_say_forbidden_are_told_apart() {
        for (reason, expected) in [
            (
                "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: exceeded quota: see wiki",
                Refused::Policy,
            ),
            (
                "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: failed to configure binding: no params found",
                Refused::Other,
            ),
            ("exceeded quota: budget, requested: pods=1, used: pods=1, limited: pods=1", Refused::QuotaFull),
            ("failed quota: budget: must specify limits.memory for: main", Refused::QuotaDemandsLimit),
            ("maximum memory usage per Container is 256Mi, but limit is 1Gi", Refused::LimitRange),
            ("error looking up service account shop/runner: serviceaccount \"runner\" not found", Refused::Other),
            ("unable to create new content in namespace shop because it is being terminated", Refused::Other),
        ] {
            assert_eq!(Refused::classify(&format!("pods \"api-1\" is forbidden: {reason}")), expected, "{reason}");
        }
    }

    /// In the words of the kubelet 1.34.
    #[test]
    fn missing_key_is_told_from_a_missing_object() {
        let missing = Missing::find("couldn't find key db-password in Secret shop/db-login").unwrap();
        assert_eq!((missing.name, missing.key), ("db-login", Some("db-password")));
        assert_eq!(Missing::find("container has runAsNonRoot and image will run as root"), None);
    }

    #[test]
    fn words_in_an_images_name_do_not_classify_its_error() {
        let image = "example.com/denied:1";
        assert_eq!(
            PullError::classify(&format!("failed to resolve reference \"{image}\": {image}: not found"), image),
            PullError::NotFound
        );
    }
}
