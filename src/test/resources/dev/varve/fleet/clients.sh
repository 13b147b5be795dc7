# shellcheck shell=bash
# Sourced with ROLE VARVE... by the scripts that run builds beside a cluster. Each build leaves NAME.out, NAME.err
# and NAME.status. The cluster's network leads nowhere, so it has a registry of its own, on the same files.
set -euo pipefail
role=$1 varve=("${@:2}")
declare -A clients

docker-registry serve registry.yml &>registry.log &
echo $! >registry.pid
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
  clients[$1]=$!
}

finish() {
  local status=0
  wait "${clients[$1]}" || status=$?
  echo "$status" >"$1.status"
}

build() {
  start "$@"
  finish "$1"
}

# NAME PATTERN
await() {
  until grep -qE -- "$2" "$1.err"; do
    kill -0 "${clients[$1]}" || { cat "$1.err" >&2 && exit 1; }
    sleep 0.2
  done
}
