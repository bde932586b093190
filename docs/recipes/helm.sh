#!/bin/sh
# usage: helm.sh NAMESPACE RELEASE CHART IMAGE
# Upgrades a release and waits for it, in the place of Helm's own --wait. Change --set to suit the chart's values.
# The plugin runs helm too, for the release's record, and is green only if the latest revision is deployed.
set -eu
namespace=$1 release=$2 chart=$3 image=$4

# If a hook fails or an object is refused, the plugin shows Helm's error, the hook's log and the way back.
if ! helm upgrade --install "$release" "$chart" -n "$namespace" --set-string "image=$image"; then
  kubectl rollout-why --helm-release "$release" -n "$namespace" || true
  exit 1
fi

exec kubectl rollout-why --helm-release "$release" -n "$namespace" --image "$image" --wait --timeout 15m --patience 5m
