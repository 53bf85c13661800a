"""Schemathesis against the OpenAPI document: whatever is sent, the reply is no 5xx."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error

from tests.harness import TOKEN

pytestmark = pytest.mark.slow
EXAMPLES = 25


def without_chores(app):
    """So that no worker starts, and no message is sent to a URL that the fuzzer made up."""

    async def serve(scope, receive, send):
        if scope["type"] == "http":
            return await app(scope, receive, send)
        for event in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{event}.complete"})
        return None

    return serve


@pytest.mark.parametrize("mode", schemathesis.GenerationMode, ids=lambda mode: mode.value)
def test_no_request_makes_the_server_fail(start_service, hosts, mode):
    service = start_service(webhook_networks="127.0.0.1")
    graph, links = service.create(size=45, rounds=1), service.create(size=30, task="link", rounds=0)
    service.work()
    service.call("POST", f"/graphs/{graph}/audit", {"size": 5})
    hook = service.call("POST", f"/graphs/{graph}/webhooks", {"url": "http://127.0.0.1/"})
    real = {
        "graph": [graph, links],
        "round": [service.rounds(graph)[0]["id"]],
        "id": ["n40"],
        "webhook": [hook["id"]],
    }
    schema = schemathesis.openapi.from_asgi("/openapi.json", without_chores(service.client.app))
    operations = [result.ok() for result in schema.get_all_operations()]
    # 503 is its answer here, where no worker has announced itself.
    operations = [each for each in operations if each.path != "/readyz"]
    statuses = set()

    def fuzz(operation):
        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), database=None)
        @given(operation.as_strategy(generation_mode=mode), st.randoms(use_true_random=False))
        def send(case, random):
            # Made-up ids would get no further than a 404.
            for name in real.keys() & (case.path_parameters or {}).keys():
                case.path_parameters[name] = random.choice(
                    [*real[name], case.path_parameters[name]]
                )
            reply = case.call(headers={"Authorization": f"Bearer {TOKEN}"})
            case.validate_response(reply, checks=[not_a_server_error])
            statuses.add(reply.status_code)

        send()

    with service.working(service.work_live):
        for operation in sorted(
            operations, key=lambda each: (each.method == "delete", -len(each.path))
        ):
            has_input = operation.query or operation.body or operation.headers
            if has_input or mode == schemathesis.GenerationMode.POSITIVE:
                fuzz(operation)
    assert {404, 422} <= statuses
    assert mode == schemathesis.GenerationMode.NEGATIVE or {200, 201, 202, 204} <= statuses
