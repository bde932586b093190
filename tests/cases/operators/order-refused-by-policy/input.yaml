apiVersion: v1
items:
- apiVersion: cert-manager.io/v1
  kind: Certificate
  metadata:
    creationTimestamp: '2026-12-29T16:26:04Z'
    generation: 1
    name: shop-tls
    namespace: p-cm-acme-rejected
    resourceVersion: '22381'
    uid: fb4ed223-f2d9-46d2-9cf7-ae0becc3ea8b
  spec:
    dnsNames:
    - blocked.test
    issuerRef:
      name: acme
    privateKey:
      algorithm: ECDSA
    secretName: shop-tls
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:26:05Z'
      message: 'The certificate request has failed to complete and will be retried: Failed to wait for order resource "shop-tls-1-2182800127" to become ready: order is in "errored" state: Failed to create
        Order: 400 urn:ietf:params:acme:error:rejectedIdentifier: Order included an identifier for which issuance is forbidden by policy: "blocked.test"'
      observedGeneration: 1
      reason: Failed
      status: 'False'
      type: Issuing
    - lastTransitionTime: '2026-12-29T16:26:04Z'
      message: Issuing certificate as Secret does not exist
      observedGeneration: 1
      reason: DoesNotExist
      status: 'False'
      type: Ready
    failedIssuanceAttempts: 1
    lastFailureTime: '2026-12-29T16:26:05Z'
- apiVersion: cert-manager.io/v1
  kind: CertificateRequest
  metadata:
    annotations:
      cert-manager.io/certificate-name: shop-tls
      cert-manager.io/certificate-revision: '1'
      cert-manager.io/private-key-secret-name: shop-tls-gstmz
    creationTimestamp: '2026-12-29T16:26:04Z'
    generation: 1
    name: shop-tls-1
    namespace: p-cm-acme-rejected
    ownerReferences:
    - apiVersion: cert-manager.io/v1
      controller: true
      kind: Certificate
      name: shop-tls
      uid: fb4ed223-f2d9-46d2-9cf7-ae0becc3ea8b
    resourceVersion: '22360'
    uid: 433aa701-ba82-40a2-84ef-6a86af0b4f0d
  spec:
    issuerRef:
      name: acme
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:26:05Z'
      message: Certificate request has been approved by cert-manager.io
      reason: cert-manager.io
      status: 'True'
      type: Approved
    - lastTransitionTime: '2026-12-29T16:26:05Z'
      message: 'Failed to wait for order resource "shop-tls-1-2182800127" to become ready: order is in "errored" state: Failed to create Order: 400 urn:ietf:params:acme:error:rejectedIdentifier: Order included
        an identifier for which issuance is forbidden by policy: "blocked.test"'
      reason: Failed
      status: 'False'
      type: Ready
    failureTime: '2026-12-29T16:26:05Z'
- apiVersion: cert-manager.io/v1
  kind: Issuer
  metadata:
    creationTimestamp: '2026-12-29T16:26:03Z'
    generation: 1
    name: acme
    namespace: p-cm-acme-rejected
    resourceVersion: '22264'
    uid: 5e992ad8-a9e0-4eae-b524-99a6d4dba9f7
  spec:
    acme:
      privateKeySecretRef:
        name: acct
      server: https://127.0.0.1:28140/dir
      skipTLSVerify: true
      solvers:
      - dns01:
          rfc2136:
            nameserver: 127.0.0.1:28053
            tsigKeyName: k
            tsigSecretSecretRef:
              key: k
              name: tsig
  status:
    acme:
      lastPrivateKeyHash: zUByiSTRfU0A8S/xVS3XEHjFAF1M/eyPKtcY+y/ZXjY=
      uri: https://127.0.0.1:28140/my-account/17ef8cf29a884493
    conditions:
    - lastTransitionTime: '2026-12-29T16:26:04Z'
      message: The ACME account was registered with the ACME server
      observedGeneration: 1
      reason: ACMEAccountRegistered
      status: 'True'
      type: Ready
- apiVersion: acme.cert-manager.io/v1
  kind: Order
  metadata:
    annotations:
      cert-manager.io/certificate-name: shop-tls
      cert-manager.io/certificate-revision: '1'
      cert-manager.io/private-key-secret-name: shop-tls-gstmz
    creationTimestamp: '2026-12-29T16:26:05Z'
    generation: 1
    name: shop-tls-1-2182800127
    namespace: p-cm-acme-rejected
    ownerReferences:
    - apiVersion: cert-manager.io/v1
      controller: true
      kind: CertificateRequest
      name: shop-tls-1
      uid: 433aa701-ba82-40a2-84ef-6a86af0b4f0d
    resourceVersion: '22327'
    uid: 04df9099-6431-4837-9775-743efc9261e7
  spec:
    dnsNames:
    - blocked.test
    issuerRef:
      name: acme
  status:
    failureTime: '2026-12-29T16:26:05Z'
    reason: 'Failed to create Order: 400 urn:ietf:params:acme:error:rejectedIdentifier: Order included an identifier for which issuance is forbidden by policy: "blocked.test"'
    state: errored
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:26:05Z'
  involvedObject:
    apiVersion: cert-manager.io/v1
    kind: CertificateRequest
    name: shop-tls-1
    namespace: p-cm-acme-rejected
    resourceVersion: '22329'
    uid: 433aa701-ba82-40a2-84ef-6a86af0b4f0d
  kind: Event
  lastTimestamp: '2026-12-29T16:26:05Z'
  message: 'Failed to wait for order resource "shop-tls-1-2182800127" to become ready: order is in "errored" state: Failed to create Order: 400 urn:ietf:params:acme:error:rejectedIdentifier: Order included
    an identifier for which issuance is forbidden by policy: "blocked.test"'
  metadata:
    creationTimestamp: '2026-12-29T16:26:05Z'
    name: shop-tls-1.18f5c636f7889c55
    namespace: p-cm-acme-rejected
    resourceVersion: '22364'
    uid: f406681f-8320-49b7-adba-e0f90d522326
  reason: OrderFailed
  source:
    component: cert-manager-certificaterequests-issuer-acme
  type: Warning
- apiVersion: v1
  count: 1
  firstTimestamp: '2026-12-29T16:26:05Z'
  involvedObject:
    apiVersion: cert-manager.io/v1
    kind: Certificate
    name: shop-tls
    namespace: p-cm-acme-rejected
    resourceVersion: '22282'
    uid: fb4ed223-f2d9-46d2-9cf7-ae0becc3ea8b
  kind: Event
  lastTimestamp: '2026-12-29T16:26:05Z'
  message: 'The certificate request has failed to complete and will be retried: Failed to wait for order resource "shop-tls-1-2182800127" to become ready: order is in "errored" state: Failed to create Order:
    400 urn:ietf:params:acme:error:rejectedIdentifier: Order included an identifier for which issuance is forbidden by policy: "blocked.test"'
  metadata:
    creationTimestamp: '2026-12-29T16:26:05Z'
    name: shop-tls.18f5c636fed4293a
    namespace: p-cm-acme-rejected
    resourceVersion: '22377'
    uid: 7d6f7b6f-3f74-41ae-acf3-f9ed6354a474
  reason: Failed
  source:
    component: cert-manager-certificates-issuing
  type: Warning
- apiVersion: v1
  count: 8
  firstTimestamp: '2026-12-29T16:26:03Z'
  involvedObject:
    apiVersion: v1
    kind: Pod
    name: web-6f76c4c7c4-bq9rx
    namespace: p-cm-acme-rejected
    resourceVersion: '22218'
    uid: 32f021ad-651c-46f3-8be7-b207ea5c052c
  kind: Event
  lastTimestamp: '2026-12-29T16:27:07Z'
  message: 'MountVolume.SetUp failed for volume "t" : secret "shop-tls" not found'
  metadata:
    creationTimestamp: '2026-12-29T16:26:03Z'
    name: web-6f76c4c7c4-bq9rx.18f5c63688e238f1
    namespace: p-cm-acme-rejected
    resourceVersion: '23350'
    uid: 526fd603-3992-4395-a8c0-ffd28345c33d
  reason: FailedMount
  source:
    component: kubelet
    host: node-1
  type: Warning
kind: List
