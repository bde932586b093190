# Roles for kubectl rollout-why. permissions.md says how to bind them, and what each rule is for.
# They assume that Argo CD is in the namespace argocd. Only --wait uses watch.

# In Argo CD's cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-why-applications
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets, appprojects]
    verbs: [get, list, watch]
---
# In Argo CD's cluster. It matters only where global projects have sync windows.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-why-settings
  namespace: argocd
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm]
    verbs: [get, list, watch]
---
# In each destination cluster. Add the custom resources that your Applications deploy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-why-workloads
rules:
  - apiGroups: [""]
    resources: [pods, events, services, persistentvolumeclaims, replicationcontrollers, configmaps]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets, controllerrevisions]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  # Only a ClusterRoleBinding grants this one.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch]
---
# Optional, for --refresh. Whoever may patch an Application may change what it deploys.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-why-refresh
  namespace: argocd
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [patch]
