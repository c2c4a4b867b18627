import pytest

from extensions.manifests.live.managed_by import managing_tool
from extensions.manifests.objects import ObjectKey

KEY = ObjectKey("apps", "Deployment", "shop", "operator")
HELM = {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "shop"}
FLUX = {"helm.toolkit.fluxcd.io/name": "shop", "helm.toolkit.fluxcd.io/namespace": "flux"}
OLM_V1 = {"apiVersion": "olm.operatorframework.io/v1", "kind": "ClusterExtension", "name": "shop", "controller": True}


@pytest.mark.parametrize(
    ("metadata", "name", "first_command"),
    [
        ({"labels": FLUX, "annotations": HELM}, "Flux HelmRelease (flux/shop)", "kubectl -n flux patch helmrelease"),
        (
            {"annotations": HELM | {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:shop/operator"}},
            "Argo CD (shop)",
            "argocd app delete shop --cascade=false",
        ),
        (
            {"ownerReferences": [OLM_V1]},
            "OLMv1 (shop)",
            "kubectl delete clusterextension.olm.operatorframework.io shop --cascade=orphan",
        ),
        ({"annotations": {"argocd.argoproj.io/tracking-id": "a; b"}}, "Argo CD (a; b)", "argocd app delete 'a; b' "),
    ],
)
def test_an_active_controller_is_named_with_its_release(metadata, name, first_command):
    keeper = managing_tool(KEY, metadata)
    assert (str(keeper), keeper.active) == (name, True)
    assert keeper.release[0].startswith(first_command)


def test_the_common_instance_label_alone_does_not_mean_argo_cd():
    assert not managing_tool(KEY, {"labels": {"app.kubernetes.io/instance": "shop"}}).active
