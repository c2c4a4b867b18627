{{- if .Values.archive.enabled }}
{{- $name := printf "%s-archive" .Release.Name }}
{{- include "noticeboard.account" (dict "root" . "account" $name) }}
rules:
  - {apiGroups: [{{ .Values.group }}], resources: [notices], verbs: [watch]}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: {{ $name }}}
  ports:
    - {port: 8080}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete} # Helm would lose the archive; Leastwise keeps it
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ $name }}}
    spec:
      {{- include "noticeboard.pod" (dict "root" . "name" "archive" "account" $name) | nindent 6 }}
          args: [archive]
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 2
          volumeMounts:
            - {name: archive, mountPath: /archive}
  volumeClaimTemplates:
    - metadata:
        name: archive
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.archive.storageClassName }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.archive.size }}}
{{- end }}
