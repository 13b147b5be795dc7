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

# A class archive shortens Java's start, and takes seconds to make. So a first build only lists the
# classes that it loads, and the next one archives them: a runner that builds once never waits.
#
# JAR STEM: makes STEM.jsa from a list whose build came to its end. If that fails, the archive is
# left empty, so that it is not tried again.
archive_classes() (
  list=$(grep -ls '^dev/varve/cli/report/BuildReport' "$2".*.classes | head -n 1)
  [[ $list ]] || exit
  trap 'rm -f "$2.$$"' EXIT
  "$java" -Xshare:dump -XX:+UseSerialGC -Xmx320m "-XX:SharedClassListFile=$list" \
    "-XX:SharedArchiveFile=$2.$$" -cp "$1" || : >"$2.$$"
  rm -f "${2%-*}"-*.jsa "${2%-*}"-*.classes
  mv -f "$2.$$" "$2.jsa"
) </dev/null >/dev/null 2>&1

# JAR CACHE ARGUMENT...: becomes Varve. CACHE is the folder for class archives.
launch() {
  local jar=$1 cache=$2 program place state stem given=() options=(-XX:-UsePerfData)
  shift 2
  program=$(command -v -- "$java") || require_java
  place=$(cksum <<<"$jar $program")
  # shellcheck disable=SC2012 # unlike stat, ls has the same options everywhere
  state=$(LC_ALL=C TZ=UTC ls -Llin -- "$jar" "$program" 2>&1 | cksum) || true
  stem=$cache/${place%% *}-${state%% *}
  # An archive vouches for the Java that it was made for.
  if [[ ! -e $stem.jsa ]]; then
    require_java
    if [[ ${1:-} == build || ${1:-} == buildx ]] && mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]]; then
      archive_classes "$jar" "$stem" || options+=("-XX:DumpLoadedClassList=$stem.$$.classes")
    fi
  fi
  # Java would write its warnings, such as that of an archive it cannot use, among Varve's results.
  options+=(-Xlog:disable -XX:+DisplayVMOutputToStderr)
  [[ ! -s $stem.jsa ]] || options+=(-Xshare:auto "-XX:SharedArchiveFile=$stem.jsa")

  # Only hashing and ciphers are worth the optimising compiler at once. The rest must run a hundred
  # times longer than usual first, which saves a quarter of a short build's processor time.
  options+=(-XX:Tier4InvocationThreshold=500000 -XX:Tier4MinInvocationThreshold=60000
    -XX:Tier4CompileThreshold=1500000 -XX:Tier4BackEdgeThreshold=4000000 -XX:CompileCommand=quiet
    '-XX:CompileCommand=CompileThresholdScaling,sun.security.provider.*::*,0.01'
    '-XX:CompileCommand=CompileThresholdScaling,com.sun.crypto.provider.*::*,0.01')

  # Varve streams its data, and the memory is better left to the compilers beside it. With a fixed
  # young generation the heap grows only for what is kept, such as the file list of a huge image.
  local chosen="${JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-}"
  [[ $chosen =~ -XX:\+Use[A-Za-z0-9]+GC ]] || options+=(-XX:+UseSerialGC)
  [[ $chosen =~ -Xm[nsx]|MaxRAM|MaxHeapSize ]] || options+=(-Xms192m -Xmn96m -XX:MinHeapFreeRatio=15)
  read -r -d '' -a given <<<"${JAVA_OPTS:-}" || true
  # With -jar, Java would read the jar's index once more, only to learn these two things.
  exec "$java" "${options[@]}" ${given[@]+"${given[@]}"} --enable-native-access=ALL-UNNAMED \
    -cp "$jar" dev.varve.cli.Main "$@"
}
