import json

from extensions.events.signatures import new_secret
from extensions.manifests.yaml import write_documents
from tests.support.bundles import bundle_files, manifest, write_folder

SINK_URL = "https://hooks.example.com/private-path"
LOGIN = "aW5zdGFsbGVyOmh1bnRlcjI="


def document(kind, name, spec=None, **metadata):
    return {"apiVersion": "leastwise.io/v1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec or {}}


def text(*documents):
    return write_documents(documents)


def extension(name="widgets", **spec):
    declared = {"namespace": "widgets", "service_account": "installer", "source": {"bundle": "widgets"}}
    return document("Extension", name, declared | spec)


def write_everything(folder, kubeconfig):
    """One of each kind, with what depends on others first, and the files that they name beside them."""
    files = bundle_files(manifest("v1", "Secret", "key", stringData={"password": "hunter2"}))
    write_folder(files, folder / "bundle")
    (folder / "lab.yaml").write_text(kubeconfig)
    (folder / "docker.json").write_text(json.dumps({"auths": {"registry.example.com": {"auth": LOGIN}}}))
    (folder / "shop.json").write_text(json.dumps({"schema": "olm.package", "name": "demo"}))
    (folder / "url.txt").write_text(f"{SINK_URL}\r\n")
    (folder / "all.yaml").write_text(
        text(
            extension(drift={"detect": "off"}),
            document("Sink", "chat", {"url_file": "url.txt", "secret": new_secret(), "team": "platform"}),
            document("Bundle", "widgets", {"path": "bundle", "teams": ["platform"]}),
            document("Catalog", "shop", {"path": "shop.json", "priority": 5}),
            document("Catalog", "hub", {"image": "registry.example.com/hub:1"}),
            document("RegistryCredential", "private", {"docker_config_file": "docker.json"}),
            document("ServiceAccount", "installer", {"teams": ["platform"]}, namespace="widgets"),
            document("TargetNamespace", "widgets", cluster="lab"),
            document("Cluster", "lab", {"kubeconfig_file": "lab.yaml", "watch_budget": 7}),
            document("User", "member", {"teams": ["platform"]}),
            document("Team", "platform"),
        )
    )
    return folder
