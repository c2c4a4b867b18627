apiVersion: leastwise.io/v1
kind: TargetNamespace
metadata: {name: notes}
---
apiVersion: leastwise.io/v1
kind: ServiceAccount
metadata: {name: installer, namespace: notes}
---
apiVersion: leastwise.io/v1
kind: Bundle
metadata: {name: notes}
spec:
  path: notes
---
apiVersion: leastwise.io/v1
kind: Extension
metadata: {name: notes}
spec:
  namespace: notes
  service_account: installer
  source: {bundle: notes}  # or {chart: NAME, repository: URL, version: 1.x}
  values:
    replicas: 2
