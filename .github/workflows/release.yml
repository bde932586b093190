# A tag such as v0.1.0 publishes a release. A run by hand only builds the archives and the image.
# To have the image pushed, set the variables IMAGE (REGISTRY/PATH, without a tag) and REGISTRY_USER, and the secret
# REGISTRY_TOKEN. Either way, the release holds it as an OCI archive.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"
  ROLLOUT_WHY_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      # Each is built where it can be run, which for Windows is under wine.
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: ubuntu-24.04, target: x86_64-pc-windows-gnu }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
      - name: Install mingw and wine
        if: contains(matrix.target, 'windows')
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends gcc-mingw-w64-x86-64-win32 wine wine64
      - run: scripts/package --check "$TARGET"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: scripts/package --manifest
      - run: scripts/package --image
      - name: Check that the tag is the version in Cargo.toml
        if: github.event_name == 'push'
        run: |
          grep -Fx "  version: $GITHUB_REF_NAME" dist/plugin.yaml
      - name: Push the image
        if: github.event_name == 'push' && vars.IMAGE != ''
        env:
          IMAGE: ${{ vars.IMAGE }}
          REGISTRY_USER: ${{ vars.REGISTRY_USER }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
        run: |
          printenv REGISTRY_TOKEN | skopeo login --username "$REGISTRY_USER" --password-stdin "${IMAGE%%/*}"
          skopeo copy --all "oci-archive:$(echo dist/*.oci.tar)" "docker://$IMAGE:$GITHUB_REF_NAME"
      - name: Publish
        if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/*.tar.gz dist/*.oci.tar dist/plugin.yaml --verify-tag --generate-notes
