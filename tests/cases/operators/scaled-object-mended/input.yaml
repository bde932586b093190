apiVersion: v1
items:
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata:
    creationTimestamp: '2026-12-29T16:42:42Z'
    finalizers:
    - finalizer.keda.sh
    generation: 2
    labels:
      scaledobject.keda.sh/name: web
    name: web
    namespace: p-kd-idle
    resourceVersion: '32911'
    uid: 8111d821-78fb-4e98-b81a-862e8ffb0b07
  spec:
    cooldownPeriod: 5
    maxReplicaCount: 2
    minReplicaCount: 0
    pollingInterval: 5
    scaleTargetRef:
      name: web
    triggers:
    - metadata:
        targetValue: '5'
        url: http://127.0.0.1:28080/idle.json
        valueLocation: count
      type: metrics-api
  status:
    authenticationsTypes: ''
    conditions:
    - message: ScaledObject is defined correctly and is ready for scaling
      reason: ScaledObjectReady
      status: 'True'
      type: Ready
    - message: Scaling is not performed because triggers are not active
      reason: ScalerNotActive
      status: 'False'
      type: Active
    - message: No fallbacks are active on this scaled object
      reason: NoFallbackFound
      status: 'False'
      type: Fallback
    - status: 'False'
      type: Paused
    - message: scaling is disabled since the replica count of the target is zero
      reason: ScalingDisabled
      status: 'True'
      type: HPAActive
    externalMetricNames:
    - s0-metric-api-count
    hpaName: keda-hpa-web
    originalReplicaCount: 1
    scaleTargetGVKR:
      group: apps
      kind: Deployment
      resource: deployments
      version: v1
    scaleTargetKind: apps/v1.Deployment
    triggersActivity:
      s0-metric-api-count:
        isActive: false
    triggersTypes: metrics-api
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    creationTimestamp: '2026-12-29T16:42:43Z'
    labels:
      app.kubernetes.io/managed-by: keda-operator
      app.kubernetes.io/name: keda-hpa-web
      app.kubernetes.io/part-of: web
      app.kubernetes.io/version: main
      scaledobject.keda.sh/name: web
    name: keda-hpa-web
    namespace: p-kd-idle
    ownerReferences:
    - apiVersion: keda.sh/v1alpha1
      controller: true
      kind: ScaledObject
      name: web
      uid: 8111d821-78fb-4e98-b81a-862e8ffb0b07
    resourceVersion: '32910'
    uid: 5f36fe6e-35ae-4fe2-a220-72da32df4092
  spec:
    maxReplicas: 2
    metrics:
    - external:
        metric:
          name: s0-metric-api-count
          selector:
            matchLabels:
              scaledobject.keda.sh/name: web
        target:
          averageValue: '5'
          type: AverageValue
      type: External
    minReplicas: 1
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: web
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:42:58Z'
      message: the HPA controller was able to get the target's current scale
      reason: SucceededGetScale
      status: 'True'
      type: AbleToScale
    - lastTransitionTime: '2026-12-29T16:42:58Z'
      message: scaling is disabled since the replica count of the target is zero
      reason: ScalingDisabled
      status: 'False'
      type: ScalingActive
    desiredReplicas: 0
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:42:58Z'
  involvedObject:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    name: keda-hpa-web
    namespace: p-kd-idle
    resourceVersion: '32561'
    uid: 5f36fe6e-35ae-4fe2-a220-72da32df4092
  kind: Event
  lastTimestamp: '2026-12-29T16:42:58Z'
  message: 'unable to get external metric p-kd-idle/s0-metric-api-count/&LabelSelector{MatchLabels:map[string]string{scaledobject.keda.sh/name: web,},MatchExpressions:[]LabelSelectorRequirement{},}: unable
    to fetch metrics from external metrics API: the server could not find the requested resource (get s0-metric-api-count.external.metrics.k8s.io)'
  metadata:
    creationTimestamp: '2026-12-29T16:42:58Z'
    name: keda-hpa-web.18f5c722c6437f3c
    namespace: p-kd-idle
    resourceVersion: '32812'
    uid: 4133d78c-b3e5-491c-8f86-bdb3e2faef25
  reason: FailedGetExternalMetric
  source:
    component: horizontal-pod-autoscaler
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:42:58Z'
  involvedObject:
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    name: keda-hpa-web
    namespace: p-kd-idle
    resourceVersion: '32561'
    uid: 5f36fe6e-35ae-4fe2-a220-72da32df4092
  kind: Event
  lastTimestamp: '2026-12-29T16:42:58Z'
  message: 'invalid metrics (1 invalid out of 1), first error is: failed to get s0-metric-api-count external metric value: failed to get s0-metric-api-count external metric: unable to get external metric
    p-kd-idle/s0-metric-api-count/&LabelSelector{MatchLabels:map[string]string{scaledobject.keda.sh/name: web,},MatchExpressions:[]LabelSelectorRequirement{},}: unable to fetch metrics from external metrics
    API: the server could not find the requested resource (get s0-metric-api-count.external.metrics.k8s.io)'
  metadata:
    creationTimestamp: '2026-12-29T16:42:58Z'
    name: keda-hpa-web.18f5c722c6a745c5
    namespace: p-kd-idle
    resourceVersion: '32814'
    uid: 4955ff7d-1fa5-4f18-bba3-38c027553d18
  reason: FailedComputeMetricsReplicas
  source:
    component: horizontal-pod-autoscaler
  type: Warning
- action: KEDAScalerFailed
  apiVersion: v1
  eventTime: '2026-12-29T16:42:43.537931Z'
  involvedObject:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    name: web
    namespace: p-kd-idle
    resourceVersion: '32567'
    uid: 8111d821-78fb-4e98-b81a-862e8ffb0b07
  kind: Event
  message: 'error requesting metrics endpoint: /gone.json: api returned 404'
  metadata:
    creationTimestamp: '2026-12-29T16:42:43Z'
    name: web.18f5c71f51feabb5
    namespace: p-kd-idle
    resourceVersion: '32579'
    uid: 37756e78-d072-49f7-b72b-f871dd2cb499
  reason: KEDAScalerFailed
  source: {}
  type: Warning
- action: KEDAScalerFailed
  apiVersion: v1
  eventTime: '2026-12-29T16:42:48.534782Z'
  involvedObject:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    name: web
    namespace: p-kd-idle
    resourceVersion: '32628'
    uid: 8111d821-78fb-4e98-b81a-862e8ffb0b07
  kind: Event
  message: 'error requesting metrics endpoint: /gone.json: api returned 404'
  metadata:
    creationTimestamp: '2026-12-29T16:42:48Z'
    name: web.18f5c7207bd48f95
    namespace: p-kd-idle
    resourceVersion: '32775'
    uid: a6f90bb7-ee1d-436d-b24d-e4fe47f4fc63
  reason: KEDAScalerFailed
  source: {}
  type: Warning
- action: KEDAScalerFailed
  apiVersion: v1
  eventTime: '2026-12-29T16:42:53.535723Z'
  involvedObject:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    name: web
    namespace: p-kd-idle
    resourceVersion: '32776'
    uid: 8111d821-78fb-4e98-b81a-862e8ffb0b07
  kind: Event
  message: 'error requesting metrics endpoint: /gone.json: api returned 404'
  metadata:
    creationTimestamp: '2026-12-29T16:42:53Z'
    name: web.18f5c721a5e8d38c
    namespace: p-kd-idle
    resourceVersion: '32818'
    uid: 5e529b18-b344-4d27-bf3a-d9ac17fe00bb
  reason: KEDAScalerFailed
  series:
    count: 2
    lastObservedTime: '2026-12-29T16:42:58.541918Z'
  source: {}
  type: Warning
kind: List
