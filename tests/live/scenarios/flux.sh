# shellcheck shell=bash disable=SC2034 # The variables are for the scripts that source this.
# Sourced by the `setup` of each Flux scenario, in the place of lib.sh. It makes the namespace.
# shellcheck source=tests/live/scenarios/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
OLD_COMMIT=3f1c9d27b04e6a85c7d2e19f60ab48735de0c912
NEW_COMMIT=b86e04a1d95c3f7208e4b6a90c1d7f35e2a84c60
kubectl create namespace "$NAME"

# play STEP [ARGUMENT...]: one step of a Flux controller. The steps are in ../lab/harness/flux.py.
play() { play-flux "$NAME" "$@"; }
await_rollout() { kubectl -n "$NAME" rollout status "deployment/$1" --timeout 5m; }

# kustomized NAME SPEC <MANIFESTS: a Kustomization that has applied OLD_COMMIT with success.
kustomized() {
  play fetch "$OLD_COMMIT" </dev/null
  play kustomization "$1" "$2" </dev/null
  play apply "$1" -
  play applied "$1"
}

# released NAME: the HelmRelease, which must exist, has installed a Deployment of that name with success.
released() {
  deployment "$1" | play release "$1" -
  await_rollout "$1"
  play released "$1"
}
