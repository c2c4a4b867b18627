apiVersion: v1
kind: Service
metadata:
  {{- include "leastwise.metadata" (list . "") | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "leastwise.selector" . | nindent 4 }}
    app.kubernetes.io/component: web
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: http}
