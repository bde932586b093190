//! Messages that say that an object, or a key of one, does not exist.

use super::markers::between;
use crate::model::Kind;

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
        const QUOTED: [(&str, &str, &str); 10] = [
            ("secret \"", "", "Secret"),
            ("configmap \"", "", "ConfigMap"),
            ("serviceaccount \"", "", "ServiceAccount"),
            ("persistentvolumeclaim \"", "", "PersistentVolumeClaim"),
            ("persistentvolume \"", "", "PersistentVolume"),
            ("storageclass.storage.k8s.io \"", "storage.k8s.io", "StorageClass"),
            ("resourceclaimtemplate.resource.k8s.io \"", "resource.k8s.io", "ResourceClaimTemplate"),
            ("resourceclaim.resource.k8s.io \"", "resource.k8s.io", "ResourceClaim"),
            ("RuntimeClass \"", "node.k8s.io", "RuntimeClass"),
            ("runtimeclass.node.k8s.io \"", "node.k8s.io", "RuntimeClass"),
        ];
        let quoted = QUOTED.iter().find_map(|(start, group, kind)| {
            let name = between(message, start, "\" not found").filter(|name| !name.contains('"'))?;
            Some(Self { kind: Kind::new(group, kind), name, key: None })
        });
        const CLASSES: [(&str, &str, &str, &str); 2] = [
            ("no PriorityClass with name ", " was found", "scheduling.k8s.io", "PriorityClass"),
            (": device class ", " does not exist", "resource.k8s.io", "DeviceClass"),
        ];
        let class = CLASSES.iter().find_map(|(start, end, group, kind)| {
            Some(Self { kind: Kind::new(group, kind), name: between(message, start, end)?, key: None })
        });
        quoted.or(class).or_else(|| Self::key(message))
    }

    fn key(message: &'a str) -> Option<Self> {
        if let Some((key, place)) =
            message.split_once("couldn't find key ").and_then(|(_, rest)| rest.split_once(" in "))
        {
            let (kind, name) = place.split_once(' ')?;
            return Some(Self { kind: Kind::new("", kind), name: name.rsplit('/').next()?, key: Some(key) });
        }
        // For a volume, the kubelet names the volume and not the ConfigMap or Secret behind it.
        let (_, rest) = message.split_once("references non-existent ")?;
        let (kind, key) = rest.split_once(" key: ")?;
        Some(Self { kind: if kind == "secret" { Kind::SECRET } else { Kind::CONFIG_MAP }, name: "", key: Some(key) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In the words of the kubelet 1.34.
    #[test]
    fn missing_key_is_told_from_a_missing_object() {
        let missing = Missing::find("couldn't find key db-password in Secret shop/db-login").unwrap();
        assert_eq!((missing.name, missing.key), ("db-login", Some("db-password")));
        assert_eq!(Missing::find("container has runAsNonRoot and image will run as root"), None);
    }
}
