//! A container's image cannot be had.

use super::messages::PullError;
use crate::diagnose::symptom::{Need, Reach, Symptom, from_event, from_fields};
use crate::diagnose::tree::Case;
use crate::model::pod::Container;
use crate::model::{Event, Kind};
use crate::report::{Code, Evidence};

pub(super) fn invalid(case: Case<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    let waiting = container.status.state.waiting.as_ref().filter(|waiting| waiting.reason == "InvalidImageName")?;
    let image = &container.spec.image;
    let symptom = Symptom::blocked(Code::ImageInvalid, format!("Image name {image} of {} is not valid", case.owner()))
        .cause(Reach::Everywhere, image)
        .evidence(Evidence::new(format!("status of {} ({})", container.name(), waiting.reason), &waiting.message))
        .evidence(Evidence::new("spec.image", image));
    Some(symptom.since(case.created()).step(format!("Correct it {}.", case.site().in_source())))
}

/// The kubelet goes on pulling and a tag can be pushed late, so this never blocks.
pub(super) fn pull_failure(case: Case<'_, '_>, container: Container<'_>) -> Option<Symptom> {
    const REASONS: [&str; 6] = [
        "ErrImagePull",
        "ImagePullBackOff",
        "ErrImageNeverPull",
        "ImageInspectError",
        "RegistryUnavailable",
        "SignatureValidationFailed",
    ];
    let waiting =
        container.status.state.waiting.as_ref().filter(|waiting| REASONS.contains(&waiting.reason.as_str()))?;
    let (site, image, owner) = (case.site(), &container.spec.image, case.owner());
    // Before 1.32 the status of a pod in back-off drops the error, and only an event has it.
    let is_bare = waiting.message.is_empty()
        || waiting.message.starts_with("Back-off") && waiting.message.ends_with(&format!("{image}\""));
    let tells = |event: &Event| event.message.starts_with(&format!("Failed to pull image \"{image}\""));
    let of_sibling =
        || case.rollout.current().filter(|_| is_bare).find_map(|pod| Case { pod, ..case }.last_event(tells));
    let event = (is_bare || !case.are_events_dear()).then(|| case.last_event(tells).or_else(of_sibling)).flatten();
    let status = Evidence::new(
        format!("status of {} ({})", container.name(), waiting.reason),
        if waiting.message.is_empty() { &waiting.reason } else { &waiting.message },
    );
    let classify = |text: &str| PullError::classify(text, image);
    // Events are rate-limited, so where the two disagree the status is the newer.
    let said = event
        .filter(|it| is_bare || classify(&it.message) == classify(&waiting.message))
        .map_or(status, |it| from_event(&it));
    let secrets: Vec<_> = case.pod.spec.image_pull_secrets.iter().map(|secret| secret.name.as_str()).collect();
    let error = classify(&said.text);
    let cause = match error {
        // Docker Hub refuses a name that does not exist, and says that it may be that.
        PullError::Unauthorized if !said.text.contains("does not exist") => {
            format!("{} {}", registry(image), secrets.join(" "))
        }
        PullError::Unreachable => registry(image).to_owned(),
        _ => image.clone(),
    };
    let symptom = match error {
        PullError::NotFound if waiting.reason == "ErrImageNeverPull" => Symptom::retrying(
            Code::ImageNotFound,
            format!("Image {image} of {owner} is not on the node, and may not be pulled"),
        )
        .evidence(said)
        .step(format!("Load it onto the node, or change imagePullPolicy {}.", site.in_source())),
        PullError::NotFound => {
            Symptom::retrying(Code::ImageNotFound, format!("Image {image} of {owner} is not in the registry"))
                .evidence(said)
                .step(format!("Push that image, or correct it {}.", site.in_source()))
        }
        PullError::Unauthorized => {
            let unusable = case.last_event(|event| event.reason == "FailedToRetrieveImagePullSecret");
            let needs =
                secrets.iter().map(|name| Need::Existence(site.reference_to(&Kind::SECRET, case.namespace(), name)));
            Symptom::retrying(Code::ImageUnauthorized, format!("The registry refuses to hand image {image} to {owner}"))
                .evidence(said)
                .evidence(unusable.map(|event| from_event(&event)))
                .evidence(from_fields("spec", [("imagePullSecrets", secrets.clone().into())]))
                .needs(needs)
                .step("Give the pod a pull secret that works. Some registries also answer so for a name that does not exist.")
                .run("To see the pull secrets:", site.kubectl(case.namespace(), &["get", "secrets", "--field-selector", "type=kubernetes.io/dockerconfigjson"]))
        }
        PullError::Unreachable | PullError::Other => Symptom::retrying(
            Code::RegistryUnreachable,
            format!("Image {image} of {owner} cannot be pulled from its registry"),
        )
        .evidence(said)
        .step(format!("Check that the nodes reach the registry, and its name {}.", site.in_source()))
        .run("To see the attempts:", site.describe(case.pod.object)),
    };
    Some(symptom.cause(Reach::Everywhere, cause).since(event.map_or(case.created(), |event| event.first())))
}

fn registry(image: &str) -> &str {
    image.split_once('/').map(|(first, _)| first).filter(|first| first.contains(['.', ':'])).unwrap_or("docker.io")
}
