# Publishes the cause of each failing Application, every minute. docs/guide.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# notifications.yaml is not among these. It is a patch for a ConfigMap that belongs to Argo CD.
resources:
  - policy.yaml
  - account.yaml
  - cronjob.yaml
# Name your registry's copy with: kustomize edit set image rollout-why=IMAGE:TAG
# Until then it cannot be pulled, so that no stranger's image runs under this account.
images:
  - name: rollout-why
    newName: rollout-why.invalid/set-the-image
