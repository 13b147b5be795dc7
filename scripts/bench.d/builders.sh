# shellcheck shell=bash disable=SC2154,SC2034 # scripts/bench sets checkout and work; cases.sh runs command
# How each builder is asked to build and push.
#
# Every with_* takes IMAGE TARGETS [MODE], and sets the array command.

with_native() { with_runner native "$@"; }
with_engine() { with_runner engine "$@"; }

with_runner() {
  command=("${varve[@]}" build "$work/context/$2.yaml" --base "$registry/base" --locked
    --runner "$1" --targets "$3" --push "$registry/$1:$2")
  case ${4:-} in
    save-cache) command+=(--cache "$registry/varve-cache" --cache-mounts) ;;
    use-cache) command+=(--cache "$registry/varve-cache" --cache-mounts --cache-read-only) ;;
  esac
}

# Docker 28 unpacks every image that it stores, whatever "unpack" says. Only the mode "default" lets it.
with_buildkit() {
  local output=type=image,push=true,store=false
  command=(docker-buildx build "$work/context" --target "$1" --tag "$registry/buildkit:$1"
    --network host --provenance=false --progress plain --build-arg "BASE=$registry/base"
    --build-arg "TARGETS=$2" --build-arg "ALLOW_EXPIRED=${VARVE_ALLOW_EXPIRED:-false}")
  case ${3:-} in
    default) output=type=image,push=true ;;
    timestamps)
      output+=,rewrite-timestamp=true
      command+=(--build-arg SOURCE_DATE_EPOCH=946684800)
      ;;
    save-cache) command+=(--cache-to "type=registry,ref=$registry/buildkit-cache,mode=max") ;;
    use-cache) command+=(--cache-from "type=registry,ref=$registry/buildkit-cache") ;;
  esac
  command+=(--output "$output")
}

# The same Dockerfile and the same command line, but for the program.
with_buildx() {
  with_buildkit "$@"
  command=("${varve[@]}" buildx "${command[@]:1}" --runner native)
  command=("${command[@]/\/buildkit/\/buildx}")
}

# The same with Varve's compile cache in its RUN lines.
with_ccachex() {
  with_buildx "$@"
  command=("${command[@]/\/buildx:/\/ccachex:}" --ccache)
}

# BuildKit under another name, so that its figures stay with those that were measured beside them.
with_docker() {
  with_buildkit "$@"
  command=("${command[@]/\/buildkit/\/docker}")
}

# Buildah keeps cache mounts below TMPDIR. It does not notice an edit in a mounted folder, so the
# project is copied in, and older versions do not know COPY --link.
with_buildah() {
  mkdir -p "$work/buildah/tmp"
  sed -e 's/^COPY --link/COPY/' -e 's|^RUN --mount=source=app,target=/src|COPY app /src\nRUN|' \
    "$work/context/Dockerfile" >"$work/Containerfile"
  command=(env "TMPDIR=$work/buildah/tmp" buildah --storage-driver overlay
    --root "$work/buildah/root" --runroot "$work/buildah/run"
    build --layers --jobs 0 --isolation chroot --ulimit "nofile=$(ulimit -Hn)" --ulimit nproc=32768
    --tls-verify=false --file "$work/Containerfile"
    --target "$1" --tag "docker://$registry/buildah:$1" --disable-compression=false
    --build-arg "BASE=$registry/base" --build-arg "TARGETS=$2"
    --build-arg "ALLOW_EXPIRED=${VARVE_ALLOW_EXPIRED:-false}" "$work/context")
}
