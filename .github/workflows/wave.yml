# One wave of fan-out.yml: finds the missing layers whose needs are cached, and builds each apart.
name: Wave

on:
  workflow_call:
    inputs:
      file:
        description: The image file, from the root of the calling repository.
        type: string
        default: image.yaml
      cache:
        description: The registry repository through which the jobs share layers.
        type: string
        required: true
      arguments:
        description: More arguments for every plan and build, one a line.
        type: string
        default: ""
      varve-repository:
        description: Varve's repository, as OWNER/NAME.
        type: string
        required: true
      varve-ref:
        description: A release's tag, which is downloaded, or any other ref, which every job compiles.
        type: string
        required: true
      runs-on:
        description: The label of the runners.
        type: string
        default: ubuntu-24.04
      registry:
        description: The registry to log in to.
        type: string
        default: ghcr.io
      username:
        description: The name to log in with, if not the actor's.
        type: string
        default: ""
    secrets:
      password:
        description: The registry's password. For ghcr.io, the job's own token serves.
        required: false
    outputs:
      built:
        description: Whether there was anything to build.
        value: ${{ jobs.plan.outputs.missing }}

jobs:
  plan:
    runs-on: ${{ inputs.runs-on }}
    outputs:
      # The runner masks each line of a secret, such as a JSON key's "{", and drops outputs that hold one.
      wave: ${{ steps.varve.outputs.wave }}
      missing: ${{ steps.varve.outputs.missing }}
    steps:
      # Side by side, so that Varve is not among the project's sources.
      - uses: actions/checkout@v4
        with:
          path: project
          submodules: recursive
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ inputs.varve-repository }}
          ref: ${{ inputs.varve-ref }}
          path: varve
          persist-credentials: false
      - id: varve
        uses: ./varve
        with:
          plan: true
          working-directory: project
          file: ${{ inputs.file }}
          cache: ${{ inputs.cache }}
          arguments: ${{ inputs.arguments }}
          repository: ${{ inputs.varve-repository }}
          release: ${{ startsWith(inputs.varve-ref, 'v') && contains(inputs.varve-ref, '.') && inputs.varve-ref || '' }}
          registry: ${{ inputs.registry }}
          username: ${{ inputs.username || github.actor }}
          password: ${{ secrets.password || (inputs.registry == 'ghcr.io' && github.token) || '' }}

  build:
    name: ${{ matrix.job[0] }} ${{ matrix.job[1] }}
    needs: plan
    if: needs.plan.outputs.missing == 'true'
    runs-on: ${{ inputs.runs-on }}
    strategy:
      # What the others finish stays in the cache for the next attempt.
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.plan.outputs.wave) }}
    steps:
      # Side by side, so that Varve is not among the project's sources.
      - uses: actions/checkout@v4
        with:
          path: project
          submodules: recursive
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ inputs.varve-repository }}
          ref: ${{ inputs.varve-ref }}
          path: varve
          persist-credentials: false
      - id: varve
        uses: ./varve
        with:
          only: ${{ matrix.job[0] }}
          cell: ${{ matrix.job[1] }}
          working-directory: project
          file: ${{ inputs.file }}
          cache: ${{ inputs.cache }}
          arguments: ${{ inputs.arguments }}
          repository: ${{ inputs.varve-repository }}
          release: ${{ startsWith(inputs.varve-ref, 'v') && contains(inputs.varve-ref, '.') && inputs.varve-ref || '' }}
          registry: ${{ inputs.registry }}
          username: ${{ inputs.username || github.actor }}
          password: ${{ secrets.password || (inputs.registry == 'ghcr.io' && github.token) || '' }}
