apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      cluster-autoscaler.kwok.nodegroup/max-count: '3'
      cluster-autoscaler.kwok.nodegroup/name: general
      kwok.x-k8s.io/node: fake
      metrics.k8s.io/resource-metrics-path: /metrics/nodes/general-594mr/metrics/resource
      node.alpha.kubernetes.io/ttl: '0'
    creationTimestamp: '2026-12-29T16:40:15Z'
    labels:
      beta.kubernetes.io/arch: amd64
      beta.kubernetes.io/os: linux
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      pool: general
    name: general-594mr
    resourceVersion: '30384'
    uid: 6023ab23-50c9-44d0-9356-8978e6f26f69
  spec:
    providerID: kwok:general-594mr
  status:
    allocatable:
      cpu: '4'
      memory: 8Gi
      pods: '30'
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
    resourceVersion: '31436'
    uid: 2eccd0cf-0e8c-4c07-b2f7-8bfa6378b568
  spec:
    providerID: fake:///p-system-1
  status:
    allocatable:
      cpu: '2'
      memory: 4Gi
      pods: '30'
    conditions:
    - lastHeartbeatTime: '2026-12-29T16:40:47Z'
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
    creationTimestamp: '2026-12-29T16:40:10Z'
    generation: 1
    name: web
    namespace: p-ca-selector
    resourceVersion: '30296'
    uid: b886d2fe-6d5b-4f43-821a-d36f6fa964fc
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
              cpu: '1'
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: gpu
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:40:10Z'
      lastUpdateTime: '2026-12-29T16:40:10Z'
      message: Deployment does not have minimum availability.
      reason: MinimumReplicasUnavailable
      status: 'False'
      type: Available
    - lastTransitionTime: '2026-12-29T16:40:10Z'
      lastUpdateTime: '2026-12-29T16:40:10Z'
      message: ReplicaSet "web-9df94d59f" is progressing.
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
    creationTimestamp: '2026-12-29T16:40:10Z'
    generation: 1
    labels:
      app: web
      pod-template-hash: 9df94d59f
    name: web-9df94d59f
    namespace: p-ca-selector
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web
      uid: b886d2fe-6d5b-4f43-821a-d36f6fa964fc
    resourceVersion: '30295'
    uid: 34481f57-dcf7-4276-ba3e-d766a2e866a0
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        pod-template-hash: 9df94d59f
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 9df94d59f
      spec:
        containers:
        - image: registry.lab/app:1
          imagePullPolicy: IfNotPresent
          name: main
          resources:
            requests:
              cpu: '1'
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        nodeSelector:
          pool: gpu
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 1
  status:
    fullyLabeledReplicas: 1
    observedGeneration: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-29T16:40:10Z'
    generateName: web-9df94d59f-
    generation: 1
    labels:
      app: web
      pod-template-hash: 9df94d59f
    name: web-9df94d59f-wn979
    namespace: p-ca-selector
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-9df94d59f
      uid: 34481f57-dcf7-4276-ba3e-d766a2e866a0
    resourceVersion: '30395'
    uid: e000f484-6858-439b-98cd-1dadf68a4a54
  spec:
    containers:
    - image: registry.lab/app:1
      imagePullPolicy: IfNotPresent
      name: main
      resources:
        requests:
          cpu: '1'
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-9dnmg
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeSelector:
      pool: gpu
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 1
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-9dnmg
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
      lastTransitionTime: '2026-12-29T16:40:10Z'
      message: '0/2 nodes are available: 2 node(s) didn''t match Pod''s node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.'
      observedGeneration: 1
      reason: Unschedulable
      status: 'False'
      type: PodScheduled
    phase: Pending
    qosClass: Burstable
- action: Scheduling
  apiVersion: v1
  eventTime: '2026-12-29T16:40:10.294825Z'
  firstTimestamp: null
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: web-9df94d59f-wn979
    namespace: p-ca-selector
    resourceVersion: '30289'
    uid: e000f484-6858-439b-98cd-1dadf68a4a54
  kind: Event
  lastTimestamp: null
  message: '0/1 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector. no new claims to deallocate, preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling.'
  metadata:
    creationTimestamp: '2026-12-29T16:40:10Z'
    name: web-9df94d59f-wn979.18f5c6fba3fe6448
    namespace: p-ca-selector
    resourceVersion: '30290'
    uid: 9777415f-c562-406f-9a50-73bf73fe4fc5
  reason: FailedScheduling
  reportingComponent: default-scheduler
  reportingInstance: default-scheduler-node-1
  source: {}
  type: Warning
- apiVersion: v1
  count: 1
  eventTime: null
  firstTimestamp: '2026-12-29T16:40:15Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: web-9df94d59f-wn979
    namespace: p-ca-selector
    resourceVersion: '30292'
    uid: e000f484-6858-439b-98cd-1dadf68a4a54
  kind: Event
  lastTimestamp: '2026-12-29T16:40:15Z'
  message: 'pod didn''t trigger scale-up: 2 node(s) didn''t match Pod''s node affinity/selector, 1 max node group size reached'
  metadata:
    creationTimestamp: '2026-12-29T16:40:15Z'
    name: web-9df94d59f-wn979.18f5c6fcf25ade64
    namespace: p-ca-selector
    resourceVersion: '30389'
    uid: 5c0fa037-5bd0-4c20-b923-025edf21220b
  reason: NotTriggerScaleUp
  reportingComponent: cluster-autoscaler
  reportingInstance: ''
  source:
    component: cluster-autoscaler
  type: Normal
- action: Scheduling
  apiVersion: v1
  eventTime: '2026-12-29T16:40:15.948564Z'
  firstTimestamp: null
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: web-9df94d59f-wn979
    namespace: p-ca-selector
    resourceVersion: '30292'
    uid: e000f484-6858-439b-98cd-1dadf68a4a54
  kind: Event
  lastTimestamp: null
  message: '0/2 nodes are available: 2 node(s) didn''t match Pod''s node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.'
  metadata:
    creationTimestamp: '2026-12-29T16:40:15Z'
    name: web-9df94d59f-wn979.18f5c6fcf4fb9335
    namespace: p-ca-selector
    resourceVersion: '30394'
    uid: 1fd4b27b-6d0e-4089-b8e1-c9e95f729666
  reason: FailedScheduling
  reportingComponent: default-scheduler
  reportingInstance: default-scheduler-node-1
  source: {}
  type: Warning
kind: List
