apiVersion: v1
kind: List
items:
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    creationTimestamp: '2026-12-29T16:39:51Z'
    generation: 1
    name: web
    namespace: shop
    uid: 43659f02-029f-48a4-b21c-daa65020c5e0
  spec:
    chart:
      spec:
        chart: web
        reconcileStrategy: ChartVersion
        sourceRef:
          kind: HelmRepository
          name: charts
        version: 1.0.0
    interval: 10m
    values: {}
    valuesFrom:
    - kind: ConfigMap
      name: base
    - kind: ConfigMap
      name: env
      optional: true
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:40:05Z'
      message: Running 'install' action with timeout of 5m0s
      observedGeneration: 1
      reason: Progressing
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2026-12-29T16:40:05Z'
      message: 'Helm install failed for release shop/web with chart web@1.0.0: execution error at (web/templates/all.yaml:12:36): tag is required'
      observedGeneration: 1
      reason: InstallFailed
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:39:53Z'
      message: 'Helm install failed for release shop/web with chart web@1.0.0: execution error at (web/templates/all.yaml:12:36): tag is required'
      observedGeneration: 1
      reason: InstallFailed
      status: 'False'
      type: Released
    failures: 5
    helmChart: shop/shop-web
    lastAttemptedConfigDigest: sha256:9c2248890da9addea114064f80f9dddbc8471f3936ff77eedb364873d567ea2e
    lastAttemptedGeneration: 1
    lastAttemptedReleaseAction: install
    lastAttemptedReleaseActionDuration: 33.1979ms
    lastAttemptedRevision: 1.0.0
    observedGeneration: -1
    storageNamespace: shop
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmRepository
  metadata:
    creationTimestamp: '2026-12-29T16:39:51Z'
    generation: 1
    name: charts
    namespace: shop
    uid: ba5c29c0-2ca3-46ed-bb23-5a8f2861a314
  spec:
    interval: 10m
    provider: generic
    url: https://example.com/charts
  status:
    artifact:
      digest: sha256:850a66f90c85ccda1f7ff52360a5d88625451df9d8991c2bc25e13abd70ece4f
      lastUpdateTime: '2026-12-29T16:39:52Z'
      revision: sha256:7b5ac63191656dff55abd4e236e47738cfcd44c717ab7ceea1b08d3a903a73be
    conditions:
    - lastTransitionTime: '2026-12-29T16:39:52Z'
      message: 'stored artifact: revision ''sha256:7b5ac63191656dff55abd4e236e47738cfcd44c717ab7ceea1b08d3a903a73be'''
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:39:52Z'
      message: 'stored artifact: revision ''sha256:7b5ac63191656dff55abd4e236e47738cfcd44c717ab7ceea1b08d3a903a73be'''
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmChart
  metadata:
    creationTimestamp: '2026-12-29T16:39:52Z'
    generation: 1
    labels:
      helm.toolkit.fluxcd.io/name: web
      helm.toolkit.fluxcd.io/namespace: shop
    name: shop-web
    namespace: shop
    uid: 726134f7-3a11-4ba7-a012-da4e3368affe
  spec:
    chart: web
    interval: 10m0s
    reconcileStrategy: ChartVersion
    sourceRef:
      kind: HelmRepository
      name: charts
    version: 1.0.0
  status:
    artifact:
      digest: sha256:dddb47d724a7f5cf288876752c709c72b5bd7678490cd188c33ce8c204771f99
      lastUpdateTime: '2026-12-29T16:39:52Z'
      revision: 1.0.0
    conditions:
    - lastTransitionTime: '2026-12-29T16:39:53Z'
      message: pulled 'web' chart with version '1.0.0'
      observedGeneration: 1
      reason: ChartPullSucceeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:39:52Z'
      message: pulled 'web' chart with version '1.0.0'
      observedGeneration: 1
      reason: ChartPullSucceeded
      status: 'True'
      type: ArtifactInStorage
    observedChartName: web
    observedGeneration: 1
    observedSourceArtifactRevision: sha256:7b5ac63191656dff55abd4e236e47738cfcd44c717ab7ceea1b08d3a903a73be
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:39:52Z'
  involvedObject:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    name: web
    namespace: shop
    resourceVersion: '29820'
    uid: 43659f02-029f-48a4-b21c-daa65020c5e0
  kind: Event
  lastTimestamp: '2026-12-29T16:39:52Z'
  message: Created HelmChart/shop/shop-web with SourceRef 'HelmRepository/shop/charts'
  metadata:
    creationTimestamp: '2026-12-29T16:39:52Z'
    name: web.18f5c6f77f31c2eb
    namespace: shop
    uid: 7a825604-833f-4abd-94c1-5770166337b8
  reason: HelmChartCreated
  reportingComponent: helm-controller
  source:
    component: helm-controller
  type: Normal
- apiVersion: v1
  count: 5
  firstTimestamp: '2026-12-29T16:39:53Z'
  involvedObject:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    name: web
    namespace: shop
    resourceVersion: '29883'
    uid: 43659f02-029f-48a4-b21c-daa65020c5e0
  kind: Event
  lastTimestamp: '2026-12-29T16:40:05Z'
  message: 'Helm install failed for release shop/web with chart web@1.0.0: execution error at (web/templates/all.yaml:12:36): tag is required'
  metadata:
    annotations:
      helm.toolkit.fluxcd.io/revision: 1.0.0
      helm.toolkit.fluxcd.io/token: sha256:9c2248890da9addea114064f80f9dddbc8471f3936ff77eedb364873d567ea2e
    creationTimestamp: '2026-12-29T16:39:53Z'
    name: web.18f5c6f7b38d92cf
    namespace: shop
    uid: 2bbf0110-401a-498f-b5f4-f6160108323c
  reason: InstallFailed
  reportingComponent: helm-controller
  source:
    component: helm-controller
  type: Warning
