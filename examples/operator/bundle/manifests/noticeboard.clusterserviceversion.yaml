apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: noticeboard.v1.0.0
  annotations:
    description: Publishes each Notice in a ConfigMap.
spec:
  version: 1.0.0
  displayName: Noticeboard
  description: A sample operator that publishes each `Notice` in a ConfigMap.
  provider:
    name: Leastwise examples
  # A conversion webhook serves the whole cluster, so OLM allows no other mode with one. The program works in all four.
  installModes:
    - {type: AllNamespaces, supported: true}
    - {type: OwnNamespace, supported: false}
    - {type: SingleNamespace, supported: false}
    - {type: MultiNamespace, supported: false}
  customresourcedefinitions:
    owned:
      - {name: notices.noticeboard.examples.leastwise.io, kind: Notice, version: v1}
      - {name: notices.noticeboard.examples.leastwise.io, kind: Notice, version: v1alpha1}
  webhookdefinitions:
    - type: ValidatingAdmissionWebhook
      generateName: validate.noticeboard.examples.leastwise.io
      deploymentName: noticeboard
      targetPort: 9443
      webhookPath: /validate
      admissionReviewVersions: [v1]
      sideEffects: None
      failurePolicy: Fail
      rules:
        - apiGroups: [noticeboard.examples.leastwise.io]
          apiVersions: [v1]
          resources: [notices]
          operations: [CREATE, UPDATE]
    - type: ConversionWebhook
      generateName: convert.noticeboard.examples.leastwise.io
      deploymentName: noticeboard
      targetPort: 9443
      webhookPath: /convert
      admissionReviewVersions: [v1]
      sideEffects: None
      conversionCRDs: [notices.noticeboard.examples.leastwise.io]
  install:
    strategy: deployment
    spec:
      permissions:
        - serviceAccountName: noticeboard
          rules:
            - apiGroups: [noticeboard.examples.leastwise.io]
              resources: [notices]
              verbs: [watch, patch]
            - apiGroups: [noticeboard.examples.leastwise.io]
              resources: [notices/status]
              verbs: [patch]
            - apiGroups: [""]
              resources: [configmaps]
              verbs: [create, patch, delete]
            - apiGroups: [""] # only for a Notice with signWith
              resources: [secrets]
              verbs: [get]
      deployments:
        - name: noticeboard
          spec:
            replicas: 1
            selector:
              matchLabels: {app.kubernetes.io/name: noticeboard}
            template:
              metadata:
                labels: {app.kubernetes.io/name: noticeboard}
              spec:
                serviceAccountName: noticeboard
                securityContext:
                  runAsNonRoot: true
                  seccompProfile: {type: RuntimeDefault}
                containers:
                  - name: operator
                    image: leastwise.test/sample-operator:1.0.0
                    args: [run]
                    env:
                      - {name: API_GROUP, value: noticeboard.examples.leastwise.io}
                      - name: WATCH_NAMESPACE
                        valueFrom:
                          fieldRef:
                            fieldPath: metadata.annotations['olm.targetNamespaces']
                    readinessProbe:
                      httpGet: {path: /readyz, port: 9443, scheme: HTTPS}
                      periodSeconds: 2
                      timeoutSeconds: 5
                    lifecycle:
                      preStop: # it answers until the Service has stopped sending requests
                        sleep: {seconds: 5}
                    securityContext:
                      allowPrivilegeEscalation: false
                      readOnlyRootFilesystem: true
                      capabilities: {drop: [ALL]}
