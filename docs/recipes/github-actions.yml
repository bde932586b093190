# A deploy gate for the repository that Argo CD syncs from. Copy it to .github/workflows/, and set:
#   OWNER and VERSION below           the plugin's repository, and the tag or commit of its release
#   the variable ROLLOUT_WHY_URL      the address of the plugin's linux_amd64 archive
#   the variable ROLLOUT_WHY_SHA256   its checksum, from the release's plugin.yaml
#   the secret KUBECONFIG             the text of a kubeconfig for the cluster that holds the Application
name: Deploy gate

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  rollout:
    runs-on: ubuntu-24.04
    # Longer than --timeout, so that the plugin ends the wait and says why.
    timeout-minutes: 20
    env:
      APP: shop
    steps:
      # --or-later asks git whether a newer commit contains this one.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0

      - name: Wait for the rollout
        uses: OWNER/kubectl-rollout-why@VERSION
        with:
          url: ${{ vars.ROLLOUT_WHY_URL }}
          sha256: ${{ vars.ROLLOUT_WHY_SHA256 }}
          kubeconfig: ${{ secrets.KUBECONFIG }}
          args: |
            ${{ env.APP }} --revision ${{ github.sha }} --or-later --refresh
            --wait --timeout 15m --patience 5m --stable-for 30s
