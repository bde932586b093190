# shellcheck shell=bash disable=SC2034 # The variables are for the scripts that source this.
# Sourced by every `setup`. NAME is the scenario's folder name, and its Application and namespace.
set -euo pipefail
: "${LAB_STATE:?load the environment of a lab first}"
PATH=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../lab"):$PATH
NAME=$(basename "$(dirname "$(realpath "$0")")")
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT

## Git and Argo CD

# app [PATCH] <MANIFESTS: commits them and makes the Application. push <MANIFESTS: a new commit; prints it.
app() { cat >"$WORK/all.yaml" && lab app "$NAME" "$WORK" "$@" >/dev/null; }
push() { cat >"$WORK/all.yaml" && lab push "$NAME" "$WORK" && refresh; }
refresh() { kubectl -n argocd annotate application "${1:-$NAME}" argocd.argoproj.io/refresh=normal --overwrite >/dev/null; }

# pinned_app [SPEC_FIELDS] <MANIFESTS, repin <MANIFESTS: the same, held at one commit, which pinned_app prints.
# All scenarios share a branch, and any commit to it starts the sync of an OutOfSync Application again.
pinned_app() {
  local revision
  cat >"$WORK/all.yaml" && revision=$(lab push "$NAME" "$WORK")
  lab app "$NAME" "$WORK" "spec: {source: {targetRevision: '$revision'}, ${1:-}}" >/dev/null && echo "$revision"
}
repin() { patch_app "spec: {source: {targetRevision: '$(push)'}}"; }
patch_app() { kubectl -n argocd patch application "$NAME" --type merge -p "$1"; }
NO_RETRY='syncPolicy: {retry: {limit: 0}}'
RETRY_TOMORROW='retry: {limit: 5, backoff: {duration: 24h, maxDuration: 24h}}'

# project PATCH: makes an AppProject that allows all that `app` needs, less what the merge patch takes away.
project() {
  kubectl patch --local -o yaml --type merge -p "$1" -f - <<YAML | kubectl apply -f -
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: $NAME, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "", kind: Namespace}]
YAML
}

## Waiting

# await PATTERN COMMAND...: until the command prints something that matches.
await() {
  local pattern=$1 end=$((SECONDS + 300))
  shift
  until grep -qE -- "$pattern" <<<"$("$@" 2>&1)"; do
    ((SECONDS < end)) || { echo "never saw '$pattern' from: $*" >&2; return 1; }
    sleep 2
  done
}
await_app() { await "$1" kubectl -n argocd get application "${2:-$NAME}" -o json; }
await_events() { await "$1" kubectl -n "$NAME" get events -o json; }
await_pods() { await "$1" kubectl -n "$NAME" get pods -o json; }
await_restarts() { await_pods '"restartCount": ([2-9]|[0-9]{2,})'; }
# await_status PATTERN [APPLICATION]: matched against "SYNC HEALTH PHASE".
await_status() {
  await "$1" kubectl -n argocd get application "${2:-$NAME}" \
    -o 'jsonpath={.status.sync.status} {.status.health.status} {.status.operationState.phase}'
}
await_healthy() { await_status '^Synced Healthy Succeeded$' "$@"; }
await_failed() { await_status ' Failed$' "$@"; }
# await_each COUNT PATTERN: until that many pods have a status that matches.
await_each() { await "^$1\$" count_pods "$2"; }
count_pods() { kubectl -n "$NAME" get pods -o 'jsonpath={range .items[*]}{.status}{"\n"}{end}' | grep -cE -- "$1"; }

## Manifests. Each function prints one.

# deployment, statefulset, daemonset, job NAME [PATCH...]: small and healthy, but for strategic merge patches (YAML).
deployment() { workload apps/v1 Deployment "selector: {matchLabels: {app: $1}}, progressDeadlineSeconds: 86400" Always "$@"; }
statefulset() { workload apps/v1 StatefulSet "selector: {matchLabels: {app: $1}}" Always "$@"; }
daemonset() { workload apps/v1 DaemonSet "selector: {matchLabels: {app: $1}}" Always "$@"; }
job() { workload batch/v1 Job 'backoffLimit: 0' Never "$1" "$(script true)" "${@:2}"; }
workload() { # API_VERSION KIND SPEC_FIELDS RESTART_POLICY NAME [PATCH...]
  local patch manifest="
apiVersion: $1
kind: $2
metadata: {name: $5}
spec: {$3, template: {metadata: {labels: {app: $5}}, spec: {
  restartPolicy: $4, terminationGracePeriodSeconds: 1, containers: [{name: main, image: 'registry.lab/app:1'}]}}}"
  for patch in "${@:6}"; do manifest=$(kubectl patch --local -o yaml -p "$patch" -f - <<<"$manifest"); done
  printf -- '---\n%s\n' "$manifest"
}

# Patches for those.
pod_spec() { echo "spec: {template: {spec: {$1}}}"; }
container() { pod_spec "containers: [{name: main, $1}]"; }
image() { container "image: '$1'"; }
script() { container "command: [sh, -c, '$1']"; }
needs_secret() { container "envFrom: [{secretRef: {name: $1}}]"; }
needs_configmap() { container "envFrom: [{configMapRef: {name: $1}}]"; }
argo() { echo "metadata: {annotations: {argocd.argoproj.io/$1: '$2'}}"; }

# configmap NAME [DATA_FIELDS] [METADATA_FIELDS]
configmap() { printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, %s}\ndata: {%s}\n' "$1" "${3:-}" "${2:-}"; }

# cronjob NAME SCHEDULE SCRIPT [SPEC_FIELDS]
cronjob() {
  cat <<YAML
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: $1}
spec: {schedule: '$2', jobTemplate: {spec: {backoffLimit: 0, template: {spec: {
  restartPolicy: Never, containers: [{name: main, image: 'registry.lab/app:1', command: [sh, -c, '$3']}]}}}}, ${4:-}}
YAML
}

# claim NAME CLASS [METADATA_FIELDS]
claim() {
  cat <<YAML
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: $1, ${3:-}}
spec: {storageClassName: $2, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
}

# application NAMESPACE NAME PATH: where `app` will not do. It deploys to a namespace named as the path.
application() {
  cat <<YAML
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: $2, namespace: $1}
spec:
  project: default
  source: {repoURL: "git://git.lab/apps", targetRevision: main, path: $3}
  destination: {server: "https://kubernetes.default.svc", namespace: $3}
  syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
YAML
}

## The cluster

# crd KIND [SPEC_PROPERTIES]: installs a kind in the group NAME.example.com; without properties it has no schema.
crd() { operator_crd "$NAME.example.com/v1" "$@"; }

# operator_crd GROUP/VERSION KIND [SPEC_PROPERTIES]: the same in a real operator's group, which scenarios may share.
operator_crd() {
  local name=${2,,}s.${1%/*} schema='x-kubernetes-preserve-unknown-fields: true'
  [[ -z ${3:-} ]] || schema="properties: {spec: {type: object, properties: {$3}}}"
  kubectl apply --server-side -f - <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $name, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: ${1%/*}
  scope: Namespaced
  names: {kind: $2, plural: ${2,,}s}
  versions: [{name: ${1#*/}, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, $schema}}}]
YAML
  await True kubectl get "crd/$name" -o 'jsonpath={.status.conditions[?(@.type=="Established")].status}'
}

# create <MANIFESTS: puts them in the namespace behind Argo CD's back, as an operator or a person would.
create() { kubectl -n "$NAME" apply -f -; }

# by_hand <MANIFESTS: makes the namespace too, for a scenario that has no Application.
by_hand() {
  kubectl create namespace "$NAME"
  await default kubectl -n "$NAME" get serviceaccount default -o name
  create
}
await_rollout() { kubectl -n "$NAME" rollout status --timeout 5m "$@"; }

# A scenario whose name starts with helm3- runs Helm 3, and so does the binary that diagnoses it.
[[ $NAME != helm3-* ]] || PATH=$(dirname "$(realpath "$(command -v helm3)")"):$PATH
# hook EVENTS [DELETE_POLICY]: the metadata field that makes an object a Helm hook.
hook() { echo "annotations: {helm.sh/hook: '$1'${2:+, helm.sh/hook-delete-policy: $2}}"; }

# release RELEASE [HELM_FLAGS...] <MANIFESTS: installs or upgrades a chart that holds them.
release() {
  mkdir -p "$WORK/$1/templates" && cat >"$WORK/$1/templates/all.yaml"
  printf 'apiVersion: v2\nname: %s\nversion: 1.4.2\n' "$1" >"$WORK/$1/Chart.yaml"
  helm upgrade --install --create-namespace -n "$NAME" "$1" "$WORK/$1" "${@:2}"
}

# owned_by API_VERSION KIND OWNER [FIELDS]: the metadata field that makes an existing custom resource the owner.
owned_by() {
  local uid
  uid=$(kubectl -n "$NAME" get "${2,,}s.${1%/*}" "$3" -o 'jsonpath={.metadata.uid}')
  echo "ownerReferences: [{apiVersion: $1, kind: $2, name: $3, uid: '$uid', ${4:-}}]"
}

# write_status KIND/OBJECT STATUS_FIELDS: plays the operator that the lab lacks, once the object exists.
write_status() {
  await "^${1#*/}\$" kubectl -n "$NAME" get "$1" -o 'jsonpath={.metadata.name}'
  kubectl -n "$NAME" patch "$1" --subresource status --type merge -p "status: {$2}"
}
now() { date -u +%FT%TZ; }

# canary_app: deploys the Argo Rollout `api`. canary_pods HASH REPLICAS TAG: one of its ReplicaSets.
canary_app() {
  operator_crd argoproj.io/v1alpha1 Rollout
  operator_crd argoproj.io/v1alpha1 AnalysisRun
  app <<YAML
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: api}
spec: {replicas: 1, strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}}}
YAML
  await_status Succeeded
}
canary_pods() {
  workload apps/v1 ReplicaSet "replicas: $2, selector: {matchLabels: {rollouts-pod-template-hash: $1}}" Always "api-$1" \
    "metadata: {$(owned_by argoproj.io/v1alpha1 Rollout api 'controller: true')}" \
    "spec: {template: {metadata: {labels: {app: api, rollouts-pod-template-hash: $1}}}}" \
    "$(image "registry.lab/app:$3")" | create
}

# policy POLICY RESOURCE EXPRESSION MESSAGE: a ValidatingAdmissionPolicy on what is created in the namespace.
policy() {
  kubectl apply -f - <<YAML
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $1}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NAME}}
    resourceRules: [{apiGroups: ["*"], apiVersions: [v1], operations: [CREATE], resources: [$2]}]
  validations: [{expression: "$3", message: $4}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $1}
spec: {policyName: $1, validationActions: [Deny]}
YAML
}

# deny_pods: makes the namespace, and a policy there that denies any pod without the patch APPROVED.
APPROVED='spec: {template: {metadata: {labels: {approved: r1}}}}'
deny_pods() {
  kubectl create namespace "$NAME"
  policy "$NAME" pods 'object.metadata.?labels.approved.hasValue()' 'no approved execution matches this pod'
  await_refusal 'denied request'
}
await_refusal() { await "$1" kubectl -n "$NAME" run trial --image=registry.lab/app:1 --dry-run=server "${@:2}"; }

# webhook WEBHOOK RESOURCE [CLIENT_FIELDS]: makes the namespace, and a webhook there; by default the lab's own.
webhook() {
  local lab
  lab="url: 'https://127.0.0.1:9444/', caBundle: $(base64 -w0 "$LAB_STATE/ca.crt")"
  kubectl create namespace "$NAME"
  kubectl apply -f - <<YAML
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NAME}
webhooks:
  - name: $1
    clientConfig: {${3:-$lab}}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NAME}}
    rules: [{apiGroups: ["*"], apiVersions: [v1], operations: [CREATE], resources: [$2]}]
    admissionReviewVersions: [v1]
    sideEffects: None
YAML
}
