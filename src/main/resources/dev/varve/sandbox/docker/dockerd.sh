#!/usr/bin/env bash
# Runs a dockerd that shares neither configuration, data nor containerd with the host's own.
#
#   dockerd.sh start RUN DATA GROUP [DOCKERD_OPTION...]   listens on RUN/sock, open to GROUP
#   dockerd.sh stop RUN                                   also empties RUN
#
# Needs root. RUN must be short, since the path of a socket ends at 108 bytes.
set -euo pipefail
export PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
action=$1 run=$2

# A pid may have been reused, so the process must also name this engine's folder.
alive() {
  [[ -s $run/$1.pid ]] && grep -qsaF -- "$run/" "/proc/$(<"$run/$1.pid")/cmdline"
}

# In a session of its own, so that Ctrl-C reaches the build first and not its engine.
launch() {
  setsid "$@" </dev/null >>"$log" 2>&1 9<&- &
  pid=$!
}

await() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
      tail -n 5 "$log" >&2
      echo "The whole log is in $log" >&2
      stop
      exit 1
    fi
    sleep 0.02
  done
}

start() {
  local data=$1 group=$2 options=()
  shift 2
  mkdir -p "$data"
  log=$data/log
  : >"$log"
  ln -sfT "$(realpath "$data")/docker" "$run/data-root"
  echo '{}' >"$run/daemon.json"
  cat >"$run/containerd.toml" <<TOML
version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
TOML
  # Left to itself, dockerd would use the host's containerd if it found one.
  launch containerd --config "$run/containerd.toml" --address "$run/containerd.sock" \
    --root "$data/containerd" --state "$run/containerd"
  echo "$pid" >"$run/containerd.pid"
  await test -S "$run/containerd.sock"

  # --bridge=none deletes docker0, which would cut off the containers of the host's own Docker.
  [[ -e /sys/class/net/docker0 ]] || options+=(--bridge=none)
  [[ $(dockerd --help) != *--ip6tables* ]] || options+=(--ip6tables=false)
  launch dockerd --config-file "$run/daemon.json" --containerd "$run/containerd.sock" \
    --data-root "$data/docker" --exec-root "$run/exec" --pidfile "$run/pid" \
    --host "unix://$run/sock" --group "$group" \
    --iptables=false --ip-forward=false --ip-masq=false "${options[@]}" "$@"
  echo "$pid" >"$run/dockerd.pid"
  await grep -q 'API listen on' "$log"
}

stop() {
  local daemon deadline
  for daemon in dockerd containerd; do
    deadline=$((SECONDS + 30))
    if alive "$daemon"; then kill "$(<"$run/$daemon.pid")" || true; fi
    while alive "$daemon"; do
      ((SECONDS < deadline)) || kill -KILL "$(<"$run/$daemon.pid")" || true
      sleep 0.02
    done
  done
  # dockerd leaves the host's network namespace mounted here.
  umount --quiet "$run"/exec/netns/* 2>/dev/null || true
  # It also mounts its data on itself, and fails to undo that if the data is in a bind mount.
  if [[ -e $run/exec/unmount-on-shutdown ]]; then
    umount --quiet "$run/data-root" 2>/dev/null || true
  fi
  rm -rf --one-file-system \
    "$run"/{exec,containerd,containerd.*,daemon.json,data-root,dockerd.pid,pid,sock}
}

# A start outlives a caller that is killed; whoever comes next waits for it here.
exec 9<"$run"
flock 9
case $action in
  start) start "${@:3}" ;;
  stop) stop ;;
esac
