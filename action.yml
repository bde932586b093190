name: kubectl rollout-why
description: Gates a deploy or preflights a change, and says why it fails in the job's summary and annotations.

inputs:
  url:
    description: The address of the release's archive for the runner's platform.
    required: true
  sha256:
    description: That archive's checksum, from the release's plugin.yaml.
    required: true
  args:
    description: The plugin's arguments. They are split at whitespace, and no shell reads them, so use no quotes.
    required: true
  kubeconfig:
    description: The text of a kubeconfig. Without it, the job's own kubeconfig or Argo CD login is used.
    required: false

runs:
  using: composite
  steps:
    - name: Install the plugin
      shell: bash
      env:
        URL: ${{ inputs.url }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        : "${URL:?the input url is empty}" "${SHA256:?the input sha256 is empty}"
        cd "$(mktemp -d "$RUNNER_TEMP/rollout-why.XXXXXX")"
        curl --fail --silent --show-error --location --retry 3 --output plugin.tar.gz --url "$URL"
        if ! echo "$SHA256  plugin.tar.gz" | sha256sum --check --status; then
          echo "::error::The archive does not have the checksum that the input sha256 gives"
          exit 2
        fi
        tar -xzf plugin.tar.gz
        pwd >>"$GITHUB_PATH"

    - name: Run the plugin
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        KUBECONFIG_TEXT: ${{ inputs.kubeconfig }}
      run: |
        if [[ $KUBECONFIG_TEXT ]]; then
          KUBECONFIG=$(mktemp "$RUNNER_TEMP/kubeconfig.XXXXXX")
          export KUBECONFIG
          printenv KUBECONFIG_TEXT >"$KUBECONFIG"
        fi
        unset KUBECONFIG_TEXT
        read -ra words <<<"${ARGS//$'\n'/ }"
        # With no arguments the plugin would sweep a namespace, which may be green.
        : "${words[0]:?the input args is empty}"
        # When a job is cancelled, the signal must reach the plugin, which then prints its diagnosis.
        exec kubectl-rollout_why -o markdown --output-file "$GITHUB_STEP_SUMMARY" --github-annotations "${words[@]}"
