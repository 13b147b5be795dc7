# Builds an image file with one job for each missing layer; see docs/ci.md.
# A workflow cannot loop, so the waves are written out, and the last job builds whatever is left.
name: Fan out

on:
  workflow_call:
    inputs:
      push:
        description: Where to push, one reference a line.
        type: string
        required: true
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
      digest:
        description: The image's digest.
        value: ${{ jobs.push.outputs.digest }}
      digests:
        description: For an image file with a matrix, a JSON object with the digest of each cell.
        value: ${{ format('{{{0}}}', jobs.push.outputs.digest-members) }}

jobs:
  wave-1:
    uses: ./.github/workflows/wave.yml
    with:
      file: ${{ inputs.file }}
      cache: ${{ inputs.cache }}
      arguments: ${{ inputs.arguments }}
      varve-repository: ${{ inputs.varve-repository }}
      varve-ref: ${{ inputs.varve-ref }}
      runs-on: ${{ inputs.runs-on }}
      registry: ${{ inputs.registry }}
      username: ${{ inputs.username }}
    secrets:
      password: ${{ secrets.password }}

  wave-2:
    needs: wave-1
    if: needs.wave-1.outputs.built == 'true'
    uses: ./.github/workflows/wave.yml
    with:
      file: ${{ inputs.file }}
      cache: ${{ inputs.cache }}
      arguments: ${{ inputs.arguments }}
      varve-repository: ${{ inputs.varve-repository }}
      varve-ref: ${{ inputs.varve-ref }}
      runs-on: ${{ inputs.runs-on }}
      registry: ${{ inputs.registry }}
      username: ${{ inputs.username }}
    secrets:
      password: ${{ secrets.password }}

  wave-3:
    needs: wave-2
    if: needs.wave-2.outputs.built == 'true'
    uses: ./.github/workflows/wave.yml
    with:
      file: ${{ inputs.file }}
      cache: ${{ inputs.cache }}
      arguments: ${{ inputs.arguments }}
      varve-repository: ${{ inputs.varve-repository }}
      varve-ref: ${{ inputs.varve-ref }}
      runs-on: ${{ inputs.runs-on }}
      registry: ${{ inputs.registry }}
      username: ${{ inputs.username }}
    secrets:
      password: ${{ secrets.password }}

  wave-4:
    needs: wave-3
    if: needs.wave-3.outputs.built == 'true'
    uses: ./.github/workflows/wave.yml
    with:
      file: ${{ inputs.file }}
      cache: ${{ inputs.cache }}
      arguments: ${{ inputs.arguments }}
      varve-repository: ${{ inputs.varve-repository }}
      varve-ref: ${{ inputs.varve-ref }}
      runs-on: ${{ inputs.runs-on }}
      registry: ${{ inputs.registry }}
      username: ${{ inputs.username }}
    secrets:
      password: ${{ secrets.password }}

  wave-5:
    needs: wave-4
    if: needs.wave-4.outputs.built == 'true'
    uses: ./.github/workflows/wave.yml
    with:
      file: ${{ inputs.file }}
      cache: ${{ inputs.cache }}
      arguments: ${{ inputs.arguments }}
      varve-repository: ${{ inputs.varve-repository }}
      varve-ref: ${{ inputs.varve-ref }}
      runs-on: ${{ inputs.runs-on }}
      registry: ${{ inputs.registry }}
      username: ${{ inputs.username }}
    secrets:
      password: ${{ secrets.password }}

  wave-6:
    needs: wave-5
    if: needs.wave-5.outputs.built == 'true'
    uses: ./.github/workflows/wave.yml
    with:
      file: ${{ inputs.file }}
      cache: ${{ inputs.cache }}
      arguments: ${{ inputs.arguments }}
      varve-repository: ${{ inputs.varve-repository }}
      varve-ref: ${{ inputs.varve-ref }}
      runs-on: ${{ inputs.runs-on }}
      registry: ${{ inputs.registry }}
      username: ${{ inputs.username }}
    secrets:
      password: ${{ secrets.password }}

  push:
    needs: [wave-1, wave-2, wave-3, wave-4, wave-5, wave-6]
    # Waves that had nothing to do are skipped.
    if: ${{ !cancelled() && !contains(needs.*.result, 'failure') && !contains(needs.*.result, 'cancelled') }}
    runs-on: ${{ inputs.runs-on }}
    outputs:
      digest: ${{ steps.varve.outputs.digest }}
      digest-members: ${{ steps.varve.outputs.digest-members }}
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
          push: ${{ inputs.push }}
          prune-host: ${{ needs.wave-6.outputs.built == 'true' || github.event.pull_request.head.repo.fork == true }}
          working-directory: project
          file: ${{ inputs.file }}
          cache: ${{ inputs.cache }}
          arguments: ${{ inputs.arguments }}
          repository: ${{ inputs.varve-repository }}
          release: ${{ startsWith(inputs.varve-ref, 'v') && contains(inputs.varve-ref, '.') && inputs.varve-ref || '' }}
          registry: ${{ inputs.registry }}
          username: ${{ inputs.username || github.actor }}
          password: ${{ secrets.password || (inputs.registry == 'ghcr.io' && github.token) || '' }}
