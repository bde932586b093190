apiVersion: v1
items:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata:
    creationTimestamp: '2026-12-29T16:11:06Z'
    generation: 1
    name: edge
    namespace: p-gw-listener-port
    resourceVersion: '13516'
    uid: 178bb4b1-8fb4-4532-8a09-7347ce80f15c
  spec:
    gatewayClassName: p-traefik
    listeners:
    - allowedRoutes:
        namespaces:
          from: Same
      hostname: '*.shop.test'
      name: web
      port: 80
      protocol: HTTP
  status:
    addresses:
    - type: IPAddress
      value: 127.0.0.1
    conditions:
    - lastTransitionTime: '2026-12-29T16:11:06Z'
      message: All Listeners must be valid
      observedGeneration: 1
      reason: ListenersNotValid
      status: 'False'
      type: Accepted
    listeners:
    - attachedRoutes: 0
      conditions:
      - lastTransitionTime: '2026-12-29T16:11:06Z'
        message: 'Cannot find entryPoint for Gateway: no matching entryPoint for port 80 and protocol "HTTP"'
        observedGeneration: 1
        reason: PortUnavailable
        status: 'False'
        type: Accepted
      name: web
      supportedKinds: []
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    creationTimestamp: '2026-12-29T16:11:07Z'
    generation: 1
    name: shop
    namespace: p-gw-listener-port
    resourceVersion: '13568'
    uid: fa551a46-8878-42db-9ebd-b80dbcbf607e
  spec:
    hostnames:
    - www.shop.test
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
      - lastTransitionTime: '2026-12-29T16:11:08Z'
        message: ''
        observedGeneration: 1
        reason: NotAllowedByListeners
        status: 'False'
        type: Accepted
      - lastTransitionTime: '2026-12-29T16:11:08Z'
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
    creationTimestamp: '2026-12-29T16:11:05Z'
    generation: 1
    name: web
    namespace: p-gw-listener-port
    resourceVersion: '13626'
    uid: eb66b622-cfc4-4022-918c-e0902e1690b2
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
    - lastTransitionTime: '2026-12-29T16:11:09Z'
      lastUpdateTime: '2026-12-29T16:11:09Z'
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-12-29T16:11:05Z'
      lastUpdateTime: '2026-12-29T16:11:09Z'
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
    creationTimestamp: '2026-12-29T16:11:05Z'
    generation: 1
    labels:
      app: web
      pod-template-hash: 597666b798
    name: web-597666b798
    namespace: p-gw-listener-port
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: web
      uid: eb66b622-cfc4-4022-918c-e0902e1690b2
    resourceVersion: '13623'
    uid: 4205e53c-c9ba-47b0-97c6-bb21074046a6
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
    creationTimestamp: '2026-12-29T16:11:06Z'
    generateName: web-597666b798-
    generation: 1
    labels:
      app: web
      pod-template-hash: 597666b798
    name: web-597666b798-98hpz
    namespace: p-gw-listener-port
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-597666b798
      uid: 4205e53c-c9ba-47b0-97c6-bb21074046a6
    resourceVersion: '13619'
    uid: 3a307aa6-0d6d-4497-886a-adb6c51c6533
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
    - lastTransitionTime: '2026-12-29T16:11:09Z'
      observedGeneration: 1
      status: 'True'
      type: PodReadyToStartContainers
    - lastTransitionTime: '2026-12-29T16:11:06Z'
      observedGeneration: 1
      status: 'True'
      type: Initialized
    - lastTransitionTime: '2026-12-29T16:11:09Z'
      observedGeneration: 1
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:11:09Z'
      observedGeneration: 1
      status: 'True'
      type: ContainersReady
    - lastTransitionTime: '2026-12-29T16:11:06Z'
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
          startedAt: '2026-12-29T16:11:08Z'
    observedGeneration: 1
    phase: Running
    podIP: 10.244.1.56
    startTime: '2026-12-29T16:11:06Z'
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: '2026-12-29T16:11:05Z'
    name: web
    namespace: p-gw-listener-port
    resourceVersion: '13461'
    uid: 61da832c-75f3-4182-b941-335d268beabe
  spec:
    clusterIP: 10.96.59.127
    clusterIPs:
    - 10.96.59.127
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
    - 10.244.1.56
    conditions:
      ready: true
      serving: true
      terminating: false
    nodeName: node-1
    targetRef:
      kind: Pod
      name: web-597666b798-98hpz
      namespace: p-gw-listener-port
      uid: 3a307aa6-0d6d-4497-886a-adb6c51c6533
  kind: EndpointSlice
  metadata:
    annotations:
      endpoints.kubernetes.io/last-change-trigger-time: '2026-12-29T16:11:09Z'
    creationTimestamp: '2026-12-29T16:11:05Z'
    generateName: web-
    generation: 2
    labels:
      endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io
      kubernetes.io/service-name: web
    name: web-f9dkk
    namespace: p-gw-listener-port
    ownerReferences:
    - apiVersion: v1
      controller: true
      kind: Service
      name: web
      uid: 61da832c-75f3-4182-b941-335d268beabe
    resourceVersion: '13622'
    uid: 8d7c4c70-5e8d-4b5a-ab7f-1194609158da
  ports:
  - name: ''
    port: 80
    protocol: TCP
kind: List
