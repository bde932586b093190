# Roles for kubectl rollout-why. access.md says how to bind them, and what each rule is for.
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
    resources: [pods, events, services, persistentvolumeclaims, replicationcontrollers, configmaps, resourcequotas]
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
    resources: [ingresses, ingressclasses]
    verbs: [get, list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaimtemplates, deviceclasses]
    verbs: [get, list, watch]
  # Only a ClusterRoleBinding grants the rest, and the classes above.
  - apiGroups: [""]
    resources: [nodes, namespaces, persistentvolumes]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims, nodepools]
    verbs: [get, list, watch]
  - apiGroups: [karpenter.k8s.aws, karpenter.azure.com]
    resources: [ec2nodeclasses, aksnodeclasses]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io, scheduling.k8s.io, node.k8s.io]
    resources: [storageclasses, priorityclasses, runtimeclasses]
    verbs: [get, list, watch]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list, watch]
---
# Optional, for --wait and --refresh. Whoever may patch an Application may change what it deploys.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-why-refresh
  namespace: argocd
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [patch]
---
# Only for --helm-release, which runs helm. Helm keeps a release's record in Secrets, and this role opens all Secrets, so
# bind it with a RoleBinding in the release's namespace. Whoever may run helm upgrade there has these rights already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-why-helm
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
---
# Only with Flux. Bind it in the namespaces of the Kustomizations, the HelmReleases and their sources.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-why-flux
rules:
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get, list, watch]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, helmrepositories, helmcharts, buckets, externalartifacts]
    verbs: [get, list, watch]
  - apiGroups: [source.extensions.fluxcd.io]
    resources: [artifactgenerators]
    verbs: [get, list, watch]
---
# Optional, for --wait and --refresh with Flux. Whoever may patch a source may change what is deployed from it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-why-flux-refresh
rules:
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, ocirepositories, helmrepositories, helmcharts, buckets]
    verbs: [patch]
  - apiGroups: [source.extensions.fluxcd.io]
    resources: [artifactgenerators]
    verbs: [patch]
  - apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [kustomizations, helmreleases]
    verbs: [patch]
