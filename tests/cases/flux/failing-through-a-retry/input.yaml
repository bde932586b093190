apiVersion: v1
kind: List
items:
- apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata:
    creationTimestamp: '2026-12-29T16:42:27Z'
    generation: 1
    name: apps
    namespace: shop
    uid: 77d9e4af-fadf-4966-9236-bbc708a74e84
  spec:
    force: false
    interval: 10m
    path: ./apps
    prune: true
    retryInterval: 30s
    sourceRef:
      kind: GitRepository
      name: fleet
    targetNamespace: shop
    timeout: 60s
    wait: true
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:43:00Z'
      message: Detecting drift for revision main@sha1:c0164d25bb69b8bdfa11723e16326d0551eada76 with a timeout of 1m0s
      observedGeneration: 1
      reason: ProgressingWithRetry
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2026-12-29T16:43:00Z'
      message: 'Gadget/shop/w dry-run failed: no matches for kind "Gadget" in version "example.com/v1"

        '
      observedGeneration: 1
      reason: ReconciliationFailed
      status: 'False'
      type: Ready
    history:
    - digest: sha256:a2f3e75022dba606b8fb432993b921352675b59b3daeb7dee45950735110fe81
      firstReconciled: '2026-12-29T16:42:30Z'
      lastReconciled: '2026-12-29T16:43:00Z'
      lastReconciledDuration: 119.445927ms
      lastReconciledStatus: ReconciliationFailed
      metadata:
        revision: main@sha1:c0164d25bb69b8bdfa11723e16326d0551eada76
      totalReconciliations: 2
    lastAttemptedRevision: main@sha1:c0164d25bb69b8bdfa11723e16326d0551eada76
    observedGeneration: -1
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: GitRepository
  metadata:
    creationTimestamp: '2026-12-29T16:42:26Z'
    generation: 1
    name: fleet
    namespace: shop
    uid: 970f682e-ef83-456e-b32c-aec8a5c199dd
  spec:
    interval: 10m
    ref:
      branch: main
    timeout: 60s
    url: https://example.com/git/shop
  status:
    artifact:
      digest: sha256:6f9ac08ee3a0dbd6634e2466e17b59a34170dd20d4e0517ded961b744c55cc57
      lastUpdateTime: '2026-12-29T16:42:28Z'
      revision: main@sha1:c0164d25bb69b8bdfa11723e16326d0551eada76
    conditions:
    - lastTransitionTime: '2026-12-29T16:42:28Z'
      message: stored artifact for revision 'main@sha1:c0164d25bb69b8bdfa11723e16326d0551eada76'
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:42:28Z'
      message: stored artifact for revision 'main@sha1:c0164d25bb69b8bdfa11723e16326d0551eada76'
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: v1
  count: 2
  firstTimestamp: '2026-12-29T16:42:30Z'
  involvedObject:
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    name: apps
    namespace: shop
    resourceVersion: '32046'
    uid: 77d9e4af-fadf-4966-9236-bbc708a74e84
  kind: Event
  lastTimestamp: '2026-12-29T16:43:00Z'
  message: 'Gadget/shop/w dry-run failed: no matches for kind "Gadget" in version "example.com/v1"

    '
  metadata:
    annotations:
      kustomize.toolkit.fluxcd.io/revision: main@sha1:c0164d25bb69b8bdfa11723e16326d0551eada76
    creationTimestamp: '2026-12-29T16:42:30Z'
    name: apps.18f5c71c2c6ac52e
    namespace: shop
    uid: 254999c2-48e4-4e3e-b411-fce879b601e0
  reason: ReconciliationFailed
  reportingComponent: kustomize-controller
  source:
    component: kustomize-controller
  type: Warning
