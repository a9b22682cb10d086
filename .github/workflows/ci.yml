# Each job runs one stage of .ci/run, which docs/contributing.md describes. The acceptance stage is
# absent, since its checks lie outside the repository.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      full:
        description: Do the full run
        type: boolean

permissions:
  contents: read

concurrency:
  group: ${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  STICTION_FULL_TESTS: ${{ (github.event_name == 'schedule' || inputs.full) && '1' || '0' }}
  CCACHE_DIR: /var/cache/ccache
  CCACHE_MAXSIZE: 500M

jobs:
  stage:
    name: ${{ matrix.name || matrix.stage }}
    runs-on: ubuntu-24.04
    container:
      image: ${{ matrix.image }}
      # Ray needs more shared memory than a container has by default, and ThreadSanitizer turns off
      # address randomisation, which the default filter of system calls forbids.
      options: --init --shm-size=2g --security-opt seccomp=unconfined
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        stage: >-
          ${{ fromJSON(format('["lint", "demo", "test", "package", "tidy", "sanitize", "threads"{0}]',
          (github.event_name == 'schedule' || inputs.full) && ', "stacks", "arm"' || '')) }}
        image: ["debian:12"]
        include:
          # This job compiles the CUDA backend. Its GPU tests are skipped, as a runner has no device.
          - { name: cuda, stage: test, image: "nvidia/cuda:13.0.0-devel-ubuntu24.04" }
    steps:
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git
          git config --global --add safe.directory '*'
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ matrix.name || matrix.stage }}-${{ github.sha }}
          restore-keys: ccache-${{ matrix.name || matrix.stage }}-
      - run: .ci/run ${{ matrix.stage }}
