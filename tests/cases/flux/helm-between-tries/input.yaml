apiVersion: v1
kind: List
items:
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    creationTimestamp: '2026-12-29T16:39:52Z'
    generation: 1
    name: web
    namespace: shop
    uid: e4a691d7-c0d7-49a6-abce-f5394e608c2c
  spec:
    chart:
      spec:
        chart: web
        reconcileStrategy: ChartVersion
        sourceRef:
          kind: HelmRepository
          name: charts
        version: 2.0.0
    interval: 10m
    timeout: 90s
    values: {}
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:40:05Z'
      message: Running 'install' action with timeout of 1m30s
      observedGeneration: 1
      reason: Progressing
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2026-12-29T16:40:05Z'
      message: Running 'install' action with timeout of 1m30s
      observedGeneration: 1
      reason: Progressing
      status: Unknown
      type: Ready
    - lastTransitionTime: '2026-12-29T16:39:57Z'
      message: 'Helm install failed for release shop/web with chart web@2.0.0: unable to build kubernetes objects from release manifest: resource mapping not found for name: "web" namespace: "" from "":
        no matches for kind "Widget" in version "example.com/v1"

        ensure CRDs are installed first'
      observedGeneration: 1
      reason: InstallFailed
      status: 'False'
      type: Released
    failures: 3
    helmChart: shop/shop-web
    lastAttemptedConfigDigest: sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    lastAttemptedGeneration: 1
    lastAttemptedReleaseAction: install
    lastAttemptedReleaseActionDuration: 1.538752956s
    lastAttemptedRevision: 2.0.0
    observedGeneration: -1
    storageNamespace: shop
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmRepository
  metadata:
    creationTimestamp: '2026-12-29T16:39:52Z'
    generation: 1
    name: charts
    namespace: shop
    uid: 29767ec4-9cc7-4909-ae33-3eefb753053a
  spec:
    interval: 10m
    provider: generic
    url: https://example.com/charts
  status:
    artifact:
      digest: sha256:850a66f90c85ccda1f7ff52360a5d88625451df9d8991c2bc25e13abd70ece4f
      lastUpdateTime: '2026-12-29T16:39:53Z'
      revision: sha256:7b5ac63191656dff55abd4e236e47738cfcd44c717ab7ceea1b08d3a903a73be
    conditions:
    - lastTransitionTime: '2026-12-29T16:39:53Z'
      message: 'stored artifact: revision ''sha256:7b5ac63191656dff55abd4e236e47738cfcd44c717ab7ceea1b08d3a903a73be'''
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:39:53Z'
      message: 'stored artifact: revision ''sha256:7b5ac63191656dff55abd4e236e47738cfcd44c717ab7ceea1b08d3a903a73be'''
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmChart
  metadata:
    creationTimestamp: '2026-12-29T16:39:53Z'
    generation: 1
    labels:
      helm.toolkit.fluxcd.io/name: web
      helm.toolkit.fluxcd.io/namespace: shop
    name: shop-web
    namespace: shop
    uid: 8bd4ef54-c970-4d2c-b5e3-8df344ea44bf
  spec:
    chart: web
    interval: 10m0s
    reconcileStrategy: ChartVersion
    sourceRef:
      kind: HelmRepository
      name: charts
    version: 2.0.0
  status:
    artifact:
      digest: sha256:ac251595e6b6ab01f17527e1f3ba7be96552d9da8ad0f61ac0f64afb714858e2
      lastUpdateTime: '2026-12-29T16:39:54Z'
      revision: 2.0.0
    conditions:
    - lastTransitionTime: '2026-12-29T16:39:54Z'
      message: pulled 'web' chart with version '2.0.0'
      observedGeneration: 1
      reason: ChartPullSucceeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:39:54Z'
      message: pulled 'web' chart with version '2.0.0'
      observedGeneration: 1
      reason: ChartPullSucceeded
      status: 'True'
      type: ArtifactInStorage
    observedChartName: web
    observedGeneration: 1
    observedSourceArtifactRevision: sha256:7b5ac63191656dff55abd4e236e47738cfcd44c717ab7ceea1b08d3a903a73be
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:39:53Z'
  involvedObject:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    name: web
    namespace: shop
    resourceVersion: '29889'
    uid: e4a691d7-c0d7-49a6-abce-f5394e608c2c
  kind: Event
  lastTimestamp: '2026-12-29T16:39:53Z'
  message: Created HelmChart/shop/shop-web with SourceRef 'HelmRepository/shop/charts'
  metadata:
    creationTimestamp: '2026-12-29T16:39:53Z'
    name: web.18f5c6f7cf397c68
    namespace: shop
    uid: 6743dd8a-99d7-450c-b0a7-79e3ea6abe30
  reason: HelmChartCreated
  reportingComponent: helm-controller
  source:
    component: helm-controller
  type: Normal
- apiVersion: v1
  count: 3
  firstTimestamp: '2026-12-29T16:39:57Z'
  involvedObject:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    name: web
    namespace: shop
    resourceVersion: '29958'
    uid: e4a691d7-c0d7-49a6-abce-f5394e608c2c
  kind: Event
  lastTimestamp: '2026-12-29T16:40:02Z'
  message: 'Helm install failed for release shop/web with chart web@2.0.0: unable to build kubernetes objects from release manifest: resource mapping not found for name: "web" namespace: "" from "": no
    matches for kind "Widget" in version "example.com/v1"

    ensure CRDs are installed first'
  metadata:
    annotations:
      helm.toolkit.fluxcd.io/revision: 2.0.0
      helm.toolkit.fluxcd.io/token: sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    creationTimestamp: '2026-12-29T16:39:57Z'
    name: web.18f5c6f8986c2337
    namespace: shop
    uid: 04c4f025-967a-45e4-8434-160321364781
  reason: InstallFailed
  reportingComponent: helm-controller
  source:
    component: helm-controller
  type: Warning
