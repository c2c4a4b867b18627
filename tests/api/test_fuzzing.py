"""schemathesis sends what the schema allows and what it forbids. Set FUZZ_EXAMPLES for a longer run.

No worker runs, each request is rolled back, and every address in a body is replaced with one of this test's own.
"""

import copy
import json
import os
import socket
from itertools import pairwise

import pytest
import schemathesis
import yaml
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.core.media_types import YAML_MEDIA_TYPES
from schemathesis.specs.openapi import checks

from extensions.actions.tokens import create_token
from extensions.api.openapi.document import document
from extensions.models import Catalog, ChartRepository
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package
from tests.support.registry import serving
from tests.support.uploads import add_catalog

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "3"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
EXCLUDED = {"apply"}  # its files are text, so the addresses in them cannot be replaced


@schemathesis.deserializer(*YAML_MEDIA_TYPES)  # the first of the family is asked
def yaml_stream(context, response):
    """schemathesis reads only one document, and manifests come as a stream of them."""
    return list(yaml.safe_load_all(response.content))


@pytest.fixture
def host(monkeypatch):
    """A server that has nothing. A look-up of any other name is refused, and fails the test."""
    look_up, strays = socket.getaddrinfo, []

    def loopback_only(name, *arguments, **options):
        if name != "127.0.0.1":
            strays.append(name)
            raise socket.gaierror(socket.EAI_NONAME, "Not loopback")
        return look_up(name, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    with serving(lambda request: request.answer(404)) as own:
        yield own
    assert strays == []


@pytest.fixture
def application():
    """As Django's test client does, it keeps the connection that holds the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def confined(value, addresses):
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if key not in ("preset", "in_cluster")}
    return {key: addresses[key] if key in addresses else confined(item, addresses) for key, item in kept.items()}


def existing(path, names):
    """The parameters that lead to the world's own records."""
    own = {"clusters": "lab", "catalogs": "shop", "packages": "demo", "teams": "platform", "users": "owner"}
    own |= {"{namespace}": "installer", "revisions": 1, "findings": names["finding"], "bundles": names["digest"]}
    own |= {"freezes": names["freeze"], "tokens": names["token"], "hooks": names["hookrun"], "charts": "demo"}
    steps = path.split("/")
    return {step[1:-1]: own.get(before, names["name"]) for before, step in pairwise(steps) if step.startswith("{")}


class Fuzzer:
    def __init__(self, world, host, application):
        administrator = world.people["administrator"]
        self.names, self.application, self.faults, self.succeeded = world.names, application, {}, set()
        self.headers = {"Authorization": f"Bearer {create_token(administrator, name='fuzzing')[1]}"}
        self.addresses = {
            "kubeconfig": world.names["kubeconfig"],
            **dict.fromkeys(("url", "repository", "git"), f"http://{host}/"),
            "image": f"{host}/demo:1",
            "docker_config": json.dumps({"auths": {host: {"username": "a", "password": "b"}}}),
            "mirrors": {host: host},
            "plain_http": [host],
        }
        ChartRepository.objects.update(url=self.addresses["url"])
        Catalog.objects.all().delete()  # its entries name another registry
        entry = fbc_bundle("demo", "1.0.0", image=self.addresses["image"])
        add_catalog(administrator, fbc_package("demo"), fbc_channel("demo", "1.0.0"), entry)

    def explore(self, operation):
        cases = operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)

        @seed(7)
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(cases, st.integers(0, 4))
        def send_generated(case, chance):
            if chance < 4:
                case.path_parameters = existing(operation.path, self.names)
            self.send(case)

        send_generated()

    def send(self, case):
        case.body = confined(case.body, self.addresses)
        with transaction.atomic():
            response = case.call(app=self.application, headers=self.headers)
            transaction.set_rollback(True)
        if response.status_code < 300:
            self.succeeded.add(case.operation.label)
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as group:
            causes = [str(failure)[:600] for failure in group.exceptions]
            self.faults[case.operation.label] = f"{causes} for {case.path_parameters} {case.query} {case.body!r:.500}"


def test_no_request_gets_a_server_error_or_an_answer_that_the_schema_does_not_describe(host, world, application):
    schema = schemathesis.openapi.from_dict(copy.deepcopy(document()))
    schema.app = application
    operations = [result.ok() for result in schema.get_all_operations()]
    fuzzer = Fuzzer(world, host, application)
    for operation in operations:
        if operation.definition.raw["operationId"] not in EXCLUDED:
            fuzzer.explore(operation)
    assert not fuzzer.faults, "\n\n".join(f"{label}: {fault}" for label, fault in fuzzer.faults.items())
    assert len(fuzzer.succeeded) > len(operations) / 2, "Too few requests got past the checks of their input."
