#!/bin/sh
# usage: helm.sh NAMESPACE RELEASE CHART IMAGE
# Upgrades a release and waits for it, in the place of Helm's own --wait. Change --set to suit the chart's values.
set -eu
namespace=$1 release=$2 chart=$3 image=$4

# Helm waits for hooks even without --wait. If one fails, the plugin shows its log.
if ! helm upgrade --install "$release" "$chart" -n "$namespace" --set-string "image=$image"; then
  kubectl rollout-why --helm-release "$release" -n "$namespace" || true
  exit 1
fi

exec kubectl rollout-why --helm-release "$release" -n "$namespace" --image "$image" --wait --timeout 15m --patience 5m
