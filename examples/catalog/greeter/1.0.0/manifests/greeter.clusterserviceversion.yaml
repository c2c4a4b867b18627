apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: greeter.v1.0.0
  annotations:
    description: Turns each Greeting into a ConfigMap.
    categories: Developer Tools
spec:
  version: 1.0.0
  displayName: Greeter
  description: |
    An example operator that turns each `Greeting` into a ConfigMap.

    It needs its own resources and ConfigMaps, and nothing else.
  keywords: [example, configmap]
  icon:
    - mediatype: image/svg+xml
      base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCAzMiAzMiI+PHJlY3Qgd2lkdGg9IjMyIiBoZWlnaHQ9IjMyIiByeD0iNyIgZmlsbD0iIzBmNzY2ZSIvPjxwYXRoIGQ9Ik03IDloMTh2MTJIMTVsLTUgNHYtNEg3eiIgZmlsbD0iI2ZmZiIvPjwvc3ZnPg==
  provider:
    name: Leastwise examples
  installModes:
    - {type: AllNamespaces, supported: true}
    - {type: OwnNamespace, supported: true}
    - {type: SingleNamespace, supported: true}
    - {type: MultiNamespace, supported: false}
  customresourcedefinitions:
    owned:
      - name: greetings.examples.leastwise.io
        kind: Greeting
        version: v1
        description: A message to publish in a ConfigMap.
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: greeter-operator
          rules:
            - apiGroups: [examples.leastwise.io]
              resources: [greetings]
              verbs: [get, list, watch, patch]
            - apiGroups: [""]
              resources: [configmaps]
              verbs: [get, list, watch, create, patch, delete]
      deployments:
        - name: greeter-operator
          spec:
            replicas: 1
            selector:
              matchLabels:
                app.kubernetes.io/name: greeter
            template:
              metadata:
                labels:
                  app.kubernetes.io/name: greeter
              spec:
                serviceAccountName: greeter-operator
                containers:
                  - name: operator
                    image: registry.example/greeter:1.0.0
                    env:
                      - name: WATCH_NAMESPACE
                        valueFrom:
                          fieldRef:
                            fieldPath: metadata.annotations['olm.targetNamespaces']
