"""A chart with all that a second render would change, and a release that the real Helm makes of it."""

import shlex

from extensions.manifests.yaml import write_documents
from extensions.programs import HELM
from tests.adoption.support import shell
from tests.support.bundles import write_folder

CHART = {
    "Chart.yaml": """
apiVersion: v2
name: shop
version: 1.2.0
appVersion: "1.10"
description: "A \\"shop\\", für alle"
annotations: {category: retail}
maintainers: [{name: Shop, email: shop@example.com}]
""",
    "values.yaml": """
replicas: 1
greeting: "two\\nlines\\t\\a"
labels: {tier: gold, spare: "yes"}
auth: {password: "", existingSecret: ""}
ratio: 0.5
env: []
""",
    "values.schema.json": '{"properties": {"replicas": {"type": "integer"}}}',
    "files/motd.txt": "Welcome.\n",
    "templates/passwords.yaml": """
{{- $name := printf "%s-kept" .Release.Name }}
{{- $found := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}}
data:
  password: {{ if $found }}{{ $found.data.password }}{{ else }}{{ randAlphaNum 20 | b64enc }}{{ end }}
""",
    "templates/random.yaml": """
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}-random}
data:
  cookie: {{ randAlphaNum 32 | b64enc }}
  given: {{ .Values.auth.password | b64enc | quote }}
""",
    "templates/webhook.yaml": """
{{- $authority := genCA "shop" 3650 }}
{{- $host := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
{{- $certificate := genSignedCert $host nil (list $host) 365 $authority }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}-tls}
type: kubernetes.io/tls
data:
  tls.crt: {{ $certificate.Cert | b64enc }}
  tls.key: {{ $certificate.Key | b64enc }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Namespace }}}
webhooks:
  - name: orders.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    rules: [{apiGroups: [orders.example.com], apiVersions: [v1], operations: [CREATE], resources: [orders]}]
    clientConfig:
      service: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
      caBundle: {{ $authority.Cert | b64enc }}
""",
    "templates/workload.yaml": """
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{ toJson .Values.labels }}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: shop}}
  template:
    metadata:
      labels:
        app: shop
        app.kubernetes.io/managed-by: {{ .Release.Service }}
        helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
      annotations:
        checksum/passwords: {{ include (print $.Template.BasePath "/passwords.yaml") . | sha256sum }}
        checksum/random: {{ include (print $.Template.BasePath "/random.yaml") . | sha256sum }}
        about: {{ list .Chart.Description .Chart.Annotations .Values.greeting .Values.ratio | toJson | quote }}
        motd: {{ .Files.Get "files/motd.txt" | quote }}
    spec:
      containers:
        - name: shop
          image: example.com/shop:{{ .Chart.AppVersion }}
          env: {{ toJson .Values.env }}
          envFrom: [{secretRef: {name: {{ .Values.auth.existingSecret | default "none" }}, optional: true}}]
""",
    "templates/hooks.yaml": """
{{- range list "install" "upgrade" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: before-{{ . }}, annotations: {helm.sh/hook: pre-{{ . }}}}
{{- end }}
""",
}


def write_chart(folder, files=CHART):
    return write_folder({path: text.encode() for path, text in files.items()}, folder)


def helm(kube, folder, *arguments):
    return shell(kube, folder, shlex.join(["helm", *arguments]), HELM.path())


def install(kube, folder, namespace, values, *flags, files=CHART):
    write_chart(folder / "chart", files)
    (folder / "given.yaml").write_text(write_documents([values]))
    flags = ("--install", "--create-namespace", "-n", namespace, "-f", "given.yaml", *flags)
    helm(kube, folder, "upgrade", "shop", "./chart", *flags)
