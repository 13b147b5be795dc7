# shellcheck shell=bash
# in-cluster.sh ROLE VARVE...: KubernetesIT's builds.
# shellcheck source=src/test/resources/dev/varve/fleet/clients.sh
source clients.sh

start killed image.yaml
await killed '\[left] running with'
kubectl get jobs,pods --output yaml >objects.yaml
kill -KILL "${clients[killed]}"
finish killed

start whole image.yaml
await whole '\[app@gfx90a] running with'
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
await interrupted '\[slow] running with'
kill -TERM "${clients[interrupted]}"
finish interrupted

kubectl wait --for=delete secrets --all --timeout=60s
kubectl get jobs,secrets --all-namespaces --output name >left
