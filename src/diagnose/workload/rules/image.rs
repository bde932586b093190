//! A container's image cannot be had.

use super::messages::PullError;
use crate::diagnose::finding::{MergeScope, Need, Symptom, from_event, from_fields};
use crate::diagnose::workload::tree::PodContext;
use crate::model::pod::{Container, Waiting};
use crate::model::{Event, Kind, Stamp};
use crate::report::{Code, Evidence};

const PULL_FAILURES: [&str; 6] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
];

pub(super) fn invalid(context: PodContext<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    let waiting = container.status.state.waiting.as_ref().filter(|waiting| waiting.reason == "InvalidImageName")?;
    let image = &container.spec.image;
    let symptom =
        Symptom::blocked(Code::ImageInvalid, format!("Image name {image} of {} is not valid", context.owner()))
            .cause(MergeScope::Everywhere, image)
            .evidence(Evidence::new(format!("status of {} ({})", container.name(), waiting.reason), &waiting.message))
            .evidence(Evidence::new("spec.image", image));
    Some(symptom.since(context.created()).step(format!("Correct it {}.", context.cluster().in_source())))
}

/// The kubelet goes on pulling and a tag can be pushed late, so this never blocks.
pub(super) fn pull_failure(context: PodContext<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    let waiting = container.status.state.waiting.as_ref().filter(|it| PULL_FAILURES.contains(&it.reason.as_str()))?;
    let (cluster, image, owner) = (context.cluster(), &container.spec.image, context.owner());
    let (said, since) = pull_error(context, container, waiting);
    let error = PullError::classify(&said.text, image);
    let not_found = |summary| Symptom::retrying(Code::ImageNotFound, summary).cause(MergeScope::Everywhere, image);
    let symptom = match error {
        PullError::NotFound if waiting.reason == "ErrImageNeverPull" => {
            not_found(format!("Image {image} of {owner} is not on the node, and may not be pulled"))
                .evidence(said)
                .step(format!("Load it onto the node, or change imagePullPolicy {}.", cluster.in_source()))
        }
        PullError::NotFound => not_found(format!("Image {image} of {owner} is not in the registry"))
            .evidence(said)
            .step(format!("Push that image, or correct it {}.", cluster.in_source())),
        PullError::Unauthorized => unauthorized(context, image, said),
        PullError::Unreachable | PullError::Other => Symptom::retrying(
            Code::RegistryUnreachable,
            format!("Image {image} of {owner} cannot be pulled from its registry"),
        )
        .cause(MergeScope::Everywhere, if error == PullError::Unreachable { registry(image) } else { image })
        .evidence(said)
        .step(format!("Check that the nodes reach the registry, and its name {}.", cluster.in_source()))
        .run("To see the attempts:", cluster.describe(context.pod.object)),
    };
    Some(symptom.since(since))
}

/// The newest words for why the pull fails, and since when it does.
fn pull_error(context: PodContext<'_, '_>, container: Container<'_>, waiting: &Waiting) -> (Evidence, Stamp) {
    let image = &container.spec.image;
    // Before 1.32 the status of a pod in back-off drops the error, and only an event has it.
    let is_bare = waiting.message.is_empty()
        || waiting.message.starts_with("Back-off") && waiting.message.ends_with(&format!("{image}\""));
    let tells = |event: &Event| event.message.starts_with(&format!("Failed to pull image \"{image}\""));
    let of_sibling =
        || context.tree.current().filter(|_| is_bare).find_map(|pod| PodContext { pod, ..context }.last_event(tells));
    let event =
        (is_bare || !context.are_events_dear()).then(|| context.last_event(tells).or_else(of_sibling)).flatten();
    let status = Evidence::new(
        format!("status of {} ({})", container.name(), waiting.reason),
        if waiting.message.is_empty() { &waiting.reason } else { &waiting.message },
    );
    let classify = |text: &str| PullError::classify(text, image);
    // Events are rate-limited, so where the two disagree the status is the newer.
    let agreeing = event.filter(|it| is_bare || classify(&it.message) == classify(&waiting.message));
    (agreeing.map_or(status, |it| from_event(&it)), event.map_or(context.created(), |event| event.first()))
}

fn unauthorized(context: PodContext<'_, '_>, image: &str, said: Evidence) -> Symptom {
    let (cluster, namespace) = (context.cluster(), context.namespace());
    let secrets: Vec<_> = context.pod.spec.image_pull_secrets.iter().map(|secret| secret.name.as_str()).collect();
    // Docker Hub refuses a name that does not exist, and says that it may be that.
    let may_be_missing = said.text.contains("does not exist");
    let cause = if may_be_missing { image.to_owned() } else { format!("{} {}", registry(image), secrets.join(" ")) };
    let unusable = context.last_event(|event| event.reason == "FailedToRetrieveImagePullSecret");
    let listing = ["get", "secrets", "--field-selector", "type=kubernetes.io/dockerconfigjson"];
    Symptom::retrying(
        Code::ImageUnauthorized,
        format!("The registry refuses to hand image {image} to {}", context.owner()),
    )
    .cause(MergeScope::Everywhere, cause)
    .evidence(said)
    .evidence(unusable.map(|event| from_event(&event)))
    .evidence(from_fields("spec", [("imagePullSecrets", secrets.clone().into())]))
    .needs(secrets.iter().map(|name| Need::Existence(cluster.reference_to(&Kind::SECRET, namespace, name))))
    .step("Give the pod a pull secret that works. Some registries also answer so for a name that does not exist.")
    .run("To see the pull secrets:", cluster.kubectl(namespace, &listing))
}

fn registry(image: &str) -> &str {
    let host = image.split_once('/').map(|(first, _)| first).filter(|first| first.contains(['.', ':']));
    host.unwrap_or("the default registry")
}
