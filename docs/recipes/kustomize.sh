#!/bin/sh
# usage: kustomize.sh NAMESPACE FOLDER IMAGE
# Puts an image into a kustomization, applies it, and waits for all of its objects.
set -eu
namespace=$1 folder=$2 image=$3

(cd "$folder" && kustomize edit set image "$image")
kubectl apply -k "$folder" -n "$namespace"

exec kubectl rollout-why -k "$folder" -n "$namespace" --image "$image" --wait --timeout 15m --patience 5m --stable-for 30s
