//! Rules for common operators, where the conventions would be wrong or would miss the cause. Each operator is one file,
//! and one line in `OPERATORS`.

mod argo_rollouts;
mod cert_manager;
mod crossplane;
mod external_secrets;
mod gateway;
mod kubernetes;
mod operator;
mod sealed_secrets;

use self::operator::Operator;

/// Crossplane's kinds are recognised by their fields and not by their group, so Crossplane is asked last.
const OPERATORS: &[&dyn Operator] = &[
    &kubernetes::Kubernetes,
    &argo_rollouts::ArgoRollouts,
    &crossplane::PauseAnnotation,
    &cert_manager::CertManager,
    &external_secrets::ExternalSecrets,
    &sealed_secrets::SealedSecrets,
    &gateway::GatewayApi,
    &crossplane::Crossplane,
];

pub(super) fn first_answer<T>(ask: impl Fn(&dyn Operator) -> Option<T>) -> Option<T> {
    OPERATORS.iter().find_map(|operator| ask(*operator))
}
