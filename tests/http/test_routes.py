import gzip
import json
import os
import re
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.http.serving import FACTS, QUESTION, base, note, segment
from thence.schemas import limits
from thence.schemas.queries import STAGES

RUN = [
    {"type": "task", "run_id": "ci/7", "task": "Ship the release"},
    {"type": "action", "run_id": "ci/7", "tool_calls": [{"name": "git/push", "error": "locked"}]},
    {"type": "action", "run_id": "ci/7", "step_number": 1, "error": "out of steps"},
    {"type": "outcome", "run_id": "ci/7", "success": False},
]


def publish(http, path, events):
    reply = http.post(f"{path}/events", json=events)
    assert reply.status_code == 202, reply.text
    assert http.post(f"{path}/sync").status_code == 204
    return reply.json()["ids"]


def test_a_job_answers_from_published_events_and_leads_back_to_them(http, here):
    assert publish(http, here, FACTS) == ["owner", "team"]
    submitted = http.post(f"{here}/jobs", json=QUESTION)
    assert submitted.status_code == 202
    job = http.get(submitted.headers["Location"], params={"wait": 60}).json()
    assert (job["status"], job["result"]["answer_entities"][0]) == ("done", "Payments")

    conclusion = job["result"]["derived_memories"][0]["id"]
    sources = http.get(f"{here}/explain/{conclusion}").json()["sources"]
    assert {source["memory"]["event_id"] for source in sources} == {"owner", "team"}
    assert http.post(f"{here}/reason", json=QUESTION).json()["cached"]

    assert http.post(f"{here}/forget", json={"id": "team"}).json()["events"] == 1
    assert http.get(f"{here}/derived").json() == []
    assert [d["id"] for d in http.get(f"{here}/derived?status=all").json()] == [conclusion]


def test_listings_give_what_the_client_gives(http, here, client):
    publish(http, here, [*FACTS, *RUN])
    expected = {
        "runs": client.runs(),
        "runs/ci%2F7/events": client.events("ci/7"),
        "runs/ci%2F7/events?limit=1&offset=1": client.events("ci/7")[1:2],
        "tools?tool=git/push": client.tool_stats("git/push"),
        "tools/git%2Fpush/trend": client.tool_trend("git/push"),
        "entities?limit=2": client.entities(limit=2),
    }
    for path, models in expected.items():
        assert models, path
        assert http.get(f"{here}/{path}").json() == [m.model_dump(mode="json") for m in models]
    assert len(http.get(f"{here}/entities/priya").json()["neighbours"]) == 2
    found = http.post(f"{here}/search", json={"text": "Who owns Billing?", "limit": 1}).json()
    assert [hit["id"] for hit in found] == ["owner"]
    assert "Priya" in http.post(f"{here}/context", json={"text": "Billing"}).json()["context"]


def test_a_question_can_be_watched_and_unwatched(http, here):
    assert http.post(f"{here}/watches", json=QUESTION).status_code == 204
    assert [each["goal"] for each in http.get(f"{here}/watches").json()] == [QUESTION["goal"]]
    assert http.post(f"{here}/unwatch", json=QUESTION).json() == {"unwatched": True}
    assert http.get(f"{here}/watches").json() == []


def test_an_export_restores_elsewhere_and_erasing_takes_no_selector(http, here):
    publish(http, here, FACTS)
    there = base(uuid.uuid4().hex)
    packed = gzip.compress(http.get(f"{here}/export").content)
    restored = http.post(f"{there}/restore", content=packed, headers={"Content-Encoding": "gzip"})
    assert restored.json()["records"] >= 2
    marked = b"\xef\xbb\xbf" + gzip.decompress(packed)
    assert http.post(f"{there}/restore", content=marked).json() == restored.json()

    assert http.post(f"{here}/erase", json={"id": "owner"}).status_code == 422
    assert http.post(f"{here}/erase?id=owner").status_code == 422
    assert http.post(f"{here}/erase").json()["events"] == 2
    assert http.get(f"{here}/memories/owner").status_code == 404
    assert http.get(f"{there}/memories/owner").status_code == 200


def test_a_dead_letter_is_listed_and_dropped(http, here):
    publish(http, here, note("first", id="twice"))
    publish(http, here, note("second", id="twice"))
    [letter] = http.get(f"{here}/dead-letters").json()
    assert http.delete(f"{here}/dead-letters/{segment(letter['id'])}").status_code == 204
    assert http.get(f"{here}/dead-letters").json() == []


def test_names_of_any_characters_stay_apart(http, client):
    odd = ["a", "a/b", "a%2Fb", "a/events", "a/../b", "a b", "a+b", "a?b#c", "a:*", "a\nb", "日本"]
    for name in odd:
        publish(http, base(client.namespace + name), note(f"in {name}", id=name))
    for name in odd:
        path = base(client.namespace + name)
        assert http.get(f"{path}/memories/{segment(name)}").json()["content"] == f"in {name}"
        assert http.get(f"{path}/status").json()["events"] == 1
    publish(http, base(".."), note("dots", id=".."))
    assert client.in_namespace("..").get("..").content == "dots"
    assert http.get("/v1/namespaces/caf%E9/runs").status_code == 400


def test_nul_and_half_a_surrogate_pair_are_cleaned(http, here):
    body = json.dumps([note("valve\0QX \ud83d failed", id="n", metadata={"\ud83d": ["\0"]})])
    assert http.post(f"{here}/events", content=body).status_code == 202
    http.post(f"{here}/sync")
    assert http.get(f"{here}/memories/n").json()["content"] == "valve\ufffdQX \ufffd failed"
    for route, field in [("search", "text"), ("context", "text"), ("reason", "goal")]:
        reply = http.post(f"{here}/{route}", content=json.dumps({field: "valve\0 \ud83d"}))
        assert reply.status_code == 200
    assert http.post(f"{here}/search", content=json.dumps({"\ud83d": 1})).status_code == 422


@pytest.mark.parametrize(
    ("route", "body", "status", "named"),
    [
        ("events", '{"type": "note"}', 422, "content"),
        ("events", '{"content": "x"}', 422, "type"),
        ("events", json.dumps([note("x"), note("y", confidence=7)]), 422, "event 2"),
        ("events", json.dumps(note("x", namespace="other")), 422, "namespace"),
        ("events", '{"type": "note", "content": "x", "confidence": NaN}', 422, "confidence"),
        ("events", "7", 422, "object"),
        ("events", "{", 400, "line 1"),
        ("events", b"\xff\xff\xff\xff\xff", 400, "UTF-8"),
        pytest.param("events", "[" * 100_000, 413, "nested", id="deep"),
        ("jobs", '{"goal": "x", "constraints": {"as_of": "soon"}}', 422, "constraints.as_of"),
        ("reason?timeout=-1", '{"goal": "x"}', 422, "timeout"),
        ("reason?timout=1", '{"goal": "x"}', 422, "timout"),
        ("forget", "{}", 422, "exactly one"),
        ("restore", '{"record": "event"}', 422, "header"),
    ],
)
def test_bad_input_is_named_and_nothing_is_stored(http, here, client, route, body, status, named):
    reply = http.post(f"{here}/{route}", content=body)
    assert reply.status_code == status
    assert named in reply.json()["detail"]
    assert client.namespace not in client.namespaces()


def test_an_error_never_repeats_a_secret(http, here):
    secret = "sk-ant-" + "a1B2" * 8
    replies = [
        http.post(f"{here}/events", json=note("x", confidence=secret, **{secret: 1})),
        http.post(f"{here}/events", content=f'{{"type": {secret}'),
        http.get(f"{here}/runs", params={"limit": secret}),
        http.get(f"{here}/memories/{secret}"),
    ]
    assert [reply.status_code for reply in replies] == [422, 400, 422, 404]
    assert not any(secret in reply.text for reply in replies)


@pytest.mark.parametrize("framing", ["declared", "chunked", "gzip"])
def test_an_oversized_body_is_refused_however_it_is_sent(http, here, framing):
    body = b"[" + b" " * limits.BATCH_BYTES + b"]"
    options = {"content": iter([body]) if framing == "chunked" else body}
    if framing == "gzip":
        options = {"content": gzip.compress(body, 1), "headers": {"Content-Encoding": "gzip"}}
    reply = http.post(f"{here}/events", **options)
    assert reply.status_code == 413
    assert f"{limits.BATCH_BYTES:,}" in reply.json()["detail"]


def test_compressed_bodies_are_read_whole_or_refused(http, here):
    def send(body, encoding="gzip"):
        return http.post(f"{here}/events", content=body, headers={"Content-Encoding": encoding})

    text = json.dumps(note("packed")).encode() + b" " * 3_000_000
    assert send(gzip.compress(text)).status_code == 202
    assert send(gzip.compress(text[:9]) + gzip.compress(text[9:])).status_code == 202
    assert send(gzip.compress(text)[:-9]).status_code == 400
    assert send(text[:40]).status_code == 400
    assert send(text[:40], "br").status_code == 415


def test_metrics_count_what_happened(http, here, client):
    publish(http, here, FACTS)
    for _ in range(2):
        http.post(f"{here}/reason", json=QUESTION)
    publish(http, here, [{"type": "action", "tool_calls": [{"name": "pay", "error": "no"}]}])
    families = text_string_to_metric_families(http.get("/metrics").text)
    ours = {
        (sample.name, *(v for k, v in sample.labels.items() if k != "namespace")): sample.value
        for family in families
        for sample in family.samples
        if sample.labels.get("namespace", client.namespace) == client.namespace
    }
    assert ours["thence_healthy",] == 1
    assert [ours["thence_calls_total", status] for status in ("error", "success")] == [1, 0]
    assert ours["thence_advice_total", "stop"] == ours["thence_lessons", "remedy"] == 0
    assert ours["thence_ingest_lag_seconds",] == 0
    assert ours["thence_answers_total", "inferred"] == 1
    assert ours["thence_done_jobs_total", "ask"] >= 1
    assert ours["thence_answers_total", "stored"] + ours["thence_answers_total", "reused"] == 1
    assert all(ours["thence_stage_seconds_sum", stage] > 0 for stage in STAGES)


@pytest.mark.skipif(not all(map(shutil.which, ["curl", "jq"])), reason="it needs curl and jq")
def test_the_manuals_first_examples_work_as_written(http, here):
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)[:2])
    script = re.sub(r"^API=.*", f"API={http.base_url.join(here)}", script)
    shown = subprocess.check_output(["sh", "-ec", script], env={**os.environ, "no_proxy": "*"})
    assert re.findall(rb'"answer_entities":\["(\w+)', shown) == [b"Payments", b"Priya"]
