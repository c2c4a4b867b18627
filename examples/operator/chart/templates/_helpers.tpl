{{/* A pod's spec, up to what differs in its one container. Takes the root, the container's name, and the account. */}}
{{- define "noticeboard.pod" -}}
serviceAccountName: {{ .account }}
securityContext:
  runAsNonRoot: true
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
containers:
  - name: {{ .name }}
    image: {{ .root.Values.image | quote }}
    env:
      - {name: API_GROUP, value: {{ .root.Values.group | quote }}}
      - {name: WATCH_NAMESPACE, value: {{ .root.Release.Namespace | quote }}}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
{{- end }}

{{/* An account and its Role, up to the rules. Takes the root and the account's name. */}}
{{- define "noticeboard.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .account }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .account }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .account }}}
subjects:
  - {kind: ServiceAccount, name: {{ .account }}, namespace: {{ .root.Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .account }}
{{- end }}
