# shellcheck shell=bash
# How bin/varve and a checkout's ./varve start Java. Written for the bash 3.2 of macOS too.

java=${JAVA_HOME:+$JAVA_HOME/bin/}java

require_java() {
  local found='none' version
  if version=$("$java" -version 2>&1) && [[ $version =~ version\ \"(1\.)?([0-9]+) ]]; then
    ((BASH_REMATCH[2] < 17)) || return 0
    found="Java ${BASH_REMATCH[2]}"
  fi
  echo "error: Varve needs Java 17 or later, and found $found as '$java';" \
    "install it (apt-get install default-jre-headless), or point JAVA_HOME to it" >&2
  exit 1
}

# JAR ARCHIVE: has Java save the classes of a small build, which shortens every later start. That is
# a run apart, since Java fails a process whose archive it cannot write. If this one fails, the
# archive is left empty, so that it is not tried again.
train() (
  mkdir -p "${2%/*}" && work=$(mktemp -d "$2.XXXXXX") || exit
  trap 'rm -rf "$work"' EXIT
  rm -f "${2%-*}"-*.jsa
  : >"$2"
  cd "$work" || exit
  printf 'base: {rootfs: base.tar}\nlayers: []\n' >image.yaml
  tar -cf base.tar image.yaml &&
    "$java" -XX:+UseSerialGC -Xmx320m -XX:ArchiveClassesAtExit=classes.jsa -jar "$1" \
      build image.yaml --offline --store store --output layout --json &&
    mv -f classes.jsa "$2"
) </dev/null >/dev/null 2>&1

# JAR CACHE ARGUMENT...: becomes Varve. CACHE is the folder for class archives.
launch() {
  local jar=$1 cache=$2 program place state archive given=() options=(-XX:-UsePerfData)
  shift 2
  program=$(command -v -- "$java") || require_java
  place=$(cksum <<<"$jar $program")
  # shellcheck disable=SC2012 # unlike stat, ls has the same options everywhere
  state=$(LC_ALL=C TZ=UTC ls -Llin -- "$jar" "$program" 2>&1 | cksum) || true
  archive=$cache/${place%% *}-${state%% *}.jsa
  # An archive vouches for the Java that it was made for.
  if [[ ! -e $archive ]]; then
    require_java
    if [[ ${1:-} == build ]]; then train "$jar" "$archive" || true; fi
  fi
  # Java would write its warnings, such as that of an archive it cannot use, among Varve's results.
  options+=(-Xlog:disable -XX:+DisplayVMOutputToStderr)
  [[ ! -s $archive ]] || options+=(-Xshare:auto "-XX:SharedArchiveFile=$archive")

  # Varve streams its data, and the memory is better left to the compilers beside it.
  local chosen="${JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}"
  [[ $chosen =~ -XX:\+Use[A-Za-z0-9]+GC ]] || options+=(-XX:+UseSerialGC)
  [[ $chosen =~ -Xm[sx]|MaxRAM|MaxHeapSize ]] || options+=(-Xmx320m)
  read -r -d '' -a given <<<"${JAVA_OPTS:-}" || true
  exec "$java" "${options[@]}" ${given[@]+"${given[@]}"} -jar "$jar" "$@"
}
