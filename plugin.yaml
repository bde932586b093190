# The template of the krew manifest. scripts/package fills in each <PLACEHOLDER>, keeps the platforms that were built,
# and writes dist/plugin.yaml. It expects the platforms to come last, and each to start with its uri.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: rollout-why
spec:
  version: <VERSION>
  homepage: <REPOSITORY>
  shortDescription: Tell why a rollout is stuck
  description: |
    Prints why a deploy hangs or a workload fails, in the cluster's own words.
    It takes a namespace, any resource, an Argo CD Application, a Flux object
    or a Helm release, and reads their pods, events and logs.
    The exit code tells a rollout that is blocked from one that may yet succeed.
    With --wait it is a deploy gate that ends as soon as the outcome is certain.
  caveats: |
    For "argocd rollout-why" and for tab completion, give it two more names:
      cd "${KREW_ROOT:-$HOME/.krew}/bin"
      ln -s kubectl-rollout_why argocd-rollout-why
      ln -s kubectl-rollout_why kubectl_complete-rollout_why
    On Windows, copy kubectl-rollout_why.exe to those names, with .exe, and
    copy it again after each upgrade.
  platforms:
    - uri: <REPOSITORY>/releases/download/<VERSION>/kubectl-rollout-why_<VERSION>_linux_amd64.tar.gz
      sha256: "<SHA256>"
      bin: kubectl-rollout_why
      selector:
        matchLabels:
          os: linux
          arch: amd64
    - uri: <REPOSITORY>/releases/download/<VERSION>/kubectl-rollout-why_<VERSION>_linux_arm64.tar.gz
      sha256: "<SHA256>"
      bin: kubectl-rollout_why
      selector:
        matchLabels:
          os: linux
          arch: arm64
    - uri: <REPOSITORY>/releases/download/<VERSION>/kubectl-rollout-why_<VERSION>_darwin_amd64.tar.gz
      sha256: "<SHA256>"
      bin: kubectl-rollout_why
      selector:
        matchLabels:
          os: darwin
          arch: amd64
    - uri: <REPOSITORY>/releases/download/<VERSION>/kubectl-rollout-why_<VERSION>_darwin_arm64.tar.gz
      sha256: "<SHA256>"
      bin: kubectl-rollout_why
      selector:
        matchLabels:
          os: darwin
          arch: arm64
    - uri: <REPOSITORY>/releases/download/<VERSION>/kubectl-rollout-why_<VERSION>_windows_amd64.tar.gz
      sha256: "<SHA256>"
      bin: kubectl-rollout_why.exe
      selector:
        matchLabels:
          os: windows
          arch: amd64
