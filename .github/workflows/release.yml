# A tag such as v1.2.0 builds every installer and drafts a release. Started by hand, it only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A build needs the glibc that it was made with, so Linux builds on an older system.
          - { runner: ubuntu-latest, container: "python:3.11-bookworm" }
          - { runner: windows-latest }
          - { runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: apt-get update && xargs apt-get install -y --no-install-recommends <packaging/linux/build-packages.txt
      - if: runner.os == 'Windows'
        run: choco install make nsis --yes --no-progress
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(python -c 'import genc_studio; print(genc_studio.__version__)')"
      - run: make installer PYTHON=python
      - name: The package installs and works
        if: runner.os == 'Linux'
        run: apt-get install -y ./dist/*.deb && genc-studio --self-test
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ runner.os }}
          path: |
            dist/*.deb
            dist/*.tar.gz
            dist/*.exe
            dist/*.dmg
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - run: |
          sha256sum genc-studio* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes genc-studio* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
