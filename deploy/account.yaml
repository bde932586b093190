apiVersion: v1
kind: Namespace
metadata:
  name: rollout-why
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: publisher
  namespace: rollout-why
---
# It reads what docs/rbac.yaml does, but no logs and no ConfigMap other than Argo CD's settings, and it watches nothing.
# Add get and list for the custom resources that your Applications deploy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-why-publisher
rules:
  # policy.yaml narrows these two.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, create, patch, delete]

  - apiGroups: [argoproj.io]
    resources: [applicationsets, appprojects]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [argocd-cm]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods, services, persistentvolumeclaims, replicationcontrollers, resourcequotas]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [nodes, namespaces, persistentvolumes]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets, controllerrevisions]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, ingressclasses]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list]
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims, nodepools]
    verbs: [get, list]
  - apiGroups: [karpenter.k8s.aws, karpenter.azure.com]
    resources: [ec2nodeclasses, aksnodeclasses]
    verbs: [get, list]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaimtemplates, deviceclasses]
    verbs: [get, list]
  - apiGroups: [storage.k8s.io, scheduling.k8s.io, node.k8s.io]
    resources: [storageclasses, priorityclasses, runtimeclasses]
    verbs: [get, list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollout-why-publisher
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: rollout-why-publisher
subjects:
  - kind: ServiceAccount
    name: publisher
    namespace: rollout-why
