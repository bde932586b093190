apiVersion: v1
items:
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata:
    annotations:
      karpenter.sh/nodepool-hash: '15458667449114110670'
      karpenter.sh/nodepool-hash-version: v3
    creationTimestamp: '2026-12-29T16:33:09Z'
    generation: 1
    name: p-big
    resourceVersion: '27440'
    uid: c1174f57-a6c9-434d-bd93-e04d2c0cafa2
  spec:
    disruption:
      budgets:
      - nodes: 10%
      consolidateAfter: 0s
      consolidationPolicy: WhenEmptyOrUnderutilized
    template:
      metadata:
        labels:
          pool: big
      spec:
        expireAfter: 720h
        nodeClassRef:
          group: karpenter.kwok.sh
          kind: KWOKNodeClass
          name: default
        requirements:
        - key: kubernetes.io/arch
          operator: In
          values:
          - amd64
        - key: kubernetes.io/os
          operator: In
          values:
          - linux
        taints:
        - effect: NoSchedule
          key: p-ops
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:33:09Z'
      message: object is awaiting reconciliation
      observedGeneration: 1
      reason: AwaitingReconciliation
      status: Unknown
      type: NodeRegistrationHealthy
    - lastTransitionTime: '2026-12-29T16:33:09Z'
      message: ''
      observedGeneration: 1
      reason: NodeClassReady
      status: 'True'
      type: NodeClassReady
    - lastTransitionTime: '2026-12-29T16:33:09Z'
      message: ''
      observedGeneration: 1
      reason: ValidationSucceeded
      status: 'True'
      type: ValidationSucceeded
    - lastTransitionTime: '2026-12-29T16:33:09Z'
      message: ''
      observedGeneration: 1
      reason: Ready
      status: 'True'
      type: Ready
    nodeClassObservedGeneration: 1
    nodes: 0
    resources:
      cpu: '0'
      ephemeral-storage: '0'
      memory: '0'
      nodes: '0'
      pods: '0'
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata:
    annotations:
      karpenter.sh/nodepool-hash: '5826961034476504296'
      karpenter.sh/nodepool-hash-version: v3
    creationTimestamp: '2026-12-29T16:37:55Z'
    generation: 1
    name: p-full
    resourceVersion: '29379'
    uid: cea89b2d-7836-4835-abd1-5532b516a997
  spec:
    disruption:
      budgets:
      - nodes: 10%
      consolidateAfter: 0s
      consolidationPolicy: WhenEmptyOrUnderutilized
    limits:
      cpu: '0'
    template:
      metadata:
        labels:
          pool: full
      spec:
        expireAfter: 720h
        nodeClassRef:
          group: karpenter.kwok.sh
          kind: KWOKNodeClass
          name: default
        requirements:
        - key: kubernetes.io/arch
          operator: In
          values:
          - amd64
        - key: kubernetes.io/os
          operator: In
          values:
          - linux
        taints:
        - effect: NoSchedule
          key: p-ops
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:37:55Z'
      message: ''
      observedGeneration: 1
      reason: NodeClassReady
      status: 'True'
      type: NodeClassReady
    - lastTransitionTime: '2026-12-29T16:37:55Z'
      message: ''
      observedGeneration: 1
      reason: ValidationSucceeded
      status: 'True'
      type: ValidationSucceeded
    - lastTransitionTime: '2026-12-29T16:37:55Z'
      message: object is awaiting reconciliation
      observedGeneration: 1
      reason: AwaitingReconciliation
      status: Unknown
      type: NodeRegistrationHealthy
    - lastTransitionTime: '2026-12-29T16:37:55Z'
      message: ''
      observedGeneration: 1
      reason: Ready
      status: 'True'
      type: Ready
    nodeClassObservedGeneration: 1
    nodes: 0
    resources:
      cpu: '0'
      ephemeral-storage: '0'
      memory: '0'
      nodes: '0'
      pods: '0'
- apiVersion: karpenter.kwok.sh/v1alpha1
  kind: KWOKNodeClass
  metadata:
    annotations: {}
    creationTimestamp: '2026-12-29T16:33:08Z'
    generation: 1
    name: default
    resourceVersion: '27401'
    uid: 7ce44e1d-822b-4b06-8b06-74cab3aa9fd3
  spec:
    nodeRegistrationDelay: 100s
  status:
    conditions:
    - lastTransitionTime: '2024-01-01T01:01:01Z'
      message: ''
      reason: Ready
      status: 'True'
      type: Ready
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      node.alpha.kubernetes.io/ttl: '0'
    creationTimestamp: '2026-12-29T16:37:29Z'
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: p-system-1
      kubernetes.io/os: linux
      p-fake: '1'
      pool: system
    name: p-system-1
    resourceVersion: '29574'
    uid: 2eccd0cf-0e8c-4c07-b2f7-8bfa6378b568
  spec:
    providerID: fake:///p-system-1
  status:
    allocatable:
      cpu: '2'
      memory: 4Gi
      pods: '30'
    conditions:
    - lastHeartbeatTime: '2026-12-29T16:38:31Z'
      lastTransitionTime: null
      message: kubelet is posting ready status
      reason: KubeletReady
      status: 'True'
      type: Ready
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: '1'
    creationTimestamp: '2026-12-29T16:33:26Z'
    generation: 1
    name: web
    namespace: p-kp-too-big
    resourceVersion: '29472'
    uid: 7812dbcb-be78-4ac6-8424-e18009490682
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
          resources:
            requests:
              cpu: '900'
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: big
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
        tolerations:
        - key: p-ops
          operator: Exists
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:33:26Z'
      lastUpdateTime: '2026-12-29T16:33:26Z'
      message: Deployment does not have minimum availability.
      reason: MinimumReplicasUnavailable
      status: 'False'
      type: Available
    - lastTransitionTime: '2026-12-29T16:33:26Z'
      lastUpdateTime: '2026-12-29T16:38:01Z'
      message: ReplicaSet "web-577ff57649" is progressing.
      reason: ReplicaSetUpdated
      status: 'True'
      type: Progressing
    observedGeneration: 1
    replicas: 1
    unavailableReplicas: 1
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: '1'
      deployment.kubernetes.io/max-replicas: '2'
      deployment.kubernetes.io/revision: '1'
    creationTimestamp: '2026-12-29T16:33:26Z'
    generation: 1
    labels:
      app: web
      pod-template-hash: 577ff57649
    name: web-577ff57649
    namespace: p-kp-too-big
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: 7812dbcb-be78-4ac6-8424-e18009490682
    resourceVersion: '29471'
    uid: 22e02daa-64bd-453a-8c65-ee6ba1ebb30d
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        pod-template-hash: 577ff57649
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 577ff57649
      spec:
        containers:
        - image: registry.lab/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: '900'
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: big
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
        tolerations:
        - key: p-ops
          operator: Exists
  status:
    fullyLabeledReplicas: 1
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-29T16:38:01Z'
    generateName: web-577ff57649-
    generation: 1
    labels:
      app: web
      pod-template-hash: 577ff57649
    name: web-577ff57649-2kd5m
    namespace: p-kp-too-big
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-577ff57649
      uid: 22e02daa-64bd-453a-8c65-ee6ba1ebb30d
    resourceVersion: '29468'
    uid: 339e5f06-9624-488f-8c71-0c9787c3967a
  spec:
    containers:
    - image: registry.lab/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: '900'
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-lfzqf
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeSelector:
      pool: big
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 1
    tolerations:
    - key: p-ops
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-lfzqf
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: '2026-12-29T16:38:01Z'
      message: '0/1 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector. no new claims to deallocate, preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling.'
      observedGeneration: 1
      reason: Unschedulable
      status: 'False'
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: '2026-12-29T16:38:02Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: web-577ff57649-2kd5m
    namespace: p-kp-too-big
    resourceVersion: '29468'
    uid: 339e5f06-9624-488f-8c71-0c9787c3967a
  kind: Event
  lastTimestamp: '2026-12-29T16:38:02Z'
  message: Failed to schedule pod, incompatible requirements, key pool, pool In [big] not in pool In [sel]; incompatible requirements, key pool, pool In [big] not in pool In [limit]; all available instance types exceed limits for nodepool (NodePool=p-full); no instance type has enough resources, requirements=karpenter.kwok.sh/kwoknodeclass In [default], karpenter.sh/nodepool In [p-big], kubernetes.io/arch In [amd64], kubernetes.io/os In [linux], pool In [big], resources={"cpu":"900","pods":"1"}
  metadata:
    creationTimestamp: '2026-12-29T16:38:02Z'
    name: web-577ff57649-2kd5m.18f5c6ddf803750a
    namespace: p-kp-too-big
    resourceVersion: '29486'
    uid: ab357f80-8256-45ca-8e96-6da01800a394
  reason: FailedScheduling
  reportingComponent: karpenter
  reportingInstance: ''
  source:
    component: karpenter
  type: Warning
kind: List
