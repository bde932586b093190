apiVersion: v1
kind: List
items:
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmRepository
  metadata:
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 1
    name: charts
    namespace: flux-system
    uid: 8d56361b-c323-4ed2-a5ce-c91cc4d75609
  spec:
    interval: 10m
    provider: generic
    url: https://charts.example.com
  status:
    artifact:
      digest: sha256:5a68432beeebb45da9c9f50ef13a665cd7fc1bbe479c170657275629ea805188
      lastUpdateTime: '2026-09-14T08:00:00Z'
      revision: sha256:1bc04b5291c26a46d918139138b992d2de976d6851d0893b0476b85bfbdfc6e6
    conditions:
    - lastTransitionTime: '2026-09-14T08:00:00Z'
      message: 'stored artifact: revision ''sha256:1bc04b5291c26a46d918139138b992d2de976d6851d0893b0476b85bfbdfc6e6'''
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-09-14T08:00:00Z'
      message: 'stored artifact: revision ''sha256:1bc04b5291c26a46d918139138b992d2de976d6851d0893b0476b85bfbdfc6e6'''
      observedGeneration: 1
      reason: Succeeded
      status: 'True'
      type: ArtifactInStorage
    observedGeneration: 1
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmChart
  metadata:
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 3
    name: shop-web
    namespace: flux-system
    uid: f6d11c25-d05a-42c4-b95a-3062d60955d0
  spec:
    chart: web
    interval: 10m0s
    reconcileStrategy: ChartVersion
    sourceRef:
      kind: HelmRepository
      name: charts
    version: 1.4.2
  status:
    artifact:
      digest: sha256:c62f0a68901135a0a6719e99ec6de356a6c6eee44826511a5ba78209fca7885c
      lastUpdateTime: '2026-09-11T10:00:00Z'
      revision: 1.4.2
    conditions:
    - lastTransitionTime: '2026-09-11T10:00:00Z'
      message: pulled 'web' chart with version '1.4.2'
      observedGeneration: 3
      reason: ChartPullSucceeded
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-09-11T10:00:00Z'
      message: pulled 'web' chart with version '1.4.2'
      observedGeneration: 3
      reason: ChartPullSucceeded
      status: 'True'
      type: ArtifactInStorage
    observedChartName: web
    observedGeneration: 3
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: '7'
      meta.helm.sh/release-name: web
      meta.helm.sh/release-namespace: shop
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 7
    labels:
      app.kubernetes.io/managed-by: Helm
      app.kubernetes.io/name: web
      helm.toolkit.fluxcd.io/name: web
      helm.toolkit.fluxcd.io/namespace: shop
    name: web
    namespace: shop
    uid: 2d72c0dd-3125-4c25-a2d1-b2bf3b791a01
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app.kubernetes.io/name: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app.kubernetes.io/name: web
      spec:
        containers:
        - image: registry.example.com/shop/web:2.7.0
          imagePullPolicy: IfNotPresent
          name: web
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /ready
              port: http
              scheme: HTTP
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 512Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: FallbackToLogsOnError
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: '2026-08-05T10:00:20Z'
      lastUpdateTime: '2026-08-05T10:00:20Z'
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-08-05T10:00:00Z'
      lastUpdateTime: '2026-09-11T10:00:12Z'
      message: ReplicaSet "web-774bc8f897" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: 'True'
      type: Progressing
    observedGeneration: 7
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: '2'
      deployment.kubernetes.io/max-replicas: '3'
      deployment.kubernetes.io/revision: '7'
      meta.helm.sh/release-name: web
      meta.helm.sh/release-namespace: shop
    creationTimestamp: '2026-09-11T10:00:00Z'
    generation: 1
    labels:
      app.kubernetes.io/name: web
      pod-template-hash: 774bc8f897
    name: web-774bc8f897
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 2d72c0dd-3125-4c25-a2d1-b2bf3b791a01
    uid: f2799a1f-0c00-499e-83bb-521d5171b2db
  spec:
    replicas: 2
    selector:
      matchLabels:
        app.kubernetes.io/name: web
        pod-template-hash: 774bc8f897
    template:
      metadata:
        labels:
          app.kubernetes.io/name: web
          pod-template-hash: 774bc8f897
      spec:
        containers:
        - image: registry.example.com/shop/web:2.7.0
          imagePullPolicy: IfNotPresent
          name: web
          ports:
          - containerPort: 8080
            name: http
            protocol: TCP
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /ready
              port: http
              scheme: HTTP
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 512Mi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: FallbackToLogsOnError
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-09-11T10:00:00Z'
    generation: 1
    labels:
      app.kubernetes.io/name: web
      pod-template-hash: 774bc8f897
    name: web-774bc8f897-9m5tk
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-774bc8f897
      uid: f2799a1f-0c00-499e-83bb-521d5171b2db
    uid: 33804991-c122-4775-ae5d-b34efea73cf2
  spec:
    containers:
    - image: registry.example.com/shop/web:2.7.0
      imagePullPolicy: IfNotPresent
      name: web
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /ready
          port: http
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources:
        limits:
          memory: 512Mi
        requests:
          cpu: 100m
          memory: 512Mi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts: []
    dnsPolicy: ClusterFirst
    nodeName: node-2
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    volumes: []
  status:
    conditions:
    - lastTransitionTime: '2026-09-11T10:00:02Z'
      status: 'True'
      type: PodReadyToStartContainers
    - lastTransitionTime: '2026-09-11T10:00:00Z'
      status: 'True'
      type: Initialized
    - lastTransitionTime: '2026-09-11T10:00:12Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-09-11T10:00:12Z'
      status: 'True'
      type: ContainersReady
    - lastTransitionTime: '2026-09-11T10:00:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.example.com/shop/web:2.7.0
      imageID: registry.example.com/shop/web@sha256:5e282f884f038f78daeed2ab0f75364a9a566cb95cea982a2efa45f8ba7fdaaf
      lastState: {}
      name: web
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: '2026-09-11T10:00:03Z'
    hostIP: 10.0.1.11
    phase: Running
    podIP: 10.42.1.22
    qosClass: Burstable
    startTime: '2026-09-11T10:00:00Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-09-11T10:00:00Z'
    generation: 1
    labels:
      app.kubernetes.io/name: web
      pod-template-hash: 774bc8f897
    name: web-774bc8f897-gg2f7
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-774bc8f897
      uid: f2799a1f-0c00-499e-83bb-521d5171b2db
    uid: ba38f765-5d15-4fbe-9b25-7908c26451e5
  spec:
    containers:
    - image: registry.example.com/shop/web:2.7.0
      imagePullPolicy: IfNotPresent
      name: web
      ports:
      - containerPort: 8080
        name: http
        protocol: TCP
      readinessProbe:
        failureThreshold: 3
        httpGet:
          path: /ready
          port: http
          scheme: HTTP
        periodSeconds: 10
        successThreshold: 1
        timeoutSeconds: 1
      resources:
        limits:
          memory: 512Mi
        requests:
          cpu: 100m
          memory: 512Mi
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts: []
    dnsPolicy: ClusterFirst
    nodeName: node-1
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    terminationGracePeriodSeconds: 30
    volumes: []
  status:
    conditions:
    - lastTransitionTime: '2026-09-11T10:00:02Z'
      status: 'True'
      type: PodReadyToStartContainers
    - lastTransitionTime: '2026-09-11T10:00:00Z'
      status: 'True'
      type: Initialized
    - lastTransitionTime: '2026-09-11T10:00:12Z'
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-09-11T10:00:12Z'
      status: 'True'
      type: ContainersReady
    - lastTransitionTime: '2026-09-11T10:00:00Z'
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.example.com/shop/web:2.7.0
      imageID: registry.example.com/shop/web@sha256:5e282f884f038f78daeed2ab0f75364a9a566cb95cea982a2efa45f8ba7fdaaf
      lastState: {}
      name: web
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: '2026-09-11T10:00:03Z'
    hostIP: 10.0.1.10
    phase: Running
    podIP: 10.42.0.128
    qosClass: Burstable
    startTime: '2026-09-11T10:00:00Z'
- apiVersion: v1
  kind: Service
  metadata:
    annotations:
      meta.helm.sh/release-name: web
      meta.helm.sh/release-namespace: shop
    creationTimestamp: '2026-08-05T10:00:00Z'
    labels:
      app.kubernetes.io/managed-by: Helm
      helm.toolkit.fluxcd.io/name: web
      helm.toolkit.fluxcd.io/namespace: shop
    name: web
    namespace: shop
    uid: 186d0408-84c9-4345-99e6-601cfd8bb743
  spec:
    clusterIP: 10.43.7.204
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: http
    selector:
      app.kubernetes.io/name: web
    type: ClusterIP
  status:
    loadBalancer: {}
- apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata:
    creationTimestamp: '2026-08-05T10:00:00Z'
    generation: 1
    name: web
    namespace: shop
    uid: 1661a0fe-25a7-4128-b8a6-07dd3ff37781
  spec:
    chart:
      spec:
        chart: web
        reconcileStrategy: ChartVersion
        sourceRef:
          kind: HelmRepository
          name: charts
          namespace: flux-system
        version: 1.4.2
    interval: 10m
    values:
      replicaCount: 2
  status:
    conditions:
    - lastTransitionTime: '2026-09-14T08:00:00Z'
      message: Running 'install' action with timeout of 5m0s
      observedGeneration: 1
      reason: Progressing
      status: 'True'
      type: Reconciling
    - lastTransitionTime: '2026-09-14T08:00:00Z'
      message: Running 'install' action with timeout of 5m0s
      observedGeneration: 1
      reason: Progressing
      status: Unknown
      type: Ready
    - lastTransitionTime: '2026-09-14T08:00:20Z'
      message: Helm install succeeded for release shop/web.v1 with chart web@1.4.2
      observedGeneration: 1
      reason: InstallSucceeded
      status: 'True'
      type: Released
    helmChart: flux-system/shop-web
    history:
    - chartName: web
      chartVersion: 1.4.2
      configDigest: sha256:0a04fcf313bb5f92f0b7f4ea690d4a71165b933d4ae3e349b138952837662f75
      digest: sha256:81eb6ba1e508982a2690ef9869e08f516e7631e16998d86e99879a2965ba5529
      firstDeployed: '2026-09-14T08:00:00Z'
      lastDeployed: '2026-09-14T08:00:00Z'
      name: web
      namespace: shop
      status: deployed
      version: 1
    lastAttemptedConfigDigest: sha256:0a04fcf313bb5f92f0b7f4ea690d4a71165b933d4ae3e349b138952837662f75
    lastAttemptedGeneration: 1
    lastAttemptedReleaseAction: install
    lastAttemptedRevision: 1.4.2
    observedGeneration: -1
    storageNamespace: shop
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-09-14T08:00:20Z'
  involvedObject:
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    name: web
    namespace: shop
    uid: 1661a0fe-25a7-4128-b8a6-07dd3ff37781
  kind: Event
  lastTimestamp: '2026-09-14T08:00:20Z'
  message: Helm install succeeded for release shop/web.v1 with chart web@1.4.2
  metadata:
    name: web.installsucceeded
    namespace: shop
  reason: InstallSucceeded
  source:
    component: helm-controller
  type: Normal
