apiVersion: v1
kind: List
items:
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmRepository
  metadata:
    name: charts
    uid: 1ff65ac3-5c64-4d68-8f3d-1a880e7d1679
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 1
    namespace: flux-system
  spec:
    url: https://charts.example.com
  status:
    observedGeneration: 1
    artifact:
      revision: sha256:2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881
      lastUpdateTime: '2026-09-14T08:00:00Z'
    conditions:
    - type: Ready
      status: 'True'
      lastTransitionTime: '2026-09-14T08:00:00Z'
      reason: Succeeded
      message: stored artifact for revision 'sha256:2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881'
      observedGeneration: 1
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmChart
  metadata:
    name: shop-api
    uid: 6f7cb9cb-abcf-46b3-83d7-31182f12541b
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 1
    namespace: flux-system
  spec:
    chart: api
    version: 1.5.0
    sourceRef:
      kind: HelmRepository
      name: charts
  status:
    observedGeneration: 1
    artifact:
      revision: 1.5.0
      lastUpdateTime: '2026-09-14T08:00:00Z'
    conditions:
    - type: Ready
      status: 'True'
      lastTransitionTime: '2026-09-14T08:00:00Z'
      reason: Succeeded
      message: stored artifact for revision '1.5.0'
      observedGeneration: 1
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    name: api
    uid: bae6126f-60fa-45e9-81bc-75b119afe323
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 1
    namespace: shop
  spec:
    interval: 10m
    chart:
      spec:
        chart: api
        version: 1.5.0
        sourceRef:
          kind: HelmRepository
          name: charts
          namespace: flux-system
  status:
    observedGeneration: 1
    lastAttemptedGeneration: 1
    lastAttemptedRevision: 1.5.0
    lastAttemptedReleaseAction: upgrade
    storageNamespace: shop
    history:
    - name: api
      namespace: shop
      version: 2
      status: deployed
      chartName: api
      chartVersion: 1.4.2
      lastDeployed: '2026-08-05T10:00:00Z'
    inventory:
      entries:
      - id: shop_api_apps_Deployment
        v: v1
    conditions:
    - type: Reconciling
      status: 'True'
      lastTransitionTime: '2026-09-14T09:58:00Z'
      reason: Progressing
      message: Running 'upgrade' action with timeout of 5m0s
      observedGeneration: 1
    - type: Ready
      status: 'False'
      lastTransitionTime: '2026-09-14T09:58:00Z'
      reason: UpgradeFailed
      message: 'Helm upgrade failed for release shop/api with chart api@1.5.0: error merging manifests: parsing api/templates/settings.yaml: MalformedYAMLError: yaml: line 7: mapping values are not allowed
        in this context'
      observedGeneration: 1
    - type: Released
      status: 'False'
      lastTransitionTime: '2026-09-14T09:50:00Z'
      reason: UpgradeFailed
      message: 'Helm upgrade failed for release shop/api with chart api@1.5.0: error merging manifests: parsing api/templates/settings.yaml: MalformedYAMLError: yaml: line 7: mapping values are not allowed
        in this context'
      observedGeneration: 1
    failures: 6
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: api
    uid: 16be77fb-2961-4b3b-82e3-fcab8a97df65
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 1
    namespace: shop
  spec:
    replicas: 1
    progressDeadlineSeconds: 600
    selector:
      matchLabels:
        app: api
    template:
      metadata:
        labels:
          app: api
      spec:
        containers:
        - name: api
          image: registry.example.com/shop/api:2
  status:
    observedGeneration: 1
    replicas: 1
    updatedReplicas: 1
    readyReplicas: 1
    availableReplicas: 1
    conditions:
    - type: Progressing
      status: 'True'
      lastTransitionTime: '2026-08-05T10:00:00Z'
      lastUpdateTime: '2026-08-05T10:00:00Z'
      reason: NewReplicaSetAvailable
      message: ReplicaSet "api-5894f4f5db" has successfully progressed.
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: api-5894f4f5db
    uid: 4dd46efd-dd86-4ea2-8b62-7e6f3e6ea786
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 1
    labels:
      app: api
      pod-template-hash: 5894f4f5db
    ownerReferences:
    - apiVersion: apps/v1
      kind: Deployment
      name: api
      uid: 16be77fb-2961-4b3b-82e3-fcab8a97df65
      controller: true
    namespace: shop
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: api
        pod-template-hash: 5894f4f5db
    template:
      metadata:
        labels:
          app: api
          pod-template-hash: 5894f4f5db
      spec:
        containers:
        - name: api
          image: registry.example.com/shop/api:2
  status:
    observedGeneration: 1
    replicas: 1
    readyReplicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    name: api-5894f4f5db-m4vrb
    uid: fdd9605f-f624-488d-84ff-6d86aafbd8d8
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 1
    labels:
      app: api
      pod-template-hash: 5894f4f5db
    ownerReferences:
    - apiVersion: apps/v1
      kind: ReplicaSet
      name: api-5894f4f5db
      uid: 4dd46efd-dd86-4ea2-8b62-7e6f3e6ea786
      controller: true
    namespace: shop
  spec:
    restartPolicy: Always
    schedulerName: default-scheduler
    containers:
    - name: api
      image: registry.example.com/shop/api:2
    nodeName: node-1
  status:
    phase: Running
    conditions:
    - type: PodScheduled
      status: 'True'
      lastTransitionTime: '2026-08-05T10:00:00Z'
    - type: Initialized
      status: 'True'
      lastTransitionTime: '2026-08-05T10:00:00Z'
    - type: ContainersReady
      status: 'True'
      lastTransitionTime: '2026-08-05T10:00:00Z'
    - type: Ready
      status: 'True'
      lastTransitionTime: '2026-08-05T10:00:00Z'
    containerStatuses:
    - name: api
      ready: true
      started: true
      restartCount: 0
      state:
        running:
          startedAt: '2026-08-05T10:00:00Z'
