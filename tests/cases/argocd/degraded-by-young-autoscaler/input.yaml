apiVersion: v1
items:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    creationTimestamp: '2026-12-29T16:04:32Z'
    generation: 1
    name: cache
    namespace: r-38
    uid: d59873bd-f11d-4083-b375-ffcb889a0859
  spec:
    persistentVolumeClaimRetentionPolicy:
      whenDeleted: Retain
      whenScaled: Retain
    podManagementPolicy: OrderedReady
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: cache
    serviceName: ''
    template:
      metadata:
        labels:
          app: cache
      spec:
        containers:
        - command:
          - sh
          - -c
          - sleep 100000
          image: registry.lab/app:1
          imagePullPolicy: IfNotPresent
          name: app
          resources:
            requests:
              cpu: 1m
              memory: 1Mi
        restartPolicy: Always
        terminationGracePeriodSeconds: 1
    updateStrategy:
      rollingUpdate:
        partition: 0
      type: RollingUpdate
  status:
    availableReplicas: 1
    collisionCount: 0
    currentReplicas: 1
    currentRevision: cache-c55f8b8bf
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
    updateRevision: cache-c55f8b8bf
    updatedReplicas: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: cache
        spec:
          containers:
          - command:
            - sh
            - -c
            - sleep 100000
            image: registry.lab/app:1
            imagePullPolicy: IfNotPresent
            name: app
            resources:
              requests:
                cpu: 1m
                memory: 1Mi
          restartPolicy: Always
          terminationGracePeriodSeconds: 1
  kind: ControllerRevision
  metadata:
    creationTimestamp: '2026-12-29T16:04:32Z'
    labels:
      app: cache
      controller.kubernetes.io/hash: c55f8b8bf
    name: cache-c55f8b8bf
    namespace: r-38
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: StatefulSet
      name: cache
      uid: d59873bd-f11d-4083-b375-ffcb889a0859
    uid: 8e62d30b-f280-476f-9e9f-dc97a6988cec
  revision: 1
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-29T16:04:32Z'
    generateName: cache-
    generation: 1
    labels:
      app: cache
      apps.kubernetes.io/pod-index: '0'
      controller-revision-hash: cache-c55f8b8bf
      statefulset.kubernetes.io/pod-name: cache-0
    name: cache-0
    namespace: r-38
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: StatefulSet
      name: cache
      uid: d59873bd-f11d-4083-b375-ffcb889a0859
    uid: e0f55183-9d41-426b-b585-6d42ff4c4337
  spec:
    containers:
    - command:
      - sh
      - -c
      - sleep 100000
      image: registry.lab/app:1
      imagePullPolicy: IfNotPresent
      name: app
      resources:
        requests:
          cpu: 1m
          memory: 1Mi
    hostname: cache-0
    nodeName: node-1
    restartPolicy: Always
    terminationGracePeriodSeconds: 1
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:04:35Z'
      observedGeneration: 1
      status: 'True'
      type: PodReadyToStartContainers
    - lastTransitionTime: '2026-12-29T16:04:33Z'
      observedGeneration: 1
      status: 'True'
      type: Initialized
    - lastTransitionTime: '2026-12-29T16:04:35Z'
      observedGeneration: 1
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:04:35Z'
      observedGeneration: 1
      status: 'True'
      type: ContainersReady
    - lastTransitionTime: '2026-12-29T16:04:32Z'
      observedGeneration: 1
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.lab/app:1
      imageID: registry.lab/app@sha256:ce62e6edf005d87a8bc4901aee8d8833c6ebce3ac9674b1e2f2eda42fdbcf601
      lastState: {}
      name: app
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: '2026-12-29T16:04:34Z'
    observedGeneration: 1
    phase: Running
    podIP: 10.244.0.135
    startTime: '2026-12-29T16:04:33Z'
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: '2026-12-29T16:04:31Z'
    name: cache
    namespace: r-38
    uid: 1c35dd4a-0b14-4e64-a160-bc12f03c7a09
  spec:
    maxReplicas: 3
    metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 50
          type: Utilization
      type: Resource
    - resource:
        name: memory
        target:
          averageUtilization: 50
          type: Utilization
      type: Resource
    minReplicas: 1
    scaleTargetRef:
      apiVersion: apps/v1
      kind: StatefulSet
      name: cache
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:04:47Z'
      message: the HPA controller was able to get the target's current scale
      reason: SucceededGetScale
      status: 'True'
      type: AbleToScale
    - lastTransitionTime: '2026-12-29T16:04:47Z'
      message: 'the HPA was unable to compute the replica count: failed to get cpu utilization: unable to get metrics for resource cpu: no metrics returned from resource metrics API'
      reason: FailedGetResourceMetric
      status: 'False'
      type: ScalingActive
    currentMetrics:
    - type: ''
    - type: ''
    currentReplicas: 1
    desiredReplicas: 0
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata:
    creationTimestamp: '2026-12-29T16:04:13Z'
    generation: 14
    name: r-38
    namespace: argocd
    uid: 2dd3b366-e363-4a50-959a-39a884ea782b
  spec:
    destination:
      namespace: r-38
      server: https://kubernetes.default.svc
    project: default
    source:
      path: r-38
      repoURL: git://git.lab/apps
      targetRevision: 339b5b32e23c7c14211afc44b01827a5d71559e4
    syncPolicy:
      automated:
        prune: true
      syncOptions:
      - CreateNamespace=true
  status:
    controllerNamespace: argocd
    health:
      lastTransitionTime: '2026-12-29T16:04:47Z'
      status: Degraded
    history:
    - deployStartedAt: '2026-12-29T16:04:18Z'
      deployedAt: '2026-12-29T16:04:32Z'
      id: 0
      initiatedBy:
        automated: true
      revision: 339b5b32e23c7c14211afc44b01827a5d71559e4
      source:
        path: r-38
        repoURL: git://git.lab/apps
        targetRevision: 339b5b32e23c7c14211afc44b01827a5d71559e4
    operationState:
      finishedAt: '2026-12-29T16:04:32Z'
      message: successfully synced (all tasks run)
      operation:
        initiatedBy:
          automated: true
        retry:
          limit: 5
        sync:
          prune: true
          revision: 339b5b32e23c7c14211afc44b01827a5d71559e4
          source:
            path: r-38
            repoURL: git://git.lab/apps
            targetRevision: 339b5b32e23c7c14211afc44b01827a5d71559e4
          syncOptions:
          - CreateNamespace=true
      phase: Succeeded
      startedAt: '2026-12-29T16:04:18Z'
      syncResult:
        resources:
        - group: ''
          hookPhase: Running
          kind: Namespace
          message: namespace/r-38 created
          name: r-38
          namespace: ''
          status: Synced
          syncPhase: PreSync
          version: v1
        - group: autoscaling
          hookPhase: Running
          kind: HorizontalPodAutoscaler
          message: horizontalpodautoscaler.autoscaling/cache created
          name: cache
          namespace: r-38
          status: Synced
          syncPhase: Sync
          version: v2
        - group: apps
          hookPhase: Running
          images:
          - registry.lab/app:1
          kind: StatefulSet
          message: statefulset.apps/cache created
          name: cache
          namespace: r-38
          status: Synced
          syncPhase: Sync
          version: v1
        revision: 339b5b32e23c7c14211afc44b01827a5d71559e4
        source:
          path: r-38
          repoURL: git://git.lab/apps
          targetRevision: 339b5b32e23c7c14211afc44b01827a5d71559e4
    reconciledAt: '2026-12-29T16:04:47Z'
    resourceHealthSource: appTree
    resources:
    - group: apps
      kind: StatefulSet
      name: cache
      namespace: r-38
      status: Synced
      version: v1
    - group: autoscaling
      kind: HorizontalPodAutoscaler
      name: cache
      namespace: r-38
      status: Synced
      version: v2
    sourceHydrator: {}
    sourceType: Directory
    summary:
      images:
      - registry.lab/app:1
    sync:
      comparedTo:
        destination:
          namespace: r-38
          server: https://kubernetes.default.svc
        source:
          path: r-38
          repoURL: git://git.lab/apps
          targetRevision: 339b5b32e23c7c14211afc44b01827a5d71559e4
      revision: 339b5b32e23c7c14211afc44b01827a5d71559e4
      status: Synced
kind: List
