import base64

from extensions.bundles.model import ClusterReader
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.manifests.masks import with_masks
from tests.support.charts import chart_files


def config_map(name="settings", **data):
    lines = "".join(f"\n  {key}: {text}" for key, text in data.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:{lines}"


def secret(name="login", **data):
    return config_map(name, **data).replace("ConfigMap", "Secret")


def deployment(annotation='note: ""', container="imagePullPolicy: Never"):
    return f"""
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: server
    spec:
      selector:
        matchLabels:
          app: server
      template:
        metadata:
          labels:
            app: server
          annotations:
            {annotation}
        spec:
          containers:
            - name: server
              image: example.com/server:1
              {container}
    """


def rendered(*templates, after=None, chart=None, **options):
    """`after` is the render that is installed."""
    if after:
        options["cluster"] = cluster = options.get("cluster") or ClusterReader()
        cluster.installed, cluster.generated = after.objects, after.generated
    return render(load_bundle(chart_files(*templates, **(chart or {}))), RenderOptions("demo", "apps", **options))


def named(objects, name):
    return next(each for each in getattr(objects, "objects", objects) if each["metadata"]["name"] == name)


def shown(result):
    return with_masks(result.objects, result.masks)


def decoded(manifest, key):
    return base64.b64decode(manifest["data"][key]).decode()


def pod_annotations(result):
    return named(result, "server")["spec"]["template"]["metadata"]["annotations"]


class WithSecret(ClusterReader):
    def __init__(self, live):
        self.live = live

    def look_up(self, lookup):
        return self.live if lookup.kind == "Secret" else None


def holding(**data):
    encoded = {key: base64.b64encode(text.encode()).decode() for key, text in data.items()}
    return WithSecret({"kind": "Secret", "metadata": {"uid": "1"}, "data": encoded})
