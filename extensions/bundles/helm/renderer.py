"""The renderer of Helm charts."""

from collections.abc import Iterable

from extensions.bundles.files import Files
from extensions.bundles.helm import HELM
from extensions.bundles.helm.chart import Chart, is_chart, load_chart
from extensions.bundles.model import Expansion, Renderer, RenderOptions
from extensions.manifests.objects import Manifest


class HelmRenderer(Renderer[Chart]):
    format = HELM
    is_chart = True

    def recognizes(self, files: Files) -> bool:
        return is_chart(files)

    def load(self, files: Files) -> Chart:
        return load_chart(files)

    def generate(self, bundle: Chart, options: RenderOptions, warnings: list[str]) -> Iterable[Manifest]:
        return self.expand(bundle, options, warnings).objects

    def expand(self, bundle: Chart, options: RenderOptions, warnings: list[str]) -> Expansion:
        from extensions.bundles.helm.expansion import expand  # slow to import, which other formats need not wait for

        return expand(bundle, options, warnings)
