apiVersion: v1
items:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      rollout.argoproj.io/revision: '3'
      rollout.argoproj.io/workload-generation: '3'
    creationTimestamp: '2026-12-29T16:40:27Z'
    generation: 1
    labels:
      argo-rollouts.argoproj.io/controller-instance-id: p
    name: web
    namespace: p-r3-ref
    resourceVersion: '31722'
    uid: 74b7c192-2600-4b3f-80c7-876c32e12852
  spec:
    replicas: 1
    strategy:
      canary:
        steps:
        - setWeight: 50
        - pause:
            duration: 5s
    workloadRef:
      apiVersion: apps/v1
      kind: Deployment
      name: web
  status:
    HPAReplicas: 2
    availableReplicas: 1
    blueGreen: {}
    canary: {}
    conditions:
    - lastTransitionTime: '2026-12-29T16:40:37Z'
      lastUpdateTime: '2026-12-29T16:40:37Z'
      message: Rollout has minimum availability
      reason: AvailableReason
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-12-29T16:40:55Z'
      lastUpdateTime: '2026-12-29T16:40:55Z'
      message: Rollout is paused
      reason: RolloutPaused
      status: 'False'
      type: Paused
    - lastTransitionTime: '2026-12-29T16:41:09Z'
      lastUpdateTime: '2026-12-29T16:41:09Z'
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: 'False'
      type: Healthy
    - lastTransitionTime: '2026-12-29T16:41:09Z'
      lastUpdateTime: '2026-12-29T16:41:09Z'
      message: RolloutCompleted
      reason: RolloutCompleted
      status: 'False'
      type: Completed
    - lastTransitionTime: '2026-12-29T16:40:55Z'
      lastUpdateTime: '2026-12-29T16:41:09Z'
      message: ReplicaSet "web-5d8864c998" is progressing.
      reason: ReplicaSetUpdated
      status: 'True'
      type: Progressing
    currentPodHash: 5d8864c998
    currentStepHash: 7b894bdfd4
    currentStepIndex: 0
    message: old replicas are pending termination
    observedGeneration: '1'
    phase: Progressing
    readyReplicas: 1
    replicas: 2
    selector: app=web
    stableRS: 79d5cc8469
    updatedReplicas: 1
    workloadObservedGeneration: '3'
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      deployment.kubernetes.io/revision: '3'
    creationTimestamp: '2026-12-29T16:40:27Z'
    generation: 3
    name: web
    namespace: p-r3-ref
    resourceVersion: '31699'
    uid: 2bb402fd-59a0-4ae9-ba5f-fbc4484b02d7
  spec:
    progressDeadlineSeconds: 600
    replicas: 0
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
        - image: registry.lab/app:9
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
    conditions:
    - lastTransitionTime: '2026-12-29T16:40:27Z'
      lastUpdateTime: '2026-12-29T16:40:27Z'
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-12-29T16:40:27Z'
      lastUpdateTime: '2026-12-29T16:41:09Z'
      message: ReplicaSet "web-7bbdb8896c" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: 'True'
      type: Progressing
    observedGeneration: 3
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      rollout.argoproj.io/desired-replicas: '1'
      rollout.argoproj.io/revision: '3'
      rollout.argoproj.io/workload-generation: '3'
    creationTimestamp: '2026-12-29T16:41:09Z'
    generation: 2
    labels:
      app: web
      rollouts-pod-template-hash: 5d8864c998
    name: web-5d8864c998
    namespace: p-r3-ref
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      controller: true
      kind: Rollout
      name: web
      uid: 74b7c192-2600-4b3f-80c7-876c32e12852
    resourceVersion: '31719'
    uid: 4db50a55-95c4-4635-8df5-d18e181bba41
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: 5d8864c998
    template:
      metadata:
        labels:
          app: web
          rollouts-pod-template-hash: 5d8864c998
      spec:
        containers:
        - image: registry.lab/app:9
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
    fullyLabeledReplicas: 1
    observedGeneration: 2
    replicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      rollout.argoproj.io/desired-replicas: '1'
      rollout.argoproj.io/revision: '2'
      rollout.argoproj.io/workload-generation: '2'
    creationTimestamp: '2026-12-29T16:40:41Z'
    generation: 2
    labels:
      app: web
      rollouts-pod-template-hash: 79d5cc8469
    name: web-79d5cc8469
    namespace: p-r3-ref
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      controller: true
      kind: Rollout
      name: web
      uid: 74b7c192-2600-4b3f-80c7-876c32e12852
    resourceVersion: '31466'
    uid: 8ca13696-ab9b-470d-a2bd-db32f4a6a86d
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: 79d5cc8469
    template:
      metadata:
        labels:
          app: web
          rollouts-pod-template-hash: 79d5cc8469
      spec:
        containers:
        - image: registry.lab/app:2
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
    availableReplicas: 1
    fullyLabeledReplicas: 1
    observedGeneration: 2
    readyReplicas: 1
    replicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: '0'
      deployment.kubernetes.io/max-replicas: '0'
      deployment.kubernetes.io/revision: '3'
    creationTimestamp: '2026-12-29T16:41:09Z'
    generation: 1
    labels:
      app: web
      pod-template-hash: 7bbdb8896c
    name: web-7bbdb8896c
    namespace: p-r3-ref
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: web
      uid: 2bb402fd-59a0-4ae9-ba5f-fbc4484b02d7
    resourceVersion: '31695'
    uid: 1e523b18-fb7c-4f5a-851d-557d6072a488
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        pod-template-hash: 7bbdb8896c
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 7bbdb8896c
      spec:
        containers:
        - image: registry.lab/app:9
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
    observedGeneration: 1
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: '0'
      deployment.kubernetes.io/max-replicas: '0'
      deployment.kubernetes.io/revision: '1'
    creationTimestamp: '2026-12-29T16:40:27Z'
    generation: 1
    labels:
      app: web
      pod-template-hash: 85747d6755
    name: web-85747d6755
    namespace: p-r3-ref
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: web
      uid: 2bb402fd-59a0-4ae9-ba5f-fbc4484b02d7
    resourceVersion: '30680'
    uid: f74e5b34-7a51-47da-a07a-6be96713ae70
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        pod-template-hash: 85747d6755
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 85747d6755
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
    observedGeneration: 1
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/desired-replicas: '0'
      deployment.kubernetes.io/max-replicas: '0'
      deployment.kubernetes.io/revision: '2'
    creationTimestamp: '2026-12-29T16:40:41Z'
    generation: 1
    labels:
      app: web
      pod-template-hash: 868878b754
    name: web-868878b754
    namespace: p-r3-ref
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: web
      uid: 2bb402fd-59a0-4ae9-ba5f-fbc4484b02d7
    resourceVersion: '31257'
    uid: 9c2c5ae1-a409-4500-bd49-7a2b3d6c7504
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        pod-template-hash: 868878b754
    template:
      metadata:
        labels:
          app: web
          pod-template-hash: 868878b754
      spec:
        containers:
        - image: registry.lab/app:2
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
    observedGeneration: 1
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      rollout.argoproj.io/desired-replicas: '1'
      rollout.argoproj.io/revision: '1'
      rollout.argoproj.io/workload-generation: '1'
    creationTimestamp: '2026-12-29T16:40:28Z'
    generation: 3
    labels:
      app: web
      rollouts-pod-template-hash: cd65d7f8
    name: web-cd65d7f8
    namespace: p-r3-ref
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      controller: true
      kind: Rollout
      name: web
      uid: 74b7c192-2600-4b3f-80c7-876c32e12852
    resourceVersion: '31555'
    uid: 71cb3d1b-7c2e-4ce4-904a-b08e5cd355b3
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: web
        rollouts-pod-template-hash: cd65d7f8
    template:
      metadata:
        labels:
          app: web
          rollouts-pod-template-hash: cd65d7f8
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
    observedGeneration: 3
    replicas: 0
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-29T16:41:09Z'
    generateName: web-5d8864c998-
    generation: 1
    labels:
      app: web
      rollouts-pod-template-hash: 5d8864c998
    name: web-5d8864c998-bqhrw
    namespace: p-r3-ref
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-5d8864c998
      uid: 4db50a55-95c4-4635-8df5-d18e181bba41
    resourceVersion: '31889'
    uid: 776192ce-afdc-467d-bd46-8c8ebe20d3ac
  spec:
    containers:
    - image: registry.lab/app:9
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
    nodeName: node-1
    restartPolicy: Always
    terminationGracePeriodSeconds: 1
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:41:10Z'
      observedGeneration: 1
      status: 'True'
      type: PodReadyToStartContainers
    - lastTransitionTime: '2026-12-29T16:41:09Z'
      observedGeneration: 1
      status: 'True'
      type: Initialized
    - lastTransitionTime: '2026-12-29T16:41:09Z'
      message: 'containers with unready status: [main]'
      observedGeneration: 1
      reason: ContainersNotReady
      status: 'False'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:41:09Z'
      message: 'containers with unready status: [main]'
      observedGeneration: 1
      reason: ContainersNotReady
      status: 'False'
      type: ContainersReady
    - lastTransitionTime: '2026-12-29T16:41:09Z'
      observedGeneration: 1
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.lab/app:9
      imageID: ''
      lastState: {}
      name: main
      ready: false
      restartCount: 0
      started: false
      state:
        waiting:
          message: 'rpc error: code = NotFound desc = failed to pull and unpack image "registry.lab/app:9": failed to resolve reference "registry.lab/app:9": registry.lab/app:9: not found'
          reason: ErrImagePull
    observedGeneration: 1
    phase: Pending
    podIP: 10.244.1.232
    startTime: '2026-12-29T16:41:09Z'
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: '2026-12-29T16:40:42Z'
    generateName: web-79d5cc8469-
    generation: 1
    labels:
      app: web
      rollouts-pod-template-hash: 79d5cc8469
    name: web-79d5cc8469-lkr85
    namespace: p-r3-ref
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: web-79d5cc8469
      uid: 8ca13696-ab9b-470d-a2bd-db32f4a6a86d
    resourceVersion: '31465'
    uid: 963bbcbd-9a94-4609-8c23-43ccc945748a
  spec:
    containers:
    - image: registry.lab/app:2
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
    nodeName: node-1
    restartPolicy: Always
    terminationGracePeriodSeconds: 1
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:40:43Z'
      observedGeneration: 1
      status: 'True'
      type: PodReadyToStartContainers
    - lastTransitionTime: '2026-12-29T16:40:42Z'
      observedGeneration: 1
      status: 'True'
      type: Initialized
    - lastTransitionTime: '2026-12-29T16:40:50Z'
      observedGeneration: 1
      status: 'True'
      type: Ready
    - lastTransitionTime: '2026-12-29T16:40:50Z'
      observedGeneration: 1
      status: 'True'
      type: ContainersReady
    - lastTransitionTime: '2026-12-29T16:40:42Z'
      observedGeneration: 1
      status: 'True'
      type: PodScheduled
    containerStatuses:
    - image: registry.lab/app:2
      imageID: registry.lab/app@sha256:fb9db3678ec78dd6ae4f240e0ed82aabd807dd28081bfab41a556636a4b26b60
      lastState: {}
      name: main
      ready: true
      restartCount: 0
      started: true
      state:
        running:
          startedAt: '2026-12-29T16:40:43Z'
    observedGeneration: 1
    phase: Running
    podIP: 10.244.1.224
    startTime: '2026-12-29T16:40:42Z'
- apiVersion: v1
  count: 3
  firstTimestamp: '2026-12-29T16:41:09Z'
  involvedObject:
    apiVersion: v1
    fieldPath: spec.containers{main}
    kind: Pod
    name: web-5d8864c998-bqhrw
    namespace: p-r3-ref
    resourceVersion: '31714'
    uid: 776192ce-afdc-467d-bd46-8c8ebe20d3ac
  kind: Event
  lastTimestamp: '2026-12-29T16:41:54Z'
  message: 'Failed to pull image "registry.lab/app:9": rpc error: code = NotFound desc = failed to pull and unpack image "registry.lab/app:9": failed to resolve reference "registry.lab/app:9": registry.lab/app:9:
    not found'
  metadata:
    creationTimestamp: '2026-12-29T16:41:09Z'
    name: web-5d8864c998-bqhrw.18f5c70978a10402
    namespace: p-r3-ref
    resourceVersion: '31870'
    uid: ba6d665d-c023-4f34-9ab1-4f93c402e35c
  reason: Failed
  source:
    component: kubelet
    host: node-1
  type: Warning
- apiVersion: v1
  count: 3
  firstTimestamp: '2026-12-29T16:41:09Z'
  involvedObject:
    apiVersion: v1
    fieldPath: spec.containers{main}
    kind: Pod
    name: web-5d8864c998-bqhrw
    namespace: p-r3-ref
    resourceVersion: '31714'
    uid: 776192ce-afdc-467d-bd46-8c8ebe20d3ac
  kind: Event
  lastTimestamp: '2026-12-29T16:41:54Z'
  message: 'Error: ErrImagePull'
  metadata:
    creationTimestamp: '2026-12-29T16:41:09Z'
    name: web-5d8864c998-bqhrw.18f5c70978a16339
    namespace: p-r3-ref
    resourceVersion: '31872'
    uid: 95167ec1-262d-43f8-b5fe-432b2c5ef44d
  reason: Failed
  source:
    component: kubelet
    host: node-1
  type: Warning
- apiVersion: v1
  count: 3
  firstTimestamp: '2026-12-29T16:41:10Z'
  involvedObject:
    apiVersion: v1
    fieldPath: spec.containers{main}
    kind: Pod
    name: web-5d8864c998-bqhrw
    namespace: p-r3-ref
    resourceVersion: '31714'
    uid: 776192ce-afdc-467d-bd46-8c8ebe20d3ac
  kind: Event
  lastTimestamp: '2026-12-29T16:42:04Z'
  message: 'Error: ImagePullBackOff'
  metadata:
    creationTimestamp: '2026-12-29T16:41:10Z'
    name: web-5d8864c998-bqhrw.18f5c709a06262b1
    namespace: p-r3-ref
    resourceVersion: '31888'
    uid: a77e7f32-c526-474a-97a7-c2c00b239178
  reason: Failed
  source:
    component: kubelet
    host: node-1
  type: Warning
kind: List
