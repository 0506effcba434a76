#!/usr/bin/env bash
# Gives the chart to a real Kubernetes API server. It has no kubelet, so no pod runs there; the
# containers' arguments are given to build/secateur instead. $1 holds the tools.
set -euo pipefail
source scripts/lib.sh
PATH=$PWD/build:$1:$PATH
chart=$PWD/deploy/helm/secateur
cd "$HOME"
trap 'jobs -p | xargs -r kill -KILL; wait 2>/dev/null' EXIT

await() {
  for _ in $(seq 300); do if "$@" &>/dev/null; then return; else sleep 0.2; fi; done
  "$@"
}

agents=pool.enabled=true,sidecar.enabled=true,sidecar.container.image=work
declare -A modes=(
  [sqlite]="$agents,pool.plaintext=true,agent.labels.env=k8s,agent.upstreams.own=http://127.0.0.1:1"
  [postgres]="server.replicas=3,server.postgres.secret=db,server.postgres.pkiSecret=pki"
  [tls]="$agents,pool.tlsSecret=tls,server.tlsSecret=tls,server.publicNames={fleet.example.com}"
  [agents]="$agents,pool.plaintext=true,server.enabled=false,agent.join=fleet.example.com:7430"
)
modes[sqlite]+=",agent.config.remove={Workflow},agent.config.callers.team=x-team"
for values in "${modes[@]}"; do helm lint --strict --quiet "$chart" --set "$values"; done
[[ $(helm show chart "$chart") == *"appVersion: $(secateur --version | cut -d ' ' -f 2)"* ]]

for values in server.replicas=2 server.postgres.secret=db pool.enabled=true sidecar.enabled=true; do
  if helm template "$chart" --set $values &>refusal; then fail "the chart accepted $values"; fi
  grep -o 'set .*' refusal
done

openssl genrsa -out accounts.key 2048 2>/dev/null
echo secret,admin,1,system:masters >tokens.csv
etcd --data-dir etcd --listen-client-urls http://127.0.0.1:2379 \
  --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380 &>etcd.log &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --cert-dir . \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none --token-auth-file tokens.csv \
  --service-cluster-ip-range 10.0.0.0/24 --service-account-issuer test \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key &>api.log &
{
  kubectl config set-cluster test --server https://127.0.0.1:6443 --insecure-skip-tls-verify
  kubectl config set-credentials admin --token secret
  kubectl config set-context test --cluster test --user admin
  kubectl config use-context test
} >/dev/null
await kubectl get namespace default || { tail api.log && exit 1; }
kubectl label namespace default pod-security.kubernetes.io/warn=restricted

# The Job's own container is the user's to restrict.
restricted='sidecar.container.securityContext={"runAsNonRoot": true,
  "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]},
  "seccompProfile": {"type": "RuntimeDefault"}}'
for mode in "${!modes[@]}"; do
  helm template "$mode" "$chart" --set "${modes[$mode]}" --set-json "$restricted" |
    kubectl create --validate=strict --warnings-as-errors -f -
done

# start KIND/NAME
start() {
  local -a words
  mapfile -t words < <(kubectl get "$1" -o json | jq -r '.spec.template.spec |
    (.initContainers // .containers)[0].args[] |
    sub("=sqlite-secateur-server:"; "=127.0.0.1:") | sub("=/etc/secateur/agent/"; "=")')
  XDG_DATA_HOME=$HOME/$1 secateur "${words[@]}" 2>>secateur.log &
}
kubectl get configmap sqlite-secateur-agent -o json | jq -r '.data["config.yaml"]' >config.yaml
start statefulset/sqlite-secateur-server
await curl -fk https://127.0.0.1:7431/healthz
export SECATEUR_CONTEXT=$HOME/statefulset/sqlite-secateur-server/secateur/admin.yaml
SECATEUR_JOIN_TOKEN=$(secateur tokens create)
export SECATEUR_JOIN_TOKEN
start statefulset/sqlite-secateur-pool
await curl -f http://127.0.0.1:7421/healthz
kill $! && wait $!
start job/sqlite-secateur-sidecar
await secateur status
[[ $(secateur why Workflow) == *"is removed on this host"* ]]
[[ $(secateur agents --hosts env=k8s --json | jq '.hosts | length') == 2 ]]
jq -e .message secateur.log >/dev/null
