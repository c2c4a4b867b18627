"""Says why a build failed. kustomize quotes patches, literals and whole Secrets, so its text is never passed on."""

import re
from posixpath import dirname, join, normpath

from extensions.bundles.files import Files
from extensions.bundles.kustomize.references import kustomizations_in
from extensions.errors import printable

_ID = r"[\w.:\[\]-]+/[\w.:\[\]-]*[\w\]]"  # as in Secret.v1.[noGrp]/name.[noNs]
_GO_ID = r'Kind:"(\w+)"[^}]*\}, Name:"([^"]*)"[^}]*\}'
_SAME = r"\g<0>"

# What is safe to repeat, and how. The first that matches counts.
_CAUSES = (
    (r'json: unknown field "([\w.-]+)"', r"there is no field \1"),
    (
        r"cannot unmarshal (\w+)[^\n]* into Go struct field [\w.]*?(\w+) of type ([\w.\[\]]+)",
        r"the field \2 holds a value of the type \1, where it takes \3",
    ),
    (r"(?<=yaml: )line \d+: [a-z ]+|line \d+: mapping key \"[\w./-]+\" already defined at line \d+", _SAME),
    (rf"already registered id: ({_ID})", r"it comes to hold \1 twice"),
    (rf"failed to find unique target for patch ({_ID})", r"the patch of \1 must match exactly one object"),
    (rf"{_GO_ID} does not exist; cannot merge", r"there is no \1 \2 for a generator to merge with or replace"),
    (rf"{_GO_ID} exists; ", r"the \1 \2 exists already, so its generator needs the behavior merge or replace"),
    (r"invalid literal source", "a generator's literal is not KEY=VALUE"),
    (r"illegally repeats the key `([\w.-]+)`", r"a generator repeats the key \1"),
    (r"(?:invalid utf8 bytes|is not a valid key name)", "a generator has a key or a line that is not valid"),
    (r'parse SM or JSON patch from \[path: "([^"]+)"', r"\1 is neither a strategic merge patch nor a JSON patch"),
    (r"parse SM or JSON patch", "an inline patch is neither a strategic merge patch nor a JSON patch"),
    (r"must specify a target for JSON patch|patch and path can't be set at the same time", _SAME),
    (r"must specify (?:the target name|one of patch and path)", r"a patch \g<0>"),
    (r"\w+ operation does not apply: doc is missing (?:path|key): \"?[\w./~-]+\"?", _SAME),
    (r"Unable to remove nonexistent key: [\w./~-]+|testing value [\w./~-]+ failed", _SAME),
    (rf"(?:nothing selected by|multiple matches for selector) {_ID}", r"a replacement's source: \g<0>"),
    (rf"fieldPath `[^`]+` is missing for replacement source {_ID}", _SAME),
    (r'unable to (?:find|find or create) field "[^"]+" in replacement target', _SAME),
    (r"options\.index -?\d+ is out of bounds", r"a replacement's \g<0>"),
    (r"resource with name ([\w.-]+) does not match a config", r"replicas names \1, and there is no such workload"),
    (r"cycle detected: candidate root '([^']*)'", r"it refers to \1, which holds or leads back to it"),
    (r"expected kind (?:!= )?'Component' for path '[^']*'|kind should be Kustomization or Component", _SAME),
    (r"apiVersion for \w+ should be [\w./]+|kustomization\.yaml is empty|unable to load builtin \w+", _SAME),
    (r"var '\{(\w+) [^']*' cannot be mapped", r"the var \1 refers to no object"),
    (rf"considering field '[^']+' of object {_ID}", r"it cannot set a field, \g<0>"),
    (r"namespace transformation produces ID conflict", "its namespace gives two objects the same name"),
)
_FOLDER = re.compile(r"(?:recursed accumulation of|couldn't make target for) path '([^']*)': ")
_FILE = re.compile(r"accumulating resources from '([^']*)': (?!'[^']*' must resolve to a file)")
_PROSE = re.compile(r"(?:Error: )?((?:[A-Za-z]+ )+[A-Za-z]+)(?=:|$)", re.MULTILINE)


def explain(stderr: str, files: Files, root: str) -> str:
    """`stderr` has the bundle's own paths, not the temporary ones."""
    text = stderr[max(stderr.find("Error: "), 0) :][:100_000]
    folder, start = dirname(root), 0
    for base in _FOLDER.finditer(text):  # each base wraps the error of the next
        folder, start = base[1], base.end()
    text = text[start:]
    place = next(iter(kustomizations_in(files, folder)), root)
    if (file := _FILE.search(text)) and (path := normpath(join(folder, file[1]))) in files:
        place = path
    for pattern, wording in _CAUSES:
        if match := re.search(pattern, text):
            return printable(f"{place}: {match.expand(wording)[:500]}.")
    step = f" ({prose[1]})" if (prose := _PROSE.match(text)) else ""
    return f"{place}: kustomize failed{step}. Run `kustomize build` for its whole message, which may quote a Secret."
