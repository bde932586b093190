#!/bin/sh
# usage: flux-gate.sh KUSTOMIZATION [FLAGS]
# A deploy gate for the repository that Flux reads. Run it in a full clone, after the push. It waits until the clone's
# commit, or a later one, is applied and its workloads are ready, and exits as the plugin did.
# Set FLUX_NAMESPACE if the Kustomization is not in flux-system, and COMMIT to wait for another commit than HEAD.
set -eu

kustomization=${1:?name the Kustomization}
shift
commit=${COMMIT:-$(git rev-parse HEAD)}

# Without the right to patch the source, --refresh is only a note, and Flux finds the commit at its next interval.
exec kubectl rollout-why "kustomization/$kustomization" -n "${FLUX_NAMESPACE:-flux-system}" \
  --revision "$commit" --or-later --refresh --wait --timeout 15m --patience 5m --stable-for 30s "$@"
