apiVersion: v1
items:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata:
    creationTimestamp: '2026-12-29T16:11:20Z'
    generation: 1
    name: edge
    namespace: p-gw-hostname-mismatch
    resourceVersion: '13850'
    uid: 5b7338b7-70f6-4209-ab2e-c1521716f309
  spec:
    gatewayClassName: p-traefik
    listeners:
    - allowedRoutes:
        namespaces:
          from: Same
      hostname: '*.shop.test'
      name: web
      port: 28000
      protocol: HTTP
  status:
    addresses:
    - type: IPAddress
      value: 127.0.0.1
    conditions:
    - lastTransitionTime: '2026-12-29T16:11:20Z'
      message: Gateway successfully scheduled
      observedGeneration: 1
      reason: Accepted
      status: 'True'
      type: Accepted
    - lastTransitionTime: '2026-12-29T16:11:20Z'
      message: Gateway successfully scheduled
      observedGeneration: 1
      reason: Programmed
      status: 'True'
      type: Programmed
    listeners:
    - attachedRoutes: 0
      conditions:
      - lastTransitionTime: '2026-12-29T16:11:20Z'
        message: No error found
        observedGeneration: 1
        reason: Accepted
        status: 'True'
        type: Accepted
      - lastTransitionTime: '2026-12-29T16:11:20Z'
        message: No error found
        observedGeneration: 1
        reason: ResolvedRefs
        status: 'True'
        type: ResolvedRefs
      - lastTransitionTime: '2026-12-29T16:11:20Z'
        message: No error found
        observedGeneration: 1
        reason: Programmed
        status: 'True'
        type: Programmed
      name: web
      supportedKinds:
      - group: gateway.networking.k8s.io
        kind: HTTPRoute
      - group: gateway.networking.k8s.io
        kind: GRPCRoute
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    creationTimestamp: '2026-12-29T16:11:21Z'
    generation: 1
    name: shop
    namespace: p-gw-hostname-mismatch
    resourceVersion: '13878'
    uid: 63d69664-1f74-4df1-a9d0-c1c756b010e3
  spec:
    hostnames:
    - shop.example.test
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: edge
    rules:
    - backendRefs:
      - group: ''
        kind: Service
        name: web
        port: 80
        weight: 1
      matches:
      - path:
          type: PathPrefix
          value: /
  status:
    parents:
    - conditions:
      - lastTransitionTime: '2026-12-29T16:11:21Z'
        message: ''
        observedGeneration: 1
        reason: NoMatchingListenerHostname
        status: 'False'
        type: Accepted
      - lastTransitionTime: '2026-12-29T16:11:21Z'
        message: ''
        observedGeneration: 1
        reason: ResolvedRefs
        status: 'True'
        type: ResolvedRefs
      controllerName: traefik.io/gateway-controller
      parentRef:
        group: gateway.networking.k8s.io
        kind: Gateway
        name: edge
- apiVersion: gateway.networking.k8s.io/v1
  kind: GatewayClass
  metadata:
    creationTimestamp: '2026-12-29T16:10:47Z'
    generation: 1
    labels:
      p: ops
    name: p-traefik
    resourceVersion: '13215'
    uid: 90af2a9a-8161-452e-abce-ecaaeebb81b7
  spec:
    controllerName: traefik.io/gateway-controller
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:10:55Z'
      message: Handled by Traefik controller
      observedGeneration: 1
      reason: Handled
      status: 'True'
      type: Accepted
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: '1'
    creationTimestamp: '2026-12-29T16:11:17Z'
    generation: 1
    name: web
    namespace: p-gw-hostname-mismatch
    resourceVersion: '13854'
    uid: 83134505-aceb-4986-a248-6605c4995484
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: registry.lab/app:1
          imagePullPolicy: IfNotPresent
          name: main
        restartPolicy: Always
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: '2026-12-29T16:11:20Z'
      lastUpdateTime: '2026-12-29T16:11:20Z'
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-12-29T16:11:17Z'
      lastUpdateTime: '2026-12-29T16:11:20Z'
      message: ReplicaSet "web-597666b798" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: 'True'
      type: Progressing
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: '1'
      deployment.kubernetes.io/max-replicas: '2'
      deployment.kubernetes.io/revision: '1'
    creationTimestamp: '2026-12-29T16:11:17Z'
    generation: 1
    labels:
      app: web
      pod-template-hash: 597666b798
    name: web-597666b798
    namespace: p-gw-hostname-mismatch
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: web
      uid: 83134505-aceb-4986-a248-6605c4995484
    resourceVersion: '13853'
    uid: 6d257249-af8e-4d0a-ae0a-cd8ceb5fd527
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        pod-template-hash: 597666b798
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 597666b798
      spec:
        containers:
        - image: registry.lab/app:1
          imagePullPolicy: IfNotPresent
          name: main
        restartPolicy: Always
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-29T16:11:17Z'
    generateName: web-597666b798-
    generation: 1
    labels:
      app: web
      pod-template-hash: 597666b798
    name: web-597666b798-rg2pj
    namespace: p-gw-hostname-mismatch
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-597666b798
      uid: 6d257249-af8e-4d0a-ae0a-cd8ceb5fd527
    resourceVersion: '13849'
    uid: cb62e6d4-85c8-43ec-be4d-735a58577da6
  spec:
    containers:
    - image: registry.lab/app:1
      imagePullPolicy: IfNotPresent
      name: main
    nodeName: node-1
    restartPolicy: Always
    terminationGracePeriodSeconds: 1
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:11:20Z'
      observedGeneration: 1
      status: 'True'
      type: PodReadyToStartContainers
    - lastTransitionTime: '2026-12-29T16:11:18Z'
      observedGeneration: 1
      status: 'True'
      type: Initialized
    - lastTransitionTime: '2026-12-29T16:11:20Z'
      observedGeneration: 1
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:11:20Z'
      observedGeneration: 1
      status: 'True'
      type: ContainersReady
    - lastTransitionTime: '2026-12-29T16:11:18Z'
      observedGeneration: 1
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.lab/app:1
      imageID: registry.lab/app@sha256:ce62e6edf005d87a8bc4901aee8d8833c6ebce3ac9674b1e2f2eda42fdbcf601
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: '2026-12-29T16:11:19Z'
    observedGeneration: 1
    phase: Running
    podIP: 10.244.1.60
    startTime: '2026-12-29T16:11:18Z'
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: '2026-12-29T16:11:15Z'
    name: web
    namespace: p-gw-hostname-mismatch
    resourceVersion: '13761'
    uid: f5b72a2b-1c33-4885-808d-55708f7da4cd
  spec:
    clusterIP: 10.96.85.47
    clusterIPs:
    - 10.96.85.47
    internalTrafficPolicy: Cluster
    ipFamilies:
    - IPv4
    ipFamilyPolicy: SingleStack
    ports:
    - port: 80
      protocol: TCP
      targetPort: 80
    selector:
      app: web
    sessionAffinity: None
    type: ClusterIP
  status:
    loadBalancer: {}
- addressType: IPv4
  apiVersion: discovery.k8s.io/v1
  endpoints:
  - addresses:
    - 10.244.1.60
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: node-1
    targetRef:
      kind: Pod
      name: web-597666b798-rg2pj
      namespace: p-gw-hostname-mismatch
      uid: cb62e6d4-85c8-43ec-be4d-735a58577da6
  kind: EndpointSlice
  metadata:
    annotations:
      endpoints.kubernetes.io/last-change-trigger-time: '2026-12-29T16:11:20Z'
    creationTimestamp: '2026-12-29T16:11:15Z'
    generateName: web-
    generation: 2
    labels:
      endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io
      kubernetes.io/service-name: web
    name: web-wt9rm
    namespace: p-gw-hostname-mismatch
    ownerReferences:
    - apiVersion: v1
      controller: true
      kind: Service
      name: web
      uid: f5b72a2b-1c33-4885-808d-55708f7da4cd
    resourceVersion: '13851'
    uid: 1ea1ead9-e673-4160-aa0b-9244ddd2b5bf
  ports:
  - name: ''
    port: 80
    protocol: TCP
kind: List
