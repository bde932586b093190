apiVersion: v1
items:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      rollout.argoproj.io/revision: '2'
    creationTimestamp: '2026-12-29T16:26:20Z'
    generation: 4
    labels:
      argo-rollouts.argoproj.io/controller-instance-id: p
    name: web
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23430'
    uid: d355272d-6867-4b0c-ad68-2e3009926eb7
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: web
    strategy:
      canary:
        steps:
        - setWeight: 50
        - analysis:
            templates:
            - templateName: check
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: registry.lab/app:2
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
    abortedAt: '2026-12-29T16:27:23Z'
    availableReplicas: 2
    blueGreen: {}
    canary:
      currentStepAnalysisRunStatus:
        message: 'Metric "error-rate" assessed Error due to consecutiveErrors (5) > consecutiveErrorLimit (4): "Error Message: Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect:
          connection refused"'
        name: web-76c45568f9-2-1
        status: Error
    conditions:
    - lastTransitionTime: '2026-12-29T16:26:30Z'
      lastUpdateTime: '2026-12-29T16:26:30Z'
      message: Rollout has minimum availability
      reason: AvailableReason
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-12-29T16:26:34Z'
      lastUpdateTime: '2026-12-29T16:26:34Z'
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: 'False'
      type: Healthy
    - lastTransitionTime: '2026-12-29T16:26:34Z'
      lastUpdateTime: '2026-12-29T16:26:34Z'
      message: RolloutCompleted
      reason: RolloutCompleted
      status: 'False'
      type: Completed
    - lastTransitionTime: '2026-12-29T16:27:23Z'
      lastUpdateTime: '2026-12-29T16:27:23Z'
      message: 'Rollout aborted update to revision 2: Step-based analysis phase error/failed: Metric "error-rate" assessed Error due to consecutiveErrors (5) > consecutiveErrorLimit (4): "Error Message:
        Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused"'
      reason: RolloutAborted
      status: 'False'
      type: Progressing
    currentPodHash: 76c45568f9
    currentStepHash: 77d4dd554d
    currentStepIndex: 0
    message: 'RolloutAborted: Rollout aborted update to revision 2: Step-based analysis phase error/failed: Metric "error-rate" assessed Error due to consecutiveErrors (5) > consecutiveErrorLimit (4): "Error
      Message: Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused"'
    observedGeneration: '4'
    phase: Degraded
    readyReplicas: 2
    replicas: 2
    selector: app=web
    stableRS: 55774fdfb4
- apiVersion: argoproj.io/v1alpha1
  kind: AnalysisRun
  metadata:
    annotations:
      rollout.argoproj.io/revision: '2'
    creationTimestamp: '2026-12-29T16:26:43Z'
    generation: 6
    labels:
      app: web
      argo-rollouts.argoproj.io/controller-instance-id: p
      rollout-type: Step
      rollouts-pod-template-hash: 76c45568f9
      step-index: '1'
    name: web-76c45568f9-2-1
    namespace: p-r2-analysis-prometheus-down
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      controller: true
      kind: Rollout
      name: web
      uid: d355272d-6867-4b0c-ad68-2e3009926eb7
    resourceVersion: '23389'
    uid: 594ab927-1550-4cdf-9f8e-955747fc4b71
  spec:
    metrics:
    - count: 3
      interval: 5s
      name: error-rate
      provider:
        prometheus:
          address: http://127.0.0.1:28099
          authentication:
            oauth2: {}
            sigv4: {}
          query: sum(rate(errors[1m]))
      successCondition: result[0] < 0.05
  status:
    completedAt: '2026-12-29T16:27:23Z'
    dryRunSummary: {}
    message: 'Metric "error-rate" assessed Error due to consecutiveErrors (5) > consecutiveErrorLimit (4): "Error Message: Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect:
      connection refused"'
    metricResults:
    - consecutiveError: 5
      error: 5
      measurements:
      - finishedAt: '2026-12-29T16:26:43Z'
        message: 'Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused'
        phase: Error
        startedAt: '2026-12-29T16:26:43Z'
      - finishedAt: '2026-12-29T16:26:53Z'
        message: 'Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused'
        phase: Error
        startedAt: '2026-12-29T16:26:53Z'
      - finishedAt: '2026-12-29T16:27:03Z'
        message: 'Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused'
        phase: Error
        startedAt: '2026-12-29T16:27:03Z'
      - finishedAt: '2026-12-29T16:27:13Z'
        message: 'Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused'
        phase: Error
        startedAt: '2026-12-29T16:27:13Z'
      - finishedAt: '2026-12-29T16:27:23Z'
        message: 'Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused'
        phase: Error
        startedAt: '2026-12-29T16:27:23Z'
      message: 'Post "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused'
      metadata:
        ResolvedPrometheusQuery: sum(rate(errors[1m]))
      name: error-rate
      phase: Error
    phase: Error
    runSummary:
      count: 1
      error: 1
    startedAt: '2026-12-29T16:26:43Z'
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:27:23Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: AnalysisRun
    name: web-76c45568f9-2-1
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23358'
    uid: 594ab927-1550-4cdf-9f8e-955747fc4b71
  kind: Event
  lastTimestamp: '2026-12-29T16:27:23Z'
  message: 'Metric ''error-rate'' Completed. Result: Error'
  metadata:
    creationTimestamp: '2026-12-29T16:27:23Z'
    name: web-76c45568f9-2-1.18f5c648fdbb4230
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23390'
    uid: 63773ae2-15ca-4399-827f-393213999fcf
  reason: MetricError
  source:
    component: rollouts-controller
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:27:23Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: AnalysisRun
    name: web-76c45568f9-2-1
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23358'
    uid: 594ab927-1550-4cdf-9f8e-955747fc4b71
  kind: Event
  lastTimestamp: '2026-12-29T16:27:23Z'
  message: 'Analysis Completed. Result: Error'
  metadata:
    creationTimestamp: '2026-12-29T16:27:23Z'
    name: web-76c45568f9-2-1.18f5c648fdbd4967
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23391'
    uid: 9d28007e-1c0c-4b5f-b326-8bf8f8c6e9ff
  reason: AnalysisRunError
  source:
    component: rollouts-controller
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:27:23Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    name: web
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23229'
    uid: d355272d-6867-4b0c-ad68-2e3009926eb7
  kind: Event
  lastTimestamp: '2026-12-29T16:27:23Z'
  message: 'Step Analysis Run ''web-76c45568f9-2-1'' Status New: ''Error'' Previous: ''Running'''
  metadata:
    creationTimestamp: '2026-12-29T16:27:23Z'
    name: web.18f5c648ff785c35
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23392'
    uid: 7ef7f55a-c984-4d47-aca7-7f47fe7a5b96
  reason: AnalysisRunError
  source:
    component: rollouts-controller
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:27:23Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    name: web
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23229'
    uid: d355272d-6867-4b0c-ad68-2e3009926eb7
  kind: Event
  lastTimestamp: '2026-12-29T16:27:23Z'
  message: 'Rollout aborted update to revision 2: Step-based analysis phase error/failed: Metric "error-rate" assessed Error due to consecutiveErrors (5) > consecutiveErrorLimit (4): "Error Message: Post
    "http://127.0.0.1:28099/api/v1/query": dial tcp 127.0.0.1:28099: connect: connection refused"'
  metadata:
    creationTimestamp: '2026-12-29T16:27:23Z'
    name: web.18f5c648ff8af60d
    namespace: p-r2-analysis-prometheus-down
    resourceVersion: '23393'
    uid: d21e46da-b670-44b4-94fa-08a39b4ef106
  reason: RolloutAborted
  source:
    component: rollouts-controller
  type: Warning
kind: List
