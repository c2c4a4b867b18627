"""Refuses what SOPS has encrypted. Leastwise has no key for it, and would apply the ciphertext as the value."""

import re
from collections.abc import Callable
from typing import Any

from extensions.bundles.files import Files
from extensions.errors import InputError
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

_DECRYPTED_ON_THE_CLUSTER = "SopsSecret"  # by the operator that defines the kind
_SEAL_OF_A_DOTENV = re.compile(rb"^sops_mac=ENC\[", re.MULTILINE)


def is_encrypted(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(seal := document.get("sops"), dict) and "mac" in seal


def refuse_encrypted(files: Files, is_applied: Callable[[Any], bool] = bool) -> None:
    """`is_applied` tells the documents that count."""
    budget, found = Budget(), []
    for path, data in sorted(files.items()):
        if b"sops" not in data.replace(b"\0", b""):  # in UTF-16 too. Most files need not be parsed twice.
            continue
        try:
            sealed = [each for each in read_documents(data, path, budget) if is_encrypted(each) and is_applied(each)]
        except InputError:
            if budget.is_spent:
                raise
            sealed = []  # loading says what is wrong with it
        if any(each.get("kind") != _DECRYPTED_ON_THE_CLUSTER for each in sealed) or _SEAL_OF_A_DOTENV.search(data):
            found.append(path)
    if found:
        advice = "Leave it out and create the object in another way, or decrypt it for an upload"
        raise InputError(*(f"{path}: is encrypted with SOPS, which Leastwise cannot read. {advice}." for path in found))
