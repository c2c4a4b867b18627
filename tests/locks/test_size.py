"""The largest objects that are pinned stay within the API server's limit on the cost of CEL."""

import pytest

from extensions.manifests.objects import ObjectKey
from tests.support.bundles import config_map, crd, manifest, workload


def variables(count, value, group):
    env = [{"name": f"RELATED_IMAGE_OF_ONE_OPERAND_AMONG_MANY_{number:04}", "value": value} for number in range(count)]
    return workload(container={"env": env})


def keys(count, value, group):
    return config_map(**{f"k{number}": value for number in range(count)})


def entries(count, value, group):
    parts = [{"list": [{"a": value, "b": value}] * 10} for _ in range(count // 10)]
    return manifest(f"{group}/v1", "Widget", "sample", spec={"parts": parts})


def arguments(count, value, group):
    return workload(container={"args": [f"--{number}={value}" for number in range(count)]})


@pytest.mark.parametrize("sized", [variables, keys, entries, arguments])
def test_the_largest_pinned_object_is_created_and_wholly_changed(vault, sized):
    group = f"{vault.name}.example.com"

    def lock(count, value):
        return vault.lock_of(crd(group=group), sized(count, value, group))

    fits, too_many = 10, 10_000
    while too_many - fits > fits // 50 + 1:
        count = (fits + too_many) // 2
        fits, too_many = (count, too_many) if lock(count, "1").pinned else (fits, count)
    before, after = lock(fits, "1"), lock(fits, "2")

    for locks, expected in (([before], 201), ([after, before, lock(fits, "0")], 200)):
        [sent] = (each for each in vault.grant(*locks).objects.values() if ObjectKey.of(each) in before.pinned)
        status, reply = vault.apply(sent, dry_run=False)
        assert status == expected, (fits, reply["message"][-100:])
    assert fits >= 100
