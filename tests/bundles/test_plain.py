import pytest

from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from extensions.manifests.objects import ObjectKey
from tests.support.bundles import RBAC, bundle_files, config_map, crd, deployment, manifest, plain_files


def rendered(*manifests, watch=()):
    return render(load_bundle(plain_files(*manifests)), RenderOptions("widgets", "ops", watch))


def test_objects_keep_their_namespace_or_take_the_install_namespace():
    result = rendered(
        manifest("example.com/v1", "Widget", "a", "team"),
        manifest("serving.example.com/v1", "Service", "a"),
        config_map("a"),
        config_map("a", "team"),
        crd(scope="Cluster"),
    )
    assert [str(ObjectKey.of(item)) for item in result.objects] == [
        "ConfigMap ops/a",
        "ConfigMap team/a",
        "CustomResourceDefinition widgets.example.com",
        "Widget a",
        "Service ops/a",
    ]
    assert (result.install_mode, result.watch_namespaces, result.warnings) == ("", (), [])


def test_an_account_in_a_cluster_binding_takes_the_install_namespace():
    subjects = [{"kind": "ServiceAccount", "name": "a"}, {"kind": "Group", "name": "b"}]
    role = {"kind": "ClusterRole", "name": "view"}
    [binding] = rendered(manifest(f"{RBAC}/v1", "ClusterRoleBinding", "a", roleRef=role, subjects=subjects)).objects
    assert [subject.get("namespace") for subject in binding["subjects"]] == ["ops", None]


def test_files_that_are_not_manifests_are_left_out_with_a_warning():
    others = {
        ".github/ci.yaml": b"a: b: c",
        "LICENSE": b"Free: to: use",
        "README.md": b"# Widgets",
        "overlay.yaml": b"{apiVersion: kustomize.config.k8s.io/v1, kind: Kustomization, metadata: {name: a}}",
        "values.yaml": b"replicas: 1",
    }
    content = b"---\n# Source: empty\n---\n" + plain_files(config_map())["object-0.yaml"]
    bundle = load_bundle(others | {"deep/down/all.yml": content, "empty.yaml": b""})
    assert (bundle.format, [item.name for item in bundle.shipped]) == ("plain", ["settings"])
    assert [warning.split()[0] for warning in bundle.warnings] == list(others)


@pytest.mark.parametrize("content", [b"a: b: c", b"{apiVersion: v1, kind: Secret}", b"{apiVersion: v1, metadata: {}}"])
def test_a_broken_manifest_is_an_error_and_is_never_skipped(content):
    with pytest.raises(InputError, match=r"^broken\.yaml"):
        load_bundle(plain_files(config_map()) | {"broken.yaml": content})


def test_a_folder_without_manifests_is_refused():
    with pytest.raises(InputError, match="holds no Kubernetes objects"):
        load_bundle({"README.md": b"Read me."})


@pytest.mark.parametrize("namespace", [None, "ops"])
def test_the_same_object_twice_is_refused_with_both_files(namespace):
    with pytest.raises(InputError, match=r"object-0\.yaml and object-1\.yaml each hold ConfigMap"):
        rendered(config_map(), config_map(namespace=namespace))


def test_a_watch_namespace_is_refused():
    with pytest.raises(InputError, match="has no install modes"):
        rendered(config_map(), watch=("team",))


@pytest.mark.parametrize(
    ("version", "kind"), [("policy/v1beta1", "PodSecurityPolicy"), ("extensions/v1beta1", "Ingress")]
)
def test_a_removed_api_is_refused_by_name(version, kind):
    with pytest.raises(InputError, match=f"{kind} a uses {version}, which Kubernetes removed"):
        rendered(manifest(version, kind, "a"))


def test_labels_give_the_package_and_the_version():
    labelled = config_map()
    labelled["metadata"]["labels"] = {"app.kubernetes.io/name": "My_App", "app.kubernetes.io/version": "v1.2"}
    bundle = load_bundle(plain_files(labelled, crd()))
    assert (bundle.package, bundle.version) == ("my-app", "v1.2")
    assert bundle.provided_apis == (("example.com", "v1", "Widget"),)


def test_without_labels_the_content_gives_them_whatever_the_files_are_called():
    workload = manifest("apps/v1", "Deployment", "web", spec=deployment()["spec"])
    first, reordered, changed = (
        load_bundle(plain_files(*objects))
        for objects in ([workload, config_map()], [config_map(), workload], [workload, config_map(level="debug")])
    )
    assert first.package == reordered.package == changed.package == "web"
    assert first.version == reordered.version != changed.version


def test_only_helm_hooks_that_run_on_install_are_kept():
    hooks = {"setup": "pre-install,pre-upgrade", "cleanup": "pre-delete", "check": "test"}
    objects = [
        config_map() | {"metadata": {"name": name, "annotations": {"helm.sh/hook": hook}}}
        for name, hook in hooks.items()
    ]
    bundle = load_bundle(plain_files(*objects))
    assert [item.name for item in bundle.shipped] == ["setup"]
    assert len(bundle.warnings) == 3


@pytest.mark.parametrize("files", [plain_files(config_map()), bundle_files()])
def test_a_broken_manifest_is_an_error_whatever_its_file_is_called(files):
    broken = b"{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {a: 1}}}"
    with pytest.raises(InputError, match="manifests/extra"):
        load_bundle(files | {"manifests/extra": broken})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_what_sops_encrypted_is_refused_unless_it_is_stored(encoding):
    sealed = manifest("v1", "Secret", "db", stringData={"password": "ENC[x]"}, sops={"mac": "ENC[x]"})
    [content] = plain_files(sealed).values()
    files = plain_files(config_map()) | {"db.yaml": content.decode().encode(encoding)}
    with pytest.raises(InputError, match=r"^db\.yaml: is encrypted with SOPS"):
        load_bundle(files)
    assert len(render(load_bundle(files, "plain"), RenderOptions("widgets", "ops")).objects) == 2


def test_ciphertext_that_is_left_out_or_decrypted_on_the_cluster_is_no_obstacle():
    seal = {"sops": {"mac": "ENC[x]"}}
    [hidden] = plain_files(manifest("v1", "Secret", "db", **seal)).values()
    files = plain_files(manifest("isindir.github.com/v1alpha3", "SopsSecret", "db", **seal))
    [item] = load_bundle(files | {".ci/db.yaml": hidden, "values.yaml": b"a: ENC[x]\nsops: {mac: x}"}).shipped
    assert item.manifest["sops"] == seal["sops"]
