{{- /* One file, since the pods, the webhook and the CRD must all see the same generated certificate. */}}
{{- $host := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
{{- $authority := genCA "noticeboard" 730 }}
{{- $certificate := genSignedCert "noticeboard" nil (list $host) 730 $authority }}
{{- include "noticeboard.account" (dict "root" . "account" .Release.Name) }}
rules:
  - {apiGroups: [{{ .Values.group }}], resources: [notices], verbs: [watch, patch]}
  - {apiGroups: [{{ .Values.group }}], resources: [notices/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]} # only for a Notice with signWith
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-certificate
type: kubernetes.io/tls
data:
  tls.crt: {{ $certificate.Cert | b64enc }}
  tls.key: {{ $certificate.Key | b64enc }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {app.kubernetes.io/name: {{ .Release.Name }}}
  ports:
    - {port: 443, targetPort: 9443}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ .Release.Name }}}
      annotations:
        checksum/certificate: {{ $certificate.Cert | sha256sum }} # the operator reads it only when it starts
    spec:
      {{- include "noticeboard.pod" (dict "root" . "name" "operator" "account" .Release.Name) | nindent 6 }}
          args: [run]
          readinessProbe:
            httpGet: {path: /readyz, port: 9443, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 5
          lifecycle:
            preStop: # it answers until the Service has stopped sending requests
              sleep: {seconds: 5}
          volumeMounts:
            - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs}
      volumes:
        - name: certificate
          secret: {secretName: {{ .Release.Name }}-certificate}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validate.{{ .Values.group }}
webhooks:
  - name: validate.{{ .Values.group }}
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      caBundle: {{ $authority.Cert | b64enc }}
      service: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace | quote }}, path: /validate}
    rules:
      - {apiGroups: [{{ .Values.group }}], apiVersions: [v1], resources: [notices], operations: [CREATE, UPDATE]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: notices.{{ .Values.group }}
spec:
  group: {{ .Values.group }}
  scope: Namespaced
  names: {kind: Notice, plural: notices, singular: notice}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        caBundle: {{ $authority.Cert | b64enc }}
        service: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace | quote }}, path: /convert}
  versions:
    {{- range $version, $field := dict "v1" "message" "v1alpha1" "text" }}
    - name: {{ $version }}
      served: true
      storage: {{ eq $version "v1" }}
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          description: A message to publish in a ConfigMap.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [{{ $field }}]
              properties:
                {{ $field }}: {type: string, description: What to say.}
                signWith:
                  description: A Secret whose entry `key` signs the message.
                  type: string
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
    {{- end }}
