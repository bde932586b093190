# A deploy gate for the repository that Argo CD syncs from. Copy it to .github/workflows/, and set:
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

      - name: Install the plugin
        env:
          URL: ${{ vars.ROLLOUT_WHY_URL }}
          SHA256: ${{ vars.ROLLOUT_WHY_SHA256 }}
        run: |
          mkdir "$RUNNER_TEMP/plugin"
          cd "$RUNNER_TEMP/plugin"
          curl --fail --silent --show-error --location --output plugin.tar.gz "$URL"
          echo "$SHA256  plugin.tar.gz" | sha256sum --check
          tar -xzf plugin.tar.gz
          pwd >>"$GITHUB_PATH"

      - name: Log in to the cluster
        env:
          TEXT: ${{ secrets.KUBECONFIG }}
        run: |
          umask 077
          printenv TEXT >"$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >>"$GITHUB_ENV"

      - name: Wait for the rollout
        run: |
          kubectl rollout-why "$APP" --revision "$GITHUB_SHA" --or-later --refresh \
            --wait --timeout 15m --patience 5m \
            -o markdown --output-file "$GITHUB_STEP_SUMMARY"
