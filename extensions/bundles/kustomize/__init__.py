"""Kustomizations: checked by Leastwise, built by the real kustomize, and from there on plain manifests."""

from extensions.bundles.kustomize.references import rooted
from extensions.bundles.kustomize.renderer import KUSTOMIZATION, KustomizeRenderer

__all__ = ["KUSTOMIZATION", "KustomizeRenderer", "rooted"]
