{{- $key := .Values.secret.adminPasswordKey }}
{{- $args := list "migrate" }}
{{- if $key }}{{ $args = concat $args (list "--admin-password-file" (printf "/etc/leastwise/secrets/%s" $key)) }}{{ end }}
{{- $pod := include "leastwise.pod" (dict "root" . "component" "migrate" "args" $args "extraKey" $key "resources" .Values.migration.resources) }}
{{- /* No hook: new pods wait for it by themselves. A Job's pod cannot change, so its name follows the pod. */}}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "leastwise.metadata" (list . (printf "-migrate-%s" (print $pod .Release.Revision | sha256sum | trunc 8))) | nindent 2 }}
spec:
  backoffLimit: 10
  template:
    {{- $pod | nindent 4 }}
