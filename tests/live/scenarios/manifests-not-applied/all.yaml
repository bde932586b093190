apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  progressDeadlineSeconds: 86400
  template:
    metadata: {labels: {app: api}}
    spec: {restartPolicy: Always, terminationGracePeriodSeconds: 1, containers: [{name: main, image: "registry.lab/app:2"}]}
