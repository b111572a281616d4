import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.http.serving import FACTS

EXAMPLES = 6
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
WHOLE_STACK = {"reindex"}
"""It would rebuild the index under other tests."""

for media_type in ("application/x-ndjson", "application/x-protobuf"):
    schemathesis.serializer.alias(media_type, "application/octet-stream")


def test_the_document_is_valid_and_the_server_keeps_to_it(http, client):
    client.publish(FACTS)
    client.reason("Who owns Billing?")
    schema = schemathesis.openapi.from_url(str(http.base_url.join("/openapi.json")))
    schema.validate()
    operations = [result.ok() for result in schema.get_all_operations()]
    operations.sort(key=lambda operation: operation.path.endswith(("erase", "forget")))
    succeeded = set()

    for operation in operations:
        if operation.definition.raw["operationId"] in WHOLE_STACK:
            continue
        modes = (operation.as_strategy(generation_mode=m) for m in schemathesis.GenerationMode)
        valid, invalid = modes

        @seed(7)
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(valid | invalid)
        def keeps_to_it(case):
            if case.path_parameters and "namespace" in case.path_parameters:
                case.path_parameters["namespace"] = client.namespace
            if case.query:  # a wait that is made to run out is a 503, and rightly
                case.query.pop("timeout", None)
            if case.call_and_validate(checks=CHECKS).status_code < 300:
                succeeded.add(case.operation.label)

        keeps_to_it()
    assert len(succeeded) > len(operations) / 2  # so it was not only errors that were checked


def test_no_page_loads_scripts_from_elsewhere(http):
    assert [http.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]
