apiVersion: leastwise.io/v1
kind: TargetNamespace
metadata: {name: noticeboard}
---
apiVersion: leastwise.io/v1
kind: ServiceAccount
metadata: {name: installer, namespace: noticeboard}
---
apiVersion: leastwise.io/v1
kind: Bundle
metadata: {name: noticeboard}
spec:
  path: bundle  # or chart
---
apiVersion: leastwise.io/v1
kind: Extension
metadata: {name: noticeboard}
spec:
  namespace: noticeboard
  service_account: installer
  source: {bundle: noticeboard}
