"""Helm charts, rendered by the real `helm`."""

HELM = "helm"
