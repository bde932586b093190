apiVersion: batch/v1
kind: CronJob
metadata:
  name: publisher
  namespace: rollout-why
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      # The next minute's run is the retry.
      backoffLimit: 0
      activeDeadlineSeconds: 300
      template:
        spec:
          serviceAccountName: publisher
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: publisher
              image: rollout-why
              args: [--all, --publish, --patience=30s, --no-logs, --exit-zero]
              # For Applications that deploy to other clusters, put ARGOCD_SERVER, ARGOCD_AUTH_TOKEN and ARGOCD_OPTS in
              # this Secret. The image has no root certificates, so mount the server's and name it with --server-crt.
              envFrom:
                - secretRef: {name: argocd-login, optional: true}
              resources:
                requests: {cpu: 50m, memory: 128Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
