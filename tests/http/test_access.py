import json
import re
import subprocess

import pytest

from tests.http.serving import FACTS, QUESTION, base, bearer, command, note, serving
from tests.stack import Stack, free_port
from thence.pipeline.store import keys as layout

READING_POSTS = {
    "search",
    "context",
    "reason",
    "submit",
    "known",
    "sync",
    "check",
    "remedy",
    "trial",
    "guard_start",
    "guard_before",
    "guard_after",
    "preview_forget",
    "preview_rules",
}


def operations(http, namespace):
    """Every route in the OpenAPI document, so that a new one cannot go unguarded."""
    for path, methods in http.get("/openapi.json").json()["paths"].items():
        filled = re.sub(r"{\w+}", "x", path.replace("{namespace}", namespace))
        for method, operation in methods.items():
            yield method.upper(), filled, operation["operationId"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]:1234"}, 200),
        ({"Host": "localhost:1234", "Origin": "http://localhost:1234"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "rebound.example@localhost"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1234", "Origin": "http://localhost:3000"}, 403),
        ({"X-Forwarded-For": "192.0.2.1"}, 401),
        ({"Authorization": "Bearer made-up"}, 401),
    ],
)
def test_loopback_serves_only_this_machine(http, headers, status):
    assert http.get("/v1/namespaces", headers=headers).status_code == status


def test_every_route_but_health_needs_a_key(locked):
    for method, path, name in operations(locked, "any"):
        reply = locked.request(method, path)
        assert reply.status_code == (200 if name == "health" else 401), path


def test_a_key_reaches_only_its_namespaces(locked, keys, client):
    own, other = f"{client.namespace}-own", client.namespace
    client.publish(note("private"))
    headers = bearer(keys.create([own])[0])
    assert locked.post(f"{base(own)}/events", json=note("x"), headers=headers).status_code == 202

    for method, path, _ in operations(locked, other):
        if other in path or path.endswith("reindex"):
            assert locked.request(method, path, headers=headers).status_code == 403, path
    for name in (f"{own}/../{other}", f"{own}/", f"{own}\0", own.upper(), own[:-1], "*"):
        assert locked.get(f"{base(name)}/runs", headers=headers).status_code == 403
    assert locked.get("/v1/namespaces", headers=headers).json() == [own]
    metrics = locked.get("/metrics", headers=headers).text
    assert set(re.findall(r'namespace="([^"]*)"', metrics)) == {own}


def test_a_read_only_key_may_ask_but_changes_nothing(locked, keys, client, here):
    client.publish(FACTS)
    client.sync()
    headers = bearer(keys.create(None, read_only=True)[0])
    for method, path, name in operations(locked, client.namespace):
        refused = locked.request(method, path, headers=headers).status_code == 403
        assert refused == (method != "GET" and name not in READING_POSTS), path

    question = QUESTION | {"write_derived": True}
    answer = locked.post(f"{here}/reason", json=question, headers=headers).json()
    assert answer["answer_entities"][0] == "Payments"
    job = locked.post(f"{here}/jobs", json=question | {"max_results": 5}, headers=headers).json()
    client.job(job["id"]).result()
    assert client.derived(None) == []


def test_off_loopback_there_is_no_way_in_without_a_key(tmp_path):
    with Stack(tmp_path, roles=[]) as stack:

        def thence(*arguments):
            return subprocess.run(
                command(*arguments), env=stack.env, capture_output=True, text=True, timeout=60
            )

        refused = thence("serve", "--host", "0.0.0.0", "--port", str(free_port()))
        assert refused.returncode == 2
        assert "thence keys create" in refused.stderr

        secret = thence("keys", "create", "-n", "fir", "--name", "ci").stdout.strip()
        listed = thence("keys", "list", "--json").stdout
        [key] = json.loads(listed)
        assert (key["name"], key["namespaces"]) == ("ci", ["fir"])
        assert secret[-20:] not in listed + str(stack.redis.hgetall(layout.API_KEYS))

        with serving(stack.env, tmp_path, "--host", "0.0.0.0") as http:
            runs, named = f"{base('fir')}/runs", {"Host": "memory.example"}
            assert http.get(runs, headers=bearer(secret) | named).status_code == 200
            assert http.get(runs).status_code == 401
            assert http.get("/healthz").json()["problems"] == []
            assert thence("keys", "revoke", key["id"]).returncode == 0
            assert http.get(runs, headers=bearer(secret)).status_code == 401
            assert http.get(runs).status_code == 401
