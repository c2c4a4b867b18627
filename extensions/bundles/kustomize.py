"""The renderer of kustomizations."""

from extensions.bundles.files import Files
from extensions.bundles.plain import PlainRenderer


class KustomizeRenderer(PlainRenderer):
    format = "kustomize"

    def recognizes(self, files: Files) -> bool:
        return False
