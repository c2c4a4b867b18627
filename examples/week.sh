#!/usr/bin/env bash
# A platform engineer's week, against a running `leastwise up --sandbox`. It needs leastwise and kubectl.
#
#   examples/week.sh DATA_DIR
#
# It uses names and API groups of its own, and leaves your login, your kubeconfig and the sandbox's examples alone.
set -euo pipefail

data_dir=${1:?Give the data folder of leastwise up --sandbox.}
examples=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

unset LEASTWISE_SERVER LEASTWISE_TOKEN
export XDG_CONFIG_HOME=$work KUBECONFIG=$data_dir/sandbox/admin.kubeconfig LEASTWISE_CLUSTER=sandbox
operators=(ledger invoices indexer)

step() { printf '\n== %s\n' "$1"; }

# exits_with CODE COMMAND...
exits_with() {
  local code=0
  "${@:2}" || code=$?
  [[ $code == "$1" ]] || { echo "${*:2} exited with $code, not $1." >&2; return 1; }
}

# The cluster administrator's part.
grant() {
  leastwise get grant "$1" | kubectl apply --server-side --force-conflicts --field-manager="leastwise-grant-$1" -f -
}

# declare_operator NAME TEAM VERSION
declare_operator() {
  cat > "$work/declared/$1.yaml" <<YAML
apiVersion: leastwise.io/v1
kind: TargetNamespace
metadata: {cluster: sandbox, name: $1}
---
apiVersion: leastwise.io/v1
kind: ServiceAccount
metadata: {cluster: sandbox, namespace: $1, name: installer}
spec: {teams: [$2], packages: [$1]}
---
apiVersion: leastwise.io/v1
kind: Extension
metadata: {cluster: sandbox, name: $1}
spec:
  namespace: $1
  service_account: installer
  source: {package: $1, version: $3}
  drift: {repair: false}
  uninstall: remove-all
YAML
}

step "Monday: log in, and add a catalog"
leastwise login --data-dir "$data_dir"
leastwise get clusters
# Three packages, each the example greeter under another name.
for name in "${operators[@]}"; do
  for file in "$examples"/catalog/greeter/*/*/*.yaml; do
    copy=$work/catalog/$name/${file#"$examples"/catalog/greeter/}
    mkdir -p "$(dirname "$copy")"
    sed "s/greeter/$name/g; s/Greeter/$name/g; s/examples\.leastwise\.io/$name.week.leastwise.io/g" "$file" > "$copy"
  done
done
leastwise upload "$work/catalog" --catalog week

step "Tuesday: install three operators for two teams"
mkdir "$work/declared"
cat > "$work/declared/teams.yaml" <<YAML
apiVersion: leastwise.io/v1
kind: Team
metadata: {name: payments}
---
apiVersion: leastwise.io/v1
kind: Team
metadata: {name: search}
YAML
declare_operator ledger payments 1.0.0
declare_operator invoices payments 1.0.0
declare_operator indexer search 1.0.0
leastwise apply -f "$work/declared"
for name in "${operators[@]}"; do
  leastwise wait "$name" --for NeedsPermissions --timeout 3m
  grant "$name"
done
for name in "${operators[@]}"; do
  leastwise wait "$name" --timeout 3m
done
leastwise get packages --catalog week
leastwise get extensions

step "Wednesday: approve an upgrade that asks to read Secrets"
declare_operator ledger payments 1.1.0
exits_with 3 leastwise diff -f "$work/declared"
leastwise apply -f "$work/declared"
exits_with 5 leastwise wait ledger --version 1.1.0
leastwise approve ledger --note "It signs with a key from a Secret." --yes
grant ledger
leastwise wait ledger --version 1.1.0 --timeout 3m

step "Thursday: find out what changed in a Deployment"
kubectl --namespace indexer set image deployment/indexer-operator operator=registry.example/indexer:hotfix
leastwise wait indexer --for Degraded --timeout 3m
leastwise describe indexer
leastwise repair indexer
leastwise wait indexer --timeout 3m

step "Friday: answer an auditor, uninstall, and export what is left"
leastwise events ledger --evidence -o csv
leastwise get audits ledger
leastwise get secret-readers ledger
leastwise get surveys ledger/installer
for name in "${operators[@]}"; do
  leastwise delete extension "$name" --yes --wait --timeout 3m
  kubectl delete clusterrolebindings,clusterroles,rolebindings,roles --all-namespaces --selector "leastwise.io/grant=$name"
done
leastwise export
