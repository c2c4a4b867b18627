"""From a HelmRelease's `chart` or `chartRef` to an extension's `source`."""

import posixpath
import re

from extensions.actions.gitops.documents import Spec
from extensions.actions.gitops.flux.companions import Companions, Reference
from extensions.actions.gitops.flux.shapes import Remarks
from extensions.errors import InputError

VERSION_TAG = re.compile(r"v?[0-9]+\.[0-9]+\.[0-9]+([-_].+)?")


def source_of(spec: Spec, namespace: str, companions: Companions, remarks: Remarks) -> Spec:
    def referred(reference: Spec, home: str, path: str, *kinds: str) -> tuple[Reference, Spec]:
        wanted = Reference(reference["kind"], reference.get("namespace") or home, reference["name"])
        if wanted.kind not in kinds:
            raise InputError(f"{path}.kind: Must be {' or '.join(kinds)}.")
        if not (document := companions.find(wanted, remarks)):
            raise InputError(f"{path}: {wanted} is not among the documents. Apply its file together with this one.")
        return wanted, document["spec"]

    if ("chart" in spec) == ("chartRef" in spec):
        raise InputError("spec: Give one of chart and chartRef.")
    if "chart" in spec:
        chart, path = spec["chart"]["spec"], "spec.chart.spec.sourceRef"
    else:
        found, chart = referred(spec["chartRef"], namespace, "spec.chartRef", "OCIRepository", "HelmChart")
        if found.kind == "OCIRepository":
            return _oci_chart(found, chart)
        namespace, path = found.namespace, f"{found}: spec.sourceRef"
    found, repository = referred(chart["sourceRef"], namespace, path, "HelmRepository", "GitRepository")
    if found.kind == "GitRepository":
        return _git_folder(found, repository, chart, remarks)
    return _chart(chart["chart"], repository["url"], chart.get("version") or "*")


def _chart(name: str, url: str, version: str) -> Spec:
    """In a registry, a chart's name may lead through folders."""
    url = url.rstrip("/")
    if url.startswith("oci://"):
        url, _, name = f"{url}/{name}".rstrip("/").rpartition("/")
    return {"chart": name, "repository": url, "version": version}


def _oci_chart(found: Reference, repository: Spec) -> Spec:
    ref = repository.get("ref", {})
    if not (ref.get("semver") or VERSION_TAG.fullmatch(ref.get("tag", ""))):
        raise InputError(f"{found}: spec.ref: A chart is chosen by its version here. Give semver, or a version's tag.")
    # A tag cannot hold a plus sign, so Helm writes an underscore for it.
    return _chart("", repository["url"], ref.get("semver") or ref["tag"].replace("_", "+"))


def _git_folder(found: Reference, repository: Spec, chart: Spec, remarks: Remarks) -> Spec:
    ref = repository.get("ref", {})
    chosen = next((key for key in ("commit", "name", "semver", "tag") if ref.get(key)), "branch")  # as Flux ranks them
    if chosen == "semver":
        raise InputError(f"{found}: spec.ref.semver: Git's tags are not searched here. Give a tag, branch or commit.")
    if chart["chart"].endswith(".tgz"):
        raise InputError(f"{chart['chart']} is a packaged chart. In Git, name the chart's folder.")
    if chart.get("version", "*") not in ("", "*"):
        remarks.warnings.append("The chart's version is ignored for a GitRepository, as it is by Flux.")
    if chosen in ("name", "branch") and chart.get("reconcileStrategy") != "Revision":
        remarks.warnings.append(
            "reconcileStrategy ChartVersion is not honoured: a change of the chart is followed with or without a "
            "new version."
        )
    # A branch is named in full, or a tag of the same name would come before it.
    name = f"refs/heads/{ref.get('branch') or 'master'}" if chosen == "branch" else ref[chosen]
    source = {"git": repository["url"], "ref": name}
    folder = posixpath.normpath(chart["chart"].lstrip("/"))
    return source if folder == "." else source | {"path": folder}
