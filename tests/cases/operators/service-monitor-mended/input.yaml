apiVersion: v1
items:
- apiVersion: monitoring.coreos.com/v1
  kind: ServiceMonitor
  metadata:
    creationTimestamp: '2026-12-29T16:42:43Z'
    generation: 2
    name: web
    namespace: p-po-bad-config
    resourceVersion: '32954'
    uid: c5fdf2dc-421b-43a6-85c6-c639c7968b54
  spec:
    endpoints:
    - interval: 60s
      port: http
      scrapeTimeout: 30s
    selector: {}
- action: SelectingConfigurationResources
  apiVersion: v1
  eventTime: '2026-12-29T16:42:44.035575Z'
  involvedObject:
    apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    name: web
    namespace: p-po-bad-config
    resourceVersion: '32574'
    uid: c5fdf2dc-421b-43a6-85c6-c639c7968b54
  kind: Event
  message: '"p-po-bad-config/web" was rejected due to invalid configuration: endpoints[0]: scrapeTimeout "30s" greater than scrapeInterval "10s"'
  metadata:
    creationTimestamp: '2026-12-29T16:42:44Z'
    name: web.18f5c71f6fa83e3c
    namespace: p-po-bad-config
    resourceVersion: '32610'
    uid: 5c82feb1-839c-4a20-9cfd-7f2f6dbfc2a3
  reason: InvalidConfiguration
  related:
    apiVersion: monitoring.coreos.com/v1alpha1
    kind: PrometheusAgent
    name: main
    namespace: p-po-bad-config
    resourceVersion: '32526'
    uid: f8c13992-ff28-4399-b1f1-bbfac871522c
  source: {}
  type: Warning
- action: SelectingConfigurationResources
  apiVersion: v1
  eventTime: '2026-12-29T16:42:45.255708Z'
  involvedObject:
    apiVersion: monitoring.coreos.com/v1
    kind: ServiceMonitor
    name: web
    namespace: p-po-bad-config
    resourceVersion: '32574'
    uid: c5fdf2dc-421b-43a6-85c6-c639c7968b54
  kind: Event
  message: '"p-po-bad-config/web" was rejected due to invalid configuration: endpoints[0]: scrapeTimeout "30s" greater than scrapeInterval "10s"'
  metadata:
    creationTimestamp: '2026-12-29T16:42:45Z'
    name: web.18f5c71fb861d89a
    namespace: p-po-bad-config
    resourceVersion: '32660'
    uid: bb9e9b83-6d6b-4855-a0cf-57a8d5f02f6c
  reason: InvalidConfiguration
  related:
    apiVersion: monitoring.coreos.com/v1alpha1
    kind: PrometheusAgent
    name: main
    namespace: p-po-bad-config
    resourceVersion: '32618'
    uid: f8c13992-ff28-4399-b1f1-bbfac871522c
  source: {}
  type: Warning
kind: List
