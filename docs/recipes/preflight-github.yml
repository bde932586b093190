# A pull request check that says whether the change would be refused. Copy it to .github/workflows/, and set:
#   OWNER and VERSION below           the plugin's repository, and the tag or commit of its release
#   the variable ROLLOUT_WHY_URL      the address of the plugin's linux_amd64 archive
#   the variable ROLLOUT_WHY_SHA256   its checksum, from the release's plugin.yaml
#   the secret PREFLIGHT_KUBECONFIG   the text of a kubeconfig for the account of preflight-rbac.yaml
# Whoever can push a branch can read that secret, so give it no other account.
name: Preflight

on:
  pull_request:

permissions:
  contents: read

jobs:
  preflight:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    env:
      MANIFESTS: k8s
      NAMESPACE: shop
    steps:
      - uses: actions/checkout@v6

      # For a kustomization, write -k in the place of -R -f. For a chart, run helm template into a file first.
      - name: Try the change
        uses: OWNER/kubectl-rollout-why@VERSION
        with:
          url: ${{ vars.ROLLOUT_WHY_URL }}
          sha256: ${{ vars.ROLLOUT_WHY_SHA256 }}
          kubeconfig: ${{ secrets.PREFLIGHT_KUBECONFIG }}
          args: |
            --preflight -R -f ${{ env.MANIFESTS }} -n ${{ env.NAMESPACE }}
