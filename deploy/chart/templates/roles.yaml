{{- $probes := list "--probe-bind" (printf "%s:8080" .Values.listenOn) }}
{{- $roles := dict
  "web" (merge (dict "args" (list "web" "--bind" (printf "%s:8000" .Values.listenOn)) "port" 8000 "drainSeconds" 45) .Values.web)
  "watcher" (merge (dict "args" (prepend $probes "watcher") "port" 8080 "drainSeconds" 30) .Values.watcher)
}}
{{- range $queue, $worker := .Values.workers }}
{{- $args := concat (list "worker" "--queue" $queue "--concurrency" (toString $worker.concurrency)) $probes }}
{{- $_ := set $roles (printf "worker-%s" $queue) (merge (dict "args" $args "port" 8080) $worker) }}
{{- end }}

{{- range $component, $role := $roles }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "leastwise.metadata" (list $ (printf "-%s" $component)) | nindent 2 }}
spec:
  replicas: {{ $role.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "leastwise.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
  template:
    {{- include "leastwise.pod" (merge (dict "root" $ "component" $component) $role) | nindent 4 }}
{{- if gt (int $role.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "leastwise.metadata" (list $ (printf "-%s" $component)) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "leastwise.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
{{- end }}
{{- end }}
