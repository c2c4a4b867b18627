"""Small charts, written where they are tested."""

import json
from textwrap import dedent

from tests.support.bundles import manifest

SETTINGS = """
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  greeting: {{ .Values.greeting | quote }}
"""


def chart_files(*templates, name="widgets", version="1.0.0", values=None, files=None, **metadata):
    """Each template is text, or a manifest. With none, it is one ConfigMap. `files` adds any others, by path."""
    described = {"apiVersion": "v2", "name": name, "version": version, "description": f"The {name} chart"} | metadata
    texts = {
        "Chart.yaml": described,
        "values.yaml": {"greeting": "hello"} if values is None else values,
        **{f"templates/object-{number}.yaml": each for number, each in enumerate(templates or [SETTINGS], 1)},
        **(files or {}),
    }
    return {path: _as_bytes(content) for path, content in texts.items()}


def _as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (dedent(content) if isinstance(content, str) else json.dumps(content, indent=1)).encode()


def hook(shipped, events, weight=0, policy=""):
    annotations = {"helm.sh/hook": events, "helm.sh/hook-weight": str(weight), "helm.sh/hook-delete-policy": policy}
    return shipped | {"metadata": shipped["metadata"] | {"annotations": annotations}}


def job(name, events, *, waits=False, spec=None, **options):
    """One that `waits` runs until the test ends its pod."""
    pod = {"restartPolicy": "Never", "containers": [{"name": "step", "image": "example.com/step:1"}]}
    template = {"metadata": {"annotations": {"sandbox.leastwise.io/simulate": str(not waits).lower()}}, "spec": pod}
    return hook(
        manifest("batch/v1", "Job", name, spec={"backoffLimit": 0, "template": template, **(spec or {})}),
        events,
        **options,
    )
