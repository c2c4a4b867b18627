apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: snapshots.v0.3.0
  annotations:
    description: Copies volumes on a schedule.
    categories: Storage
spec:
  version: 0.3.0
  displayName: Snapshots
  description: |
    An example operator that copies volumes on a schedule.

    A `SnapshotSchedule` says when to copy a volume, and how many copies to keep.
  keywords: [example, backup, volumes]
  icon:
    - mediatype: image/svg+xml
      base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAzMiAzMiI+PHJlY3Qgd2lkdGg9IjMyIiBoZWlnaHQ9IjMyIiByeD0iNyIgZmlsbD0iIzQzMzhjYSIvPjxwYXRoIGQ9Ik03IDdoMTN2M0gxMHYxMEg3em01IDVoMTN2MTNIMTJ6IiBmaWxsPSIjZmZmIi8+PC9zdmc+
  provider:
    name: Leastwise examples
  installModes:
    - {type: AllNamespaces, supported: true}
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: true}
    - {type: MultiNamespace, supported: false}
  customresourcedefinitions:
    owned:
      - name: snapshotschedules.examples.leastwise.io
        kind: SnapshotSchedule
        version: v1
        description: When to copy a volume, and how many copies to keep.
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: snapshots-operator
          rules:
            - apiGroups: [examples.leastwise.io]
              resources: [snapshotschedules]
              verbs: [get, list, watch, patch]
            - apiGroups: [""]
              resources: [persistentvolumeclaims]
              verbs: [get, list, watch, create, delete]
            - apiGroups: [""]
              resources: [secrets]
              verbs: [get]
      clusterPermissions:
        - serviceAccountName: snapshots-operator
          rules:
            - apiGroups: [storage.k8s.io]
              resources: [storageclasses]
              verbs: [get, list, watch]
      deployments:
        - name: snapshots-operator
          spec:
            replicas: 1
            selector:
              matchLabels:
                app.kubernetes.io/name: snapshots
            template:
              metadata:
                labels:
                  app.kubernetes.io/name: snapshots
              spec:
                serviceAccountName: snapshots-operator
                containers:
                  - name: operator
                    image: registry.example/snapshots:0.3.0
                    env:
                      - name: WATCH_NAMESPACE
                        valueFrom:
                          fieldRef:
                            fieldPath: metadata.annotations['olm.targetNamespaces']
