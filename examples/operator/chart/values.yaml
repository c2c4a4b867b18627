image: leastwise.test/sample-operator:1.0.0

# The API group of Notices. Each release on a cluster needs its own.
group: noticeboard.examples.leastwise.io

# A hook posts this after each install and upgrade, and fails if the operator refuses it.
welcome: The noticeboard is open.

# A StatefulSet that keeps a copy of every message on a volume, and serves them on port 8080.
archive:
  enabled: false
  size: 100Mi
  storageClassName: "" # the cluster's default
