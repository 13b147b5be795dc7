# shellcheck shell=bash
# in-cluster.sh ROLE VARVE...: KubernetesIT's builds, beside its cluster. Each leaves NAME.out, NAME.err
# and NAME.status. The cluster's network leads nowhere, so it has a registry of its own, on the same files.
set -euo pipefail
role=$1 varve=("${@:2}")

docker-registry serve registry.yml &>registry.log &
kubectl apply --filename "$role"
kubectl create rolebinding builder --role=varve --user=builder
kubectl create namespace locked
kubectl label namespace locked pod-security.kubernetes.io/enforce=baseline
sed 's/token: admin/token: builder/' "$KUBECONFIG" >builder.kubeconfig
# The workers' packages cannot be downloaded here, so the cache gets them from a store that has them.
"${varve[@]}" build worker.yaml --store "$WARM_STORE" --cache 127.0.0.1:5000/cache --export none

# NAME IMAGE ARGUMENT...
start() {
  : >"$1.err"
  KUBECONFIG=${AS:-$PWD/builder.kubeconfig} "${varve[@]}" build "$2" --json --store "store-$1" --jobs 1 \
    --cache 127.0.0.1:5000/cache --push 127.0.0.1:5000/image --fleet kubernetes \
    --fleet-pod-template "${TEMPLATE:-pod.yaml}" --secret token=token "${@:3}" >"$1.out" 2>"$1.err" &
  client=$!
}

finish() {
  local status=0
  wait "$client" || status=$?
  echo "$status" >"$1.status"
}

build() {
  start "$@"
  finish "$1"
}

# NAME TEXT
await() {
  until grep -qF -- "$2" "$1.err"; do
    kill -0 "$client" || { cat "$1.err" >&2 && exit 1; }
    sleep 0.2
  done
}

start killed image.yaml
await killed '[left] running with'
kubectl get jobs,pods --output yaml >objects.yaml
kill -KILL "$client"
finish killed

start whole image.yaml
await whole '[app@gfx90a] running with'
job=$(kubectl get jobs --output 'jsonpath={.items[?(@.metadata.annotations.dev\.varve/layer=="app@gfx90a")].metadata.name}')
kubectl delete pods --selector "job-name=$job" --wait=false
finish whole

build stages stages/Dockerfile --build-arg WORD=given --fleet-base 127.0.0.1:5000/worker
build failing failing.yaml --fleet-base 127.0.0.1:5000/worker
build homeless slow.yaml --fleet-node-selector pool=none --fleet-wait 3
TEMPLATE=unpulled.yaml build unpulled slow.yaml --fleet-wait 3
TEMPLATE=unmounted.yaml build unmounted slow.yaml
AS=$KUBECONFIG build refused slow.yaml --fleet-namespace locked
build forbidden slow.yaml --fleet-namespace locked

start interrupted slow.yaml
await interrupted '[slow] running with'
kill -TERM "$client"
finish interrupted

kubectl wait --for=delete secrets --all --timeout=60s
kubectl get jobs,secrets --all-namespaces --output name >left
