{{- $account := printf "%s-hooks" .Release.Name }}
{{- include "noticeboard.account" (dict "root" . "account" $account) }}
rules:
  - {apiGroups: [{{ .Values.group }}], resources: [notices], resourceNames: [welcome], verbs: [create, patch, delete]}
{{- /* The welcome is withdrawn while the operator is still there to clear its finalizer. */}}
{{- range $events, $args := dict "post-install,post-upgrade" (list "post" "welcome" .Values.welcome) "pre-delete" (list "withdraw" "welcome") }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-{{ first $args }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 300
  template:
    spec:
      restartPolicy: Never
      {{- include "noticeboard.pod" (dict "root" $ "name" (first $args) "account" $account) | nindent 6 }}
          args: {{ toJson $args }}
{{- end }}
