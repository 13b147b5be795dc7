name: Varve
description: Installs Varve, frees the runner's disk, and builds an image file or a Dockerfile.

inputs:
  file:
    description: The image file, or a Dockerfile.
    default: image.yaml
  working-directory:
    description: The folder to run in.
    default: .
  context:
    description: A Dockerfile's build context. With none, its folder.
    default: ""
  target:
    description: The stage of a Dockerfile to build. With none, the last.
    default: ""
  build-args:
    description: A Dockerfile's arguments, one NAME=VALUE a line.
    default: ""
  push:
    description: Where to push, one reference a line. With none, the image is loaded into Docker.
    default: ""
  cache:
    description: A registry repository for layers.
    default: ""
  cell:
    description: One cell of the image file's matrix. With none, every cell.
    default: ""
  only:
    description: Build this layer and its needs, and no image.
    default: ""
  arguments:
    description: More arguments, one a line, such as --locked.
    default: ""
  plan:
    description: If true, build nothing, and put the next wave of missing layers in the output 'matrix'.
    default: "false"
  prune-host:
    description: Whether to delete preinstalled software first. Only a GitHub-hosted runner is ever pruned.
    default: "true"
  registry:
    description: The registry to log in to.
    default: ghcr.io
  username:
    description: The name to log in with.
    default: ${{ github.actor }}
  password:
    description: The password or token. With none, the job's own login is used.
    default: ""
  release:
    description: The tag of a release to install. With none, Varve is compiled from the action's own commit.
    default: ""
  repository:
    description: The repository of that release, if it is not the action's.
    default: ""

outputs:
  digest:
    description: The image's digest.
    value: ${{ steps.run.outputs.digest }}
  digests:
    description: For an image file with a matrix, a JSON object with the digest of each cell.
    value: ${{ steps.run.outputs.digests }}
  matrix:
    description: After a plan, the layers to build next, for 'strategy.matrix'.
    value: ${{ steps.run.outputs.matrix }}
  wave:
    description: The same layers as a list of [LAYER, CELL], which a masked brace cannot hide.
    value: ${{ steps.run.outputs.wave }}
  digest-members:
    description: The output 'digests' without its braces.
    value: ${{ steps.run.outputs.digest-members }}
  missing:
    description: After a plan, 'true' if that matrix holds any.
    value: ${{ steps.run.outputs.missing }}

runs:
  using: composite
  steps:
    # The job keeps its own JAVA_HOME, PATH to java and Maven settings.
    - id: java
      uses: actions/setup-java@v5.7.0
      with:
        distribution: temurin
        java-version: 17
        set-default: false
        settings-path: ${{ runner.temp }}/varve-maven
    - name: Install Varve
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
      env:
        JAVA_HOME: ${{ steps.java.outputs.path }}
        RELEASE: ${{ inputs.release }}
        REPOSITORY: ${{ inputs.repository || github.action_repository }}
        GH_TOKEN: ${{ github.token }}
    - name: Let mmdebstrap and the native runner use a user namespace
      if: runner.environment == 'github-hosted' && inputs.plan != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" allow_bootstrap'
    - name: Run Varve
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/scripts/action" "$COMMAND"'
      env:
        COMMAND: ${{ inputs.plan == 'true' && 'plan' || 'build' }}
        FROM_FORK: ${{ github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository }}
        IN_CONTAINER: ${{ job.container.id != '' }}
        INPUT_FILE: ${{ inputs.file }}
        INPUT_CONTEXT: ${{ inputs.context }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_BUILD_ARGS: ${{ inputs.build-args }}
        INPUT_PUSH: ${{ inputs.push }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_CELL: ${{ inputs.cell }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_PRUNE: ${{ inputs.prune-host == 'true' && runner.environment == 'github-hosted' && !job.container.id }}
        INPUT_REGISTRY: ${{ inputs.registry }}
        INPUT_USERNAME: ${{ inputs.username }}
        INPUT_PASSWORD: ${{ inputs.password }}
