//! What the API server and its clients say of a webhook or an aggregated API that does not answer, and what the namespace
//! controller says of a namespace that it cannot empty.

/// The namespace and the name of the Service that the API server has called, from `Post "https://NAME.NAMESPACE.svc:443/"`.
pub fn called_service(message: &str) -> Option<(&str, &str)> {
    let hosts = message.split("https://").skip(1).filter_map(|rest| rest.split([':', '/']).next());
    hosts
        .filter_map(|host| host.strip_suffix(".svc")?.split_once('.'))
        .map(|(name, namespace)| (namespace, name))
        .next()
}

/// The name of the APIService of the first group for which discovery has failed.
/// <https://github.com/kubernetes/client-go/blob/v0.34.0/discovery/discovery_client.go>
pub fn undiscovered_api(message: &str) -> Option<String> {
    let (_, groups) = message.split_once("unable to retrieve the complete list of server APIs: ")?;
    let (group, version) = groups.split_once(": ")?.0.split_once('/')?;
    Some(format!("{version}.{group}"))
}

/// The resources of which a terminating namespace still has objects, such as `widgets.example.com`.
/// <https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/namespace/deletion/status_condition_utils.go>
pub fn remaining_resources(message: &str) -> impl Iterator<Item = &str> {
    let list = message.strip_prefix("Some resources are remaining: ").unwrap_or_default();
    list.split(", ").filter_map(|item| Some(item.split_once(" has ")?.0.trim_end_matches('.')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_address_of_a_service_names_one() {
        let message =
            |url: &str| format!("from https://git.example.com/apps: failed to call webhook: Post \"{url}\": EOF");
        assert_eq!(called_service(&message("https://hook.policy.svc:443/v?timeout=10s")), Some(("policy", "hook")));
        assert_eq!(called_service(&message("https://hook.example.com/policy.svc")), None);
    }
}
