apiVersion: v1
items:
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    creationTimestamp: '2026-12-29T10:00:00Z'
    generation: 1
    name: shop
    namespace: argocd
    uid: u-shop
  spec:
    destination:
      namespace: shop
      server: https://kubernetes.default.svc
    project: default
    source:
      path: p
      repoURL: https://example.com/r.git
      targetRevision: main
  status:
    health:
      status: Healthy
    reconciledAt: '2026-12-29T10:05:00Z'
    resources:
    - group: example.com
      health:
        status: Healthy
      kind: Widget
      name: a
      namespace: shop
      status: Synced
      version: v1
    sync:
      comparedTo:
        destination:
          namespace: shop
          server: https://kubernetes.default.svc
        source:
          path: p
          repoURL: https://example.com/r.git
          targetRevision: main
      revision: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
      status: Synced
- apiVersion: example.com/v1
  kind: Widget
  metadata:
    creationTimestamp: '2026-12-29T10:00:00Z'
    generation: 1
    name: a
    namespace: shop
    uid: u-a
  spec: {}
  status:
    message: Unable to find new work
    phase: WaitingForEvents
kind: List
