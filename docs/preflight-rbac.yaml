# An account for kubectl rollout-why --preflight. access.md says what it can and cannot do.
#
# RBAC has no verb for a dry run, so the role grants real writes, and the policy takes them back. Never bind the role
# without the policy. The policy needs Kubernetes 1.30, and comes first so that it holds before the rights do.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: rollout-why-preflight
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        operations: ["*"]
        resources: ["*/*"]
  matchConditions:
    - name: is-the-preflight-account
      expression: request.userInfo.username == 'system:serviceaccount:rollout-why:preflight'
  validations:
    - expression: has(request.dryRun) && request.dryRun
      message: this account may send only dry runs
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: rollout-why-preflight
spec:
  policyName: rollout-why-preflight
  validationActions: [Deny]
---
apiVersion: v1
kind: Namespace
metadata:
  name: rollout-why
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: preflight
  namespace: rollout-why
automountServiceAccountToken: false
---
# Add the custom resources that you deploy. Do not add Secrets, since the answer to a dry run shows the live object. Do not
# add admissionregistration.k8s.io either, since no policy judges a write to a policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-why-preflight
rules:
  - apiGroups: [""]
    resources:
      - configmaps
      - limitranges
      - namespaces
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - replicationcontrollers
      - resourcequotas
      - serviceaccounts
      - services
    verbs: [get, list, create, patch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, create, patch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, create, patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, create, patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, create, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list, create, patch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaimtemplates]
    verbs: [get, list, create, patch]
  # To find where and how a deployer applies the change.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list]
  - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [kustomizations, helmreleases]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollout-why-preflight
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: rollout-why-preflight
subjects:
  - kind: ServiceAccount
    name: preflight
    namespace: rollout-why
