# Objects whose defaults, zero values and spellings a lock has to foresee. NS stands for the test's namespace.
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, annotations: {note: "ünï \"quoted\"\n\\ 🔒"}}
spec:
  minReadySeconds: 0
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}, creationTimestamp: null}
    spec:
      serviceAccount: operator
      automountServiceAccountToken: false
      hostNetwork: false
      nodeSelector: {}
      tolerations: [{operator: Exists}, {key: spot, effect: NoSchedule}]
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 0}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm:
                topologyKey: zone
                namespaceSelector: {}
                labelSelector: {matchExpressions: [{key: app, operator: In, values: [operator]}]}
      initContainers: [{name: first, image: example.com/first}, {name: second, image: "example.com:5000/second:latest"}]
      containers:
        - name: manager
          image: example.com/widgets:1
          imagePullPolicy: ""
          args: [--one, "", --three]
          ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
          env:
            - {name: BLANK, value: ""}
            - {name: SECOND, value: $(BLANK)}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
            - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1}}}
          resources: {limits: {cpu: 0.5, memory: 1024Mi}}
          securityContext: {allowPrivilegeEscalation: false, privileged: false, capabilities: {drop: [ALL], add: []}}
          livenessProbe: {httpGet: {port: 8080, httpHeaders: [{name: Host, value: ""}]}, initialDelaySeconds: 0}
          readinessProbe: {grpc: {port: 9090}, timeoutSeconds: 0}
          volumeMounts: [{name: scratch, mountPath: /a, readOnly: false}, {name: scratch, mountPath: /b, readOnly: true}]
      volumes:
        - {name: scratch}
        - {name: memory, emptyDir: {medium: Memory, sizeLimit: 0.5Gi}}
        - {name: settings, configMap: {name: settings}}
        - {name: key, secret: {secretName: key, optional: false}}
        - {name: logs, hostPath: {path: /var/log}}
        - {name: token, projected: {sources: [{serviceAccountToken: {path: token}}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 0
  selector: {matchLabels: {app: store}}
  template: {metadata: {labels: {app: store}}, spec: {containers: [{name: store, image: "example.com/store@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}]}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 2048Mi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {nodeSelector: {never: here}, containers: [{name: agent, image: example.com/agent:1}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  suspend: true
  template: {spec: {restartPolicy: Never, containers: [{name: once, image: example.com/once:1, command: [sh, -c, "true"]}]}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: 0 3 29 2 *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: example.com/job:1}]}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: helper}
spec:
  nodeSelector: {never: here}
  tolerations: [{key: spot, operator: Exists}]
  containers: [{name: helper, image: example.com/helper:1}]
---
apiVersion: v1
kind: Service
metadata: {name: front}
spec: {type: LoadBalancer, sessionAffinity: ClientIP, selector: {app: operator}, ports: [{name: a, port: 443}, {name: b, port: 80, targetPort: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec: {clusterIP: None, publishNotReadyAddresses: false, ports: [{port: 443}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, finalizers: [example.com/mine]}
data: {level: info, blank: "", file: "one\ntwo\n"}
binaryData: {bytes: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: key}
stringData: {password: not-in-any-policy}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator}
automountServiceAccountToken: false
imagePullSecrets: [{name: key}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 1000M}}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1024Gi}}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: fence}
spec:
  podSelector: {}
  ingress: [{from: [{namespaceSelector: {}, podSelector: {matchLabels: {app: client}}}], ports: [{port: 443}]}]
  egress: [{}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: door}
spec:
  ingressClassName: none
  rules: [{host: example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: front, port: {number: 443}}}}]}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: budget}
spec: {maxUnavailable: 0, selector: {}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaler}
spec:
  maxReplicas: 3
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: NS}
value: 0
globalDefault: false
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: NS}
webhooks:
  - name: widgets.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: front, namespace: NS}}
    rules: [{apiGroups: [NS.example.com], apiVersions: [v1], resources: [nothings], operations: [CREATE]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.NS.example.com}
spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                size: {type: integer, default: 3}
                parts: {type: array, items: {type: object, properties: {name: {type: string}, spare: {type: boolean, default: false}}}}
---
apiVersion: NS.example.com/v1
kind: Widget
metadata: {name: sample}
spec:
  parts: [{name: left}, {name: right, spare: true}]
  ratios: [0.5, 1234567.5, 0.00001]
  more: {flag: false, zero: 0, text: "1", empty: {}, none: []}
