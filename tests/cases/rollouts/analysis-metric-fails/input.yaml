apiVersion: v1
items:
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    annotations:
      rollout.argoproj.io/revision: '2'
    creationTimestamp: '2026-12-29T16:22:49Z'
    generation: 4
    labels:
      argo-rollouts.argoproj.io/controller-instance-id: p
    name: web
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21444'
    uid: c7251fa4-eff4-4e1b-9e54-b8b45b680cbb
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
    abortedAt: '2026-12-29T16:23:28Z'
    availableReplicas: 2
    blueGreen: {}
    canary:
      currentStepAnalysisRunStatus:
        message: Metric "success-rate" assessed Failed due to failed (2) > failureLimit (1)
        name: web-76c45568f9-2-1
        status: Failed
    conditions:
    - lastTransitionTime: '2026-12-29T16:22:58Z'
      lastUpdateTime: '2026-12-29T16:22:58Z'
      message: Rollout has minimum availability
      reason: AvailableReason
      status: 'True'
      type: Available
    - lastTransitionTime: '2026-12-29T16:23:11Z'
      lastUpdateTime: '2026-12-29T16:23:11Z'
      message: Rollout is not healthy
      reason: RolloutHealthy
      status: 'False'
      type: Healthy
    - lastTransitionTime: '2026-12-29T16:23:11Z'
      lastUpdateTime: '2026-12-29T16:23:11Z'
      message: RolloutCompleted
      reason: RolloutCompleted
      status: 'False'
      type: Completed
    - lastTransitionTime: '2026-12-29T16:23:28Z'
      lastUpdateTime: '2026-12-29T16:23:28Z'
      message: 'Rollout aborted update to revision 2: Step-based analysis phase error/failed: Metric "success-rate" assessed Failed due to failed (2) > failureLimit (1)'
      reason: RolloutAborted
      status: 'False'
      type: Progressing
    currentPodHash: 76c45568f9
    currentStepHash: 77d4dd554d
    currentStepIndex: 0
    message: 'RolloutAborted: Rollout aborted update to revision 2: Step-based analysis phase error/failed: Metric "success-rate" assessed Failed due to failed (2) > failureLimit (1)'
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
    creationTimestamp: '2026-12-29T16:23:24Z'
    generation: 3
    labels:
      app: web
      argo-rollouts.argoproj.io/controller-instance-id: p
      rollout-type: Step
      rollouts-pod-template-hash: 76c45568f9
      step-index: '1'
    name: web-76c45568f9-2-1
    namespace: p-r2-analysis-metric-fails
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      controller: true
      kind: Rollout
      name: web
      uid: c7251fa4-eff4-4e1b-9e54-b8b45b680cbb
    resourceVersion: '21362'
    uid: f13238a1-a271-4156-b659-bb2f43d316e3
  spec:
    metrics:
    - count: 5
      failureLimit: 1
      interval: 4s
      name: success-rate
      provider:
        web:
          authentication:
            oauth2: {}
            sigv4: {}
          jsonPath: '{$.rate}'
          url: http://127.0.0.1:28080/bad.json
      successCondition: result >= 0.95
  status:
    completedAt: '2026-12-29T16:23:28Z'
    dryRunSummary: {}
    message: Metric "success-rate" assessed Failed due to failed (2) > failureLimit (1)
    metricResults:
    - count: 2
      failed: 2
      measurements:
      - finishedAt: '2026-12-29T16:23:24Z'
        phase: Failed
        startedAt: '2026-12-29T16:23:24Z'
        value: '0.71'
      - finishedAt: '2026-12-29T16:23:28Z'
        phase: Failed
        startedAt: '2026-12-29T16:23:28Z'
        value: '0.71'
      name: success-rate
      phase: Failed
    phase: Failed
    runSummary:
      count: 1
      failed: 1
    startedAt: '2026-12-29T16:23:24Z'
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:23:28Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: AnalysisRun
    name: web-76c45568f9-2-1
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21328'
    uid: f13238a1-a271-4156-b659-bb2f43d316e3
  kind: Event
  lastTimestamp: '2026-12-29T16:23:28Z'
  message: 'Metric ''success-rate'' Completed. Result: Failed'
  metadata:
    creationTimestamp: '2026-12-29T16:23:28Z'
    name: web-76c45568f9-2-1.18f5c61246bfef89
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21361'
    uid: 07b21b97-09bd-4891-acbd-ba3d405a4ada
  reason: MetricFailed
  source:
    component: rollouts-controller
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:23:28Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: AnalysisRun
    name: web-76c45568f9-2-1
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21328'
    uid: f13238a1-a271-4156-b659-bb2f43d316e3
  kind: Event
  lastTimestamp: '2026-12-29T16:23:28Z'
  message: 'Analysis Completed. Result: Failed'
  metadata:
    creationTimestamp: '2026-12-29T16:23:28Z'
    name: web-76c45568f9-2-1.18f5c61246c32a6f
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21363'
    uid: fb652a3d-7110-49f0-8cf3-f2833a6866b7
  reason: AnalysisRunFailed
  source:
    component: rollouts-controller
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:23:28Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    name: web
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21334'
    uid: c7251fa4-eff4-4e1b-9e54-b8b45b680cbb
  kind: Event
  lastTimestamp: '2026-12-29T16:23:28Z'
  message: 'Step Analysis Run ''web-76c45568f9-2-1'' Status New: ''Failed'' Previous: ''Running'''
  metadata:
    creationTimestamp: '2026-12-29T16:23:28Z'
    name: web.18f5c6126d46b6e8
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21366'
    uid: e24b6c9f-159a-4222-982e-64e933b6a856
  reason: AnalysisRunFailed
  source:
    component: rollouts-controller
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:23:28Z'
  involvedObject:
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    name: web
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21334'
    uid: c7251fa4-eff4-4e1b-9e54-b8b45b680cbb
  kind: Event
  lastTimestamp: '2026-12-29T16:23:28Z'
  message: 'Rollout aborted update to revision 2: Step-based analysis phase error/failed: Metric "success-rate" assessed Failed due to failed (2) > failureLimit (1)'
  metadata:
    creationTimestamp: '2026-12-29T16:23:28Z'
    name: web.18f5c6126d50b11a
    namespace: p-r2-analysis-metric-fails
    resourceVersion: '21369'
    uid: 49e03459-382b-46a0-a280-7b6162d3d37a
  reason: RolloutAborted
  source:
    component: rollouts-controller
  type: Warning
kind: List
