# The krew manifest. scripts/package fills in the platform, the address and the checksum of the archive that it builds.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: rollout-why
spec:
  version: v0.1.0
  shortDescription: Tell why a rollout is stuck
  description: |
    Reads an Argo CD Application, or any Kubernetes workload, with its pods,
    events and logs, and prints the root cause in the cluster's own words.
    The exit code tells a rollout that is blocked from one that may yet succeed.
  platforms:
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: kubectl-rollout-why.tar.gz
      sha256: "0000000000000000000000000000000000000000000000000000000000000000"
      bin: kubectl-rollout_why
