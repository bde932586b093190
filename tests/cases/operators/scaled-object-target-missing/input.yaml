apiVersion: v1
items:
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata:
    creationTimestamp: '2026-12-29T16:37:02Z'
    finalizers:
    - finalizer.keda.sh
    generation: 1
    labels:
      scaledobject.keda.sh/name: web
    name: web
    namespace: p-kd-target-missing
    resourceVersion: '28761'
    uid: 8f5b1b29-1289-4c62-b568-f79a887fd676
  spec:
    cooldownPeriod: 5
    maxReplicaCount: 2
    minReplicaCount: 1
    pollingInterval: 5
    scaleTargetRef:
      name: wbe
    triggers:
    - metadata:
        targetValue: '5'
        url: http://127.0.0.1:28080/idle.json
        valueLocation: count
      type: metrics-api
  status:
    conditions:
    - message: 'ScaledObject doesn''t have correct scaleTargetRef specification: deployments.apps "wbe" not found'
      reason: ScaledObjectCheckFailed
      status: 'False'
      type: Ready
    - message: ScaledObject check failed
      reason: UnknownState
      status: Unknown
      type: Active
    - message: No fallbacks are active on this scaled object
      reason: NoFallbackFound
      status: 'False'
      type: Fallback
    - status: 'False'
      type: Paused
- action: Target resource doesn't exist
  apiVersion: v1
  eventTime: '2026-12-29T16:37:03.376007Z'
  involvedObject:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    name: web
    namespace: p-kd-target-missing
    resourceVersion: '28749'
    uid: 8f5b1b29-1289-4c62-b568-f79a887fd676
  kind: Event
  message: Target resource doesn't exist
  metadata:
    creationTimestamp: '2026-12-29T16:37:03Z'
    name: web.18f5c6d01ec3a33c
    namespace: p-kd-target-missing
    resourceVersion: '28764'
    uid: 9a5fd2ea-2809-4e21-8534-48659948fc09
  reason: ScaledObjectCheckFailed
  source: {}
  type: Warning
- action: 'ScaledObject doesn''t have correct scaleTargetRef specification: deployments.apps "wbe" not found'
  apiVersion: v1
  eventTime: '2026-12-29T16:37:03.376066Z'
  involvedObject:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    name: web
    namespace: p-kd-target-missing
    resourceVersion: '28749'
    uid: 8f5b1b29-1289-4c62-b568-f79a887fd676
  kind: Event
  message: 'ScaledObject doesn''t have correct scaleTargetRef specification: deployments.apps "wbe" not found'
  metadata:
    creationTimestamp: '2026-12-29T16:37:03Z'
    name: web.18f5c6d01ec46da5
    namespace: p-kd-target-missing
    resourceVersion: '28763'
    uid: 15dff08b-dde8-4164-91e9-77e3fb7828f8
  reason: ScaledObjectCheckFailed
  source: {}
  type: Warning
- action: Target resource doesn't exist
  apiVersion: v1
  eventTime: '2026-12-29T16:37:03.645572Z'
  involvedObject:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    name: web
    namespace: p-kd-target-missing
    resourceVersion: '28761'
    uid: 8f5b1b29-1289-4c62-b568-f79a887fd676
  kind: Event
  message: Target resource doesn't exist
  metadata:
    creationTimestamp: '2026-12-29T16:37:03Z'
    name: web.18f5c6d02ed4d949
    namespace: p-kd-target-missing
    resourceVersion: '28787'
    uid: 115cb663-4234-43bf-91fe-6ae1d57994ae
  reason: ScaledObjectCheckFailed
  series:
    count: 2
    lastObservedTime: '2026-12-29T16:37:03.982838Z'
  source: {}
  type: Warning
- action: 'ScaledObject doesn''t have correct scaleTargetRef specification: deployments.apps "wbe" not found'
  apiVersion: v1
  eventTime: '2026-12-29T16:37:03.645922Z'
  involvedObject:
    apiVersion: keda.sh/v1alpha1
    kind: ScaledObject
    name: web
    namespace: p-kd-target-missing
    resourceVersion: '28761'
    uid: 8f5b1b29-1289-4c62-b568-f79a887fd676
  kind: Event
  message: 'ScaledObject doesn''t have correct scaleTargetRef specification: deployments.apps "wbe" not found'
  metadata:
    creationTimestamp: '2026-12-29T16:37:03Z'
    name: web.18f5c6d02eda1ced
    namespace: p-kd-target-missing
    resourceVersion: '28786'
    uid: 56e0dee7-cb00-42cf-a3b8-83304949d8b3
  reason: ScaledObjectCheckFailed
  series:
    count: 2
    lastObservedTime: '2026-12-29T16:37:03.984097Z'
  source: {}
  type: Warning
kind: List
