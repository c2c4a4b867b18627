{{/* The pod of any role. Takes root, component, args and resources; a role that serves also port and drainSeconds. */}}
{{- define "leastwise.pod" -}}
{{- $values := .root.Values -}}
{{- $secrets := concat (list "DATABASE_URL" "REDIS_URL" "LEASTWISE_SECRET_KEY" "LEASTWISE_ENCRYPTION_KEYS") $values.secret.extraSettings | uniq -}}
{{- $url := required "Set url to the address at which people reach Leastwise." $values.url -}}
{{- $settings := merge (dict "LEASTWISE_URL" $url "LEASTWISE_TRUSTED_PROXIES" $values.trustedProxies) $values.settings -}}
metadata:
  labels:
    {{- include "leastwise.labels" .root | nindent 4 }}
    app.kubernetes.io/component: {{ .component }}
    {{- with $values.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- with $values.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "leastwise.name" .root }}
  automountServiceAccountToken: {{ and $values.serviceAccount.mountToken (not (empty .port)) }}
  enableServiceLinks: false {{- /* a Service named leastwise would add variables that look like settings */}}
  securityContext: {{- toYaml $values.podSecurityContext | nindent 4 }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- range $field, $value := pick $values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with $value }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- if .port }}
  terminationGracePeriodSeconds: {{ .drainSeconds }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "leastwise.selector" .root | nindent 10 }}
          app.kubernetes.io/component: {{ .component }}
  {{- else }}
  restartPolicy: OnFailure
  {{- end }}
  containers:
    - name: {{ .component }}
      image: {{ include "leastwise.image" .root | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      args: {{ toJson .args }}
      env:
        {{- range $name, $value := $settings }}
        {{- if has $name $secrets }}{{ fail (printf "%s belongs in the Secret, not in settings." $name) }}{{ end }}
        - name: {{ $name }}
          {{- /* Helm reads numbers as floats, and would print a large one with an exponent. */}}
          value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
        {{- end }}
        {{- range $secrets }}
        - {name: {{ . }}_FILE, value: /etc/leastwise/secrets/{{ . }}}
        {{- end }}
        {{- range $name, $field := dict "NAME" "metadata.name" "NAMESPACE" "metadata.namespace" "UID" "metadata.uid" "IP" "status.podIP" }}
        - name: LEASTWISE_POD_{{ $name }}
          valueFrom:
            fieldRef: {fieldPath: {{ $field }}}
        {{- end }}
      {{- with .port }}
      ports:
        - {name: http, containerPort: {{ . }}}
      startupProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 60
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        periodSeconds: 20
        timeoutSeconds: 10
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        periodSeconds: 10
        timeoutSeconds: 8
      {{- end }}
      {{- if eq .component "web" }}
      lifecycle:
        preStop: {{- /* requests still arrive until every proxy has learnt that the pod is going */}}
          exec: {command: [sleep, "5"]}
      {{- end }}
      resources: {{- toYaml .resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      terminationMessagePolicy: FallbackToLogsOnError
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
        - {name: secrets, mountPath: /etc/leastwise/secrets, readOnly: true}
        {{- if $values.authorities.configMap }}
        - {name: authorities, mountPath: /etc/leastwise/authorities, readOnly: true}
        {{- end }}
  volumes:
    - name: scratch
      emptyDir: {sizeLimit: {{ $values.scratchSize }}}
    - name: secrets
      secret:
        secretName: {{ $values.secret.name | quote }}
        defaultMode: 288 {{- /* 0440 */}}
        items:
          {{- range append $secrets (.extraKey | default "") | compact }}
          - {key: {{ quote . }}, path: {{ quote . }}}
          {{- end }}
    {{- with $values.authorities.configMap }}
    - name: authorities
      configMap: {name: {{ quote . }}}
    {{- end }}
{{- end }}
