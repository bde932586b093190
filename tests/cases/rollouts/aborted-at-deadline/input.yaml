apiVersion: v1
items:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      rollout.argoproj.io/revision: '2'
    creationTimestamp: '2026-12-29T16:26:19Z'
    generation: 4
    labels:
      argo-rollouts.argoproj.io/controller-instance-id: p
    name: web
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23378'
    uid: 11f47874-8e79-4451-a40a-d61934f1d1dc
  spec:
    progressDeadlineAbort: true
    progressDeadlineSeconds: 45
    replicas: 2
    selector:
      matchLabels:
        app: web
    strategy:
      canary:
        steps:
        - setWeight: 50
        - pause:
            duration: 5s
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - command:
          - sh
          - -c
          - 'echo FATAL: DATABASE_URL is not set; exit 1'
          image: registry.lab/app:2
          name: main
          readinessProbe:
            exec:
              command:
              - 'true'
            initialDelaySeconds: 5
            periodSeconds: 3
            timeoutSeconds: 10
        terminationGracePeriodSeconds: 1
  status:
    HPAReplicas: 2
    abort: true
    abortedAt: '2026-12-29T16:27:16Z'
    availableReplicas: 2
    blueGreen: {}
    canary: {}
    conditions:
    - lastTransitionTime: '2026-12-29T16:26:26Z'
      lastUpdateTime: '2026-12-29T16:26:26Z'
      message: Rollout has minimum availability
      reason: AvailableReason
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-12-29T16:26:30Z'
      lastUpdateTime: '2026-12-29T16:26:30Z'
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: 'False'
      type: Healthy
    - lastTransitionTime: '2026-12-29T16:26:30Z'
      lastUpdateTime: '2026-12-29T16:26:30Z'
      message: RolloutCompleted
      reason: RolloutCompleted
      status: 'False'
      type: Completed
    - lastTransitionTime: '2026-12-29T16:27:16Z'
      lastUpdateTime: '2026-12-29T16:27:16Z'
      message: Rollout aborted update to revision 2
      reason: RolloutAborted
      status: 'False'
      type: Progressing
    currentPodHash: 665c669d94
    currentStepHash: 7b894bdfd4
    currentStepIndex: 0
    message: 'RolloutAborted: Rollout aborted update to revision 2'
    observedGeneration: '4'
    phase: Degraded
    readyReplicas: 2
    replicas: 2
    selector: app=web
    stableRS: 55774fdfb4
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      rollout.argoproj.io/desired-replicas: '2'
      rollout.argoproj.io/revision: '1'
    creationTimestamp: '2026-12-29T16:26:19Z'
    generation: 2
    labels:
      app: web
      rollouts-pod-template-hash: 55774fdfb4
    name: web-55774fdfb4
    namespace: p-r2-deadline-abort-crash
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      controller: true
      kind: Rollout
      name: web
      uid: 11f47874-8e79-4451-a40a-d61934f1d1dc
    resourceVersion: '22818'
    uid: 367688dd-3198-4780-8db1-b77811ebb68a
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: 55774fdfb4
    template:
      metadata:
        labels:
          app: web
          rollouts-pod-template-hash: 55774fdfb4
      spec:
        containers:
        - image: registry.lab/app:1
          imagePullPolicy: IfNotPresent
          name: main
          readinessProbe:
            exec:
              command:
              - 'true'
            failureThreshold: 3
            initialDelaySeconds: 5
            periodSeconds: 3
            successThreshold: 1
            timeoutSeconds: 10
        restartPolicy: Always
        terminationGracePeriodSeconds: 1
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      rollout.argoproj.io/desired-replicas: '2'
      rollout.argoproj.io/revision: '2'
    creationTimestamp: '2026-12-29T16:26:30Z'
    generation: 3
    labels:
      app: web
      rollouts-pod-template-hash: 665c669d94
    name: web-665c669d94
    namespace: p-r2-deadline-abort-crash
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      controller: true
      kind: Rollout
      name: web
      uid: 11f47874-8e79-4451-a40a-d61934f1d1dc
    resourceVersion: '23372'
    uid: 387287ed-e98e-4966-9e65-4606eb3c26eb
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: 665c669d94
    template:
      metadata:
        labels:
          app: web
          rollouts-pod-template-hash: 665c669d94
      spec:
        containers:
        - command:
          - sh
          - -c
          - 'echo FATAL: DATABASE_URL is not set; exit 1'
          image: registry.lab/app:2
          imagePullPolicy: IfNotPresent
          name: main
          readinessProbe:
            exec:
              command:
              - 'true'
            failureThreshold: 3
            initialDelaySeconds: 5
            periodSeconds: 3
            successThreshold: 1
            timeoutSeconds: 10
        restartPolicy: Always
        terminationGracePeriodSeconds: 1
  status:
    observedGeneration: 3
    replicas: 0
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:26:19Z'
  involvedObject:
    apiVersion: apps/v1
    kind: ReplicaSet
    name: web-55774fdfb4
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '22560'
    uid: 367688dd-3198-4780-8db1-b77811ebb68a
  kind: Event
  lastTimestamp: '2026-12-29T16:26:19Z'
  message: 'Created pod: web-55774fdfb4-2ltjh'
  metadata:
    creationTimestamp: '2026-12-29T16:26:19Z'
    name: web-55774fdfb4.18f5c63a40230586
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '22568'
    uid: 2c3edd97-a057-4996-9820-1b9b999b2597
  reason: SuccessfulCreate
  source:
    component: replicaset-controller
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:26:19Z'
  involvedObject:
    apiVersion: apps/v1
    kind: ReplicaSet
    name: web-55774fdfb4
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '22560'
    uid: 367688dd-3198-4780-8db1-b77811ebb68a
  kind: Event
  lastTimestamp: '2026-12-29T16:26:19Z'
  message: 'Created pod: web-55774fdfb4-k9jl5'
  metadata:
    creationTimestamp: '2026-12-29T16:26:19Z'
    name: web-55774fdfb4.18f5c63a424761de
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '22572'
    uid: a6ca4b2f-48d1-450c-8fec-907db01323c9
  reason: SuccessfulCreate
  source:
    component: replicaset-controller
  type: Normal
- apiVersion: v1
  count: 6
  firstTimestamp: '2026-12-29T16:26:32Z'
  involvedObject:
    apiVersion: v1
    fieldPath: spec.containers{main}
    kind: Pod
    name: web-665c669d94-l56v7
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23038'
    uid: 21e7bae2-b6f3-4148-9b0d-00bb2b20fa77
  kind: Event
  lastTimestamp: '2026-12-29T16:27:14Z'
  message: Back-off restarting failed container main in pod web-665c669d94-l56v7_p-r2-deadline-abort-crash(21e7bae2-b6f3-4148-9b0d-00bb2b20fa77)
  metadata:
    creationTimestamp: '2026-12-29T16:26:32Z'
    name: web-665c669d94-l56v7.18f5c63d57106f40
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23362'
    uid: 8e3716cd-fa56-4629-93b7-ecf177acf70b
  reason: BackOff
  source:
    component: kubelet
    host: node-1
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:26:30Z'
  involvedObject:
    apiVersion: apps/v1
    kind: ReplicaSet
    name: web-665c669d94
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23034'
    uid: 387287ed-e98e-4966-9e65-4606eb3c26eb
  kind: Event
  lastTimestamp: '2026-12-29T16:26:30Z'
  message: 'Created pod: web-665c669d94-l56v7'
  metadata:
    creationTimestamp: '2026-12-29T16:26:30Z'
    name: web-665c669d94.18f5c63cd560bf4f
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23039'
    uid: b330e60f-1455-4cd4-a640-1432e6e59656
  reason: SuccessfulCreate
  source:
    component: replicaset-controller
  type: Normal
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:27:16Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    name: web
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23044'
    uid: 11f47874-8e79-4451-a40a-d61934f1d1dc
  kind: Event
  lastTimestamp: '2026-12-29T16:27:16Z'
  message: ReplicaSet "web-665c669d94" has timed out progressing.
  metadata:
    creationTimestamp: '2026-12-29T16:27:16Z'
    name: web.18f5c6475d850463
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23364'
    uid: a5473632-4f19-4bcc-b246-d2eb927ed056
  reason: RolloutAborted
  source:
    component: rollouts-controller
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:27:16Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    name: web
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23365'
    uid: 11f47874-8e79-4451-a40a-d61934f1d1dc
  kind: Event
  lastTimestamp: '2026-12-29T16:27:16Z'
  message: Rollout aborted update to revision 2
  metadata:
    creationTimestamp: '2026-12-29T16:27:16Z'
    name: web.18f5c647630449ac
    namespace: p-r2-deadline-abort-crash
    resourceVersion: '23374'
    uid: fcf683bc-5350-4abd-9e8a-cce457644522
  reason: RolloutAborted
  source:
    component: rollouts-controller
  type: Warning
kind: List
