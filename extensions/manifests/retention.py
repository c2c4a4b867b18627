"""Which objects hold users' data, and so outlive pruning and uninstall."""

from extensions.manifests.identity import ObjectKey


def is_crd(key: ObjectKey) -> bool:
    return (key.group, key.kind) == ("apiextensions.k8s.io", "CustomResourceDefinition")


def is_namespace(key: ObjectKey) -> bool:
    return (key.group, key.kind) == ("", "Namespace")


def holds_user_data(key: ObjectKey) -> bool:
    is_volume = not key.group and key.kind in ("PersistentVolumeClaim", "PersistentVolume")
    return is_volume or is_crd(key) or is_namespace(key)
