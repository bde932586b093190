# A pull request check that says whether the change would be refused. Copy it to .github/workflows/, and set:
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
          TEXT: ${{ secrets.PREFLIGHT_KUBECONFIG }}
        run: |
          umask 077
          printenv TEXT >"$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >>"$GITHUB_ENV"

      # For a kustomization, write -k "$MANIFESTS". For a chart, pipe helm template into -f -.
      - name: Try the change
        run: |
          kubectl rollout-why --preflight -R -f "$MANIFESTS" -n "$NAMESPACE" \
            -o markdown --output-file "$GITHUB_STEP_SUMMARY"
