{{/* Short enough for the longest suffix, the migration's. */}}
{{- define "leastwise.name" -}}
{{- ternary .Release.Name (printf "%s-leastwise" .Release.Name) (contains "leastwise" .Release.Name) | trunc 42 | trimSuffix "-" -}}
{{- end }}

{{- define "leastwise.selector" -}}
app.kubernetes.io/name: leastwise
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "leastwise.labels" -}}
{{ include "leastwise.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root and a suffix for the name. */}}
{{- define "leastwise.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "leastwise.name" $root }}{{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "leastwise.labels" $root | nindent 2 }}
{{- end }}

{{- define "leastwise.image" -}}
{{- required "Set image.repository to where you pushed the image of deploy/Dockerfile." .Values.image.repository -}}
{{- with .Values.image.digest }}@{{ . }}{{ else }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ end -}}
{{- end }}
