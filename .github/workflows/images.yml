name: Images

# Each takes hours and tens of gigabytes the first time, so they are built on request.
on:
  workflow_dispatch:
    inputs:
      runner:
        description: The runner's label. Name a larger runner if you have one, since ROCm nearly fills a standard one.
        default: ubuntu-24.04

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}

jobs:
  build:
    name: ${{ matrix.image }}
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 360
    permissions:
      contents: read
      packages: write
    strategy:
      fail-fast: false
      matrix:
        image: [manylinux-rocm, rocshmem-deps, pytorch-miopen-kdb, miopen]
        include:
          - {image: ctranslate2-rocm, exports: true}
          - {image: graphbolt, exports: true}
    env:
      IMAGE: ${{ matrix.image }}
      # Docker would keep a second copy of every layer.
      VARVE_RUNNER: native
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
          cache: maven
      - name: Free the runner's disk
        if: runner.environment == 'github-hosted'
        run: ./varve prune-host --yes
      - name: Let the native runner use a user namespace
        if: runner.environment == 'github-hosted'
        run: scripts/action allow_bootstrap
      - name: Log in
        env:
          TOKEN: ${{ github.token }}
        run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      # Finished layers reach the cache even if the job then runs out of time, so a rerun continues.
      - name: Build and push
        env:
          EXPORTS: ${{ matrix.exports }}
        run: |
          registry=ghcr.io/${GITHUB_REPOSITORY,,}
          ./varve build "images/$IMAGE.yaml" --cache "$registry/cache" --attest \
            --push "$registry/$IMAGE:$GITHUB_SHA" --push "$registry/$IMAGE:latest" \
            ${EXPORTS:+--export exported}
      - if: matrix.exports
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.image }}
          path: exported
          if-no-files-found: error
