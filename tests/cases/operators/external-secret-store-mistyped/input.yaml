apiVersion: v1
items:
- apiVersion: external-secrets.io/v1
  kind: ExternalSecret
  metadata:
    creationTimestamp: '2026-12-29T16:33:16Z'
    generation: 1
    name: db
    namespace: p-es-store-missing
    resourceVersion: '27783'
    uid: c6979a79-a4ac-4ae2-aed5-ec15965cb423
  spec:
    data:
    - remoteRef:
        conversionStrategy: Default
        decodingStrategy: None
        key: db/password
        metadataPolicy: None
      secretKey: password
    refreshInterval: 1h
    secretStoreRef:
      name: valut
    target:
      creationPolicy: Owner
      deletionPolicy: Retain
      name: db-creds
  status:
    binding:
      name: ''
    conditions:
    - lastTransitionTime: '2026-12-29T16:33:16Z'
      message: could not get secret data from provider
      reason: SecretSyncedError
      status: 'False'
      type: Ready
- apiVersion: external-secrets.io/v1
  kind: SecretStore
  metadata:
    creationTimestamp: '2026-12-29T16:33:16Z'
    generation: 1
    name: vault
    namespace: p-es-store-missing
    resourceVersion: '27802'
    uid: 38f49517-5eeb-4393-971b-aec8cf9625c6
  spec:
    provider:
      fake:
        data:
        - key: db/password
          value: made-up
        - key: db/user
          value: made-up
  status:
    capabilities: ReadWrite
    conditions:
    - lastTransitionTime: '2026-12-29T16:33:16Z'
      message: store validated
      reason: Valid
      status: 'True'
      type: Ready
- apiVersion: v1
  count: 7
  firstTimestamp: '2026-12-29T16:33:16Z'
  involvedObject:
    apiVersion: external-secrets.io/v1
    kind: ExternalSecret
    name: db
    namespace: p-es-store-missing
    resourceVersion: '27770'
    uid: c6979a79-a4ac-4ae2-aed5-ec15965cb423
  kind: Event
  lastTimestamp: '2026-12-29T16:34:18Z'
  message: 'error processing spec.data[0] (key: db/password), err: could not get SecretStore "valut", SecretStore.external-secrets.io "valut" not found'
  metadata:
    creationTimestamp: '2026-12-29T16:33:16Z'
    name: db.18f5c69b5c6a3041
    namespace: p-es-store-missing
    resourceVersion: '28341'
    uid: 1c46127e-d5fa-4658-8d3c-36b3580df26d
  reason: UpdateFailed
  source:
    component: external-secrets
  type: Warning
- apiVersion: v1
  count: 2
  firstTimestamp: '2026-12-29T16:33:16Z'
  involvedObject:
    apiVersion: external-secrets.io/v1
    kind: SecretStore
    name: vault
    namespace: p-es-store-missing
    resourceVersion: '27795'
    uid: 38f49517-5eeb-4393-971b-aec8cf9625c6
  kind: Event
  lastTimestamp: '2026-12-29T16:33:16Z'
  message: store isn't currently maintained. Please plan and prepare accordingly.
  metadata:
    creationTimestamp: '2026-12-29T16:33:16Z'
    name: vault.18f5c69b636580ac
    namespace: p-es-store-missing
    resourceVersion: '27819'
    uid: 308fee05-b5af-4b23-8dc7-a241dbc48f3f
  reason: StoreUnmaintained
  source:
    component: secret-store
  type: Warning
- apiVersion: v1
  count: 7
  firstTimestamp: '2026-12-29T16:33:16Z'
  involvedObject:
    apiVersion: v1
    fieldPath: spec.containers{main}
    kind: Pod
    name: web-7889cc4f4f-h2mf5
    namespace: p-es-store-missing
    resourceVersion: '27734'
    uid: 388a6e84-8445-4362-9054-56b568ffa614
  kind: Event
  lastTimestamp: '2026-12-29T16:34:21Z'
  message: 'Error: secret "db-creds" not found'
  metadata:
    creationTimestamp: '2026-12-29T16:33:16Z'
    name: web-7889cc4f4f-h2mf5.18f5c69b5661d4ce
    namespace: p-es-store-missing
    resourceVersion: '28346'
    uid: fe6751c3-da5b-483d-a3f1-7bdbdb3532b8
  reason: Failed
  source:
    component: kubelet
    host: node-1
  type: Warning
kind: List
