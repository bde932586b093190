apiVersion: v1
items:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata:
    creationTimestamp: '2026-12-29T16:11:15Z'
    generation: 1
    name: edge
    namespace: p-gw-class-missing
    resourceVersion: '13755'
    uid: 5d77a0f9-6ab0-4595-9725-5b97fe7a1525
  spec:
    gatewayClassName: traefk
    listeners:
    - allowedRoutes:
        namespaces:
          from: Same
      hostname: '*.shop.test'
      name: web
      port: 28000
      protocol: HTTP
  status:
    conditions:
    - lastTransitionTime: '1970-01-01T00:00:00Z'
      message: Waiting for controller
      reason: Pending
      status: Unknown
      type: Accepted
    - lastTransitionTime: '1970-01-01T00:00:00Z'
      message: Waiting for controller
      reason: Pending
      status: Unknown
      type: Programmed
- apiVersion: gateway.networking.k8s.io/v1
  kind: GatewayClass
  metadata:
    creationTimestamp: '2026-12-29T16:10:47Z'
    generation: 1
    labels:
      p: ops
    name: p-traefik
    resourceVersion: '13215'
    uid: 90af2a9a-8161-452e-abce-ecaaeebb81b7
  spec:
    controllerName: traefik.io/gateway-controller
  status:
    conditions:
    - lastTransitionTime: '2026-12-29T16:10:55Z'
      message: Handled by Traefik controller
      observedGeneration: 1
      reason: Handled
      status: 'True'
      type: Accepted
kind: List
