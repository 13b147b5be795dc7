# shellcheck shell=bash
# faults.sh ROLE VARVE...: KubernetesFaultsIT's builds.
# shellcheck source=src/test/resources/dev/varve/fleet/clients.sh
source clients.sh

# PID_FILE [PATTERN]: kills a server. After a minute, and once the build has said that, starts it again as it was.
away() {
  local pid command folder
  pid=$(<"$1")
  mapfile -d '' -t command <"/proc/$pid/cmdline"
  folder=$(readlink "/proc/$pid/cwd")
  kill -KILL "$pid"
  sleep 60
  await outages "${2:-}"
  cd "$folder" || exit
  exec "${command[@]}" &>restarted.log
}

# One Job ends while the API server is away, so that the client next needs the registry while that is.
# The other ends then too, so that its worker does.
start outages outages.yaml
await outages '\[early] running with'
await outages '\[late] running with'
away k/kube-apiserver.pid &
sleep 55
away registry.pid '^Trying again .*:5000' &
finish outages

start one one.yaml
start other other.yaml
finish one
finish other

TEMPLATE=small-memory.yaml start memory memory.yaml
TEMPLATE=small-disk.yaml start disk disk.yaml
TEMPLATE=no-volume.yaml start volume volume.yaml --fleet-wait 20
for name in memory disk volume; do finish $name; done

kubectl wait --for=delete secrets --all --timeout=60s
kubectl get jobs,secrets --all-namespaces --output name >left
