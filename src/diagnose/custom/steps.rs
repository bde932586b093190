//! The order in which the evidence about a custom resource is believed. The first step that has an answer decides:
//!
//! 1. The rule for its operator.
//! 2. Its deployer's health check, where that says Healthy. Whatever else that says already withholds green.
//! 3. Its conditions and `observedGeneration`.
//! 4. Its phase, and other fields.

use super::operators::first_answer;
use super::reading::Reading;
use super::{convention, unanswered};
use crate::diagnose::read::ClusterView;
use crate::model::Object;

/// How long a deployer may take to notice a change of a status.
const NOTICE_SECONDS: i64 = 10;

pub fn read(cluster: &ClusterView<'_>, object: &Object) -> Reading {
    first_answer(|operator| operator.read(cluster, object)).unwrap_or_else(|| {
        let reading = convention::read(cluster, object);
        let is_vouched_for = cluster.healthy_by_deployer.is_some_and(|healthy| std::ptr::eq(healthy, object));
        if is_vouched_for && yields_to_deployer(cluster, object, &reading) { Reading::Well } else { reading }
    })
}

/// Whether only the conventions keep the resource from being green, so that its deployer's health check would decide.
pub fn would_defer_to_deployer(cluster: &ClusterView<'_>, object: &Object) -> bool {
    first_answer(|operator| operator.read(cluster, object)).is_none()
        && match convention::read(cluster, object) {
            Reading::Well | Reading::Silent => false,
            reading => yields_to_deployer(cluster, object, &reading),
        }
}

/// Few health checks ask which spec a status describes, and a deployer may not yet have seen a failure that has just begun.
fn yields_to_deployer(cluster: &ClusterView<'_>, object: &Object, reading: &Reading) -> bool {
    let is_new = matches!(reading, Reading::Failing(_, since) if cluster.is_within(*since, NOTICE_SECONDS));
    !is_new && object.has_status() && !unanswered::is_behind(cluster, object)
}
