"""A package in which everything that is shown holds markup and script."""

import base64

from tests.support.bundles import bundle_files, crd, csv
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_deprecations, fbc_package

MARKUP = '"><img src=x onerror=window.ran=1><script>window.ran=1</script>'
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>window.ran=1</script></svg>'
DESCRIPTION = f"**Bold** {MARKUP}\n\n[run](javascript:window.ran=1) ![a picture](http://127.0.0.1:1/seen.png)"


def icon(data, media_type="image/svg+xml"):
    return {"base64data": base64.b64encode(data).decode(), "mediatype": media_type}


def marked_up_files(package):
    operator = csv(displayName=MARKUP, description=DESCRIPTION, provider={"name": MARKUP}, icon=[icon(SVG)])
    operator["metadata"]["annotations"] = {"description": MARKUP, "categories": MARKUP}
    return bundle_files(operator, package=package, crds=[crd(group=f"{package}.example.com")])


def marked_up_catalog(package):
    properties = (
        {"type": "olm.gvk", "value": {"group": MARKUP, "version": "v1", "kind": MARKUP}},
        {"type": "olm.label.required", "value": {"label": MARKUP}},
    )
    return [
        fbc_package(package, MARKUP, description=DESCRIPTION, icon=icon(SVG)),
        fbc_channel(package, {"name": f"{package}.v1.0.0", "skips": [MARKUP]}, name=MARKUP),
        fbc_bundle(package, "1.0.0", *properties, files=marked_up_files(package)),
        fbc_deprecations(package, message=MARKUP, channels={MARKUP: MARKUP}, versions={"1.0.0": MARKUP}),
    ]
