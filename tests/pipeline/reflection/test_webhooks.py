"""Webhooks and the counts for monitoring, with a receiver on loopback."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.pipeline.bench import call, record, run
from tests.stack import Stack, free_port, wait_until
from thence import AdviceStep, InvalidInputError, Settings
from thence.pipeline.reflection.reflecting import reflect
from thence.pipeline.service import webhooks
from thence.pipeline.service.monitoring import metrics
from thence.pipeline.store import announcements, keys
from thence.pipeline.withdrawal.erasing import erase
from thence.schemas.base import now

SECRET = "whsec_" + base64.b64encode(b"a key for these tests alone").decode()
MANUAL = (Path(__file__).parents[3] / "docs/alerts.md").read_text()
CHECKER = {}
exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], CHECKER)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.append((self.path, self.headers, body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        server.settings = Settings(webhook_url=server.url, webhook_secret=SECRET)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def nothing_waits(bench):
    bench.store.redis.delete(keys.WEBHOOKS)


def paying():
    calls = [call("pay", "the card of Ottoline was declined"), call("open_wallet"), call("pay")]
    tasks = ["Pay for the lamp", "Settle a vet's bill", "Renew my passport", "Buy concert tickets"]
    return record("ottoline", tasks, 4, 4, calls=calls, user_id="ottoline")


def dated(run_id, calls):
    return [event | {"time": now()} for event in run(run_id, "Pay", calls=calls)]


def learn(bench, settings):
    reflect(bench.store, bench.resources.embedder, settings, on_demand=True)


def heard(bench, receiver):
    """What a pass of reflection, and then a delivery, bring to the receiver."""
    receiver.requests.clear()
    learn(bench, receiver.settings)
    webhooks.deliver_due(bench.store.redis, receiver.settings)
    return [json.loads(body) for *_, body in receiver.requests]


def test_a_lesson_is_announced_once_signed_and_without_words_and_so_is_its_end(
    bench, receiver, direct
):
    bench.publish(paying(), index=False)
    created = heard(bench, receiver)
    client = direct(bench.store.namespace)
    assert {(each["type"], each["data"]["lesson_id"]) for each in created} == {
        ("lesson.created", lesson.id) for lesson in client.lessons()
    }
    assert ("pay", None) in [(each["data"]["tool"], each["data"]["review"]) for each in created]
    assert sum(metrics(bench.store)["lessons"].values()) == len(created)
    for _, headers, body in receiver.requests:
        assert CHECKER["is_from_thence"](headers, body, SECRET)
        assert not CHECKER["is_from_thence"](headers, body + b" ", SECRET)
        assert not re.search(rb"(?i)ottoline|declined|lamp", body)

    bench.publish(run("more", "Check the weather", calls=[call("forecast")]), index=False)
    assert heard(bench, receiver) == []

    client.forget(user_id="ottoline")
    assert {(each["type"], each["data"]["lesson_id"]) for each in heard(bench, receiver)} == {
        ("lesson.retracted", each["data"]["lesson_id"]) for each in created
    }


def test_a_tool_that_begins_to_fail_is_announced_once(bench, receiver):
    bench.publish(dated("r1", [call("pay")] * 60), index=False)
    assert heard(bench, receiver) == []
    bench.publish(dated("r2", [call("pay", "HTTP 503")] * 12), index=False)
    [failing] = [each["data"] for each in heard(bench, receiver) if each["type"] == "tool.failing"]
    assert (failing["tool"], failing["recent_success_rate"]) == ("pay", 0.4)
    bench.publish(dated("r3", [call("pay", "HTTP 503")] * 3), index=False)
    assert "tool.failing" not in [each["type"] for each in heard(bench, receiver)]


def test_a_refused_webhook_waits_longer_each_time_follows_no_redirect_and_is_dropped_in_the_end(
    bench, receiver
):
    redis = bench.store.redis
    bench.publish(run("r", "Pay", calls=[call("pay", "declined")] * 5), index=False)
    receiver.statuses = [307, *[500] * len(webhooks.RETRY_SECONDS)]
    assert len(heard(bench, receiver)) == 1
    dues = []
    while waiting := redis.zrange(keys.WEBHOOKS, 0, -1, withscores=True):
        assert announcements.next_due(redis) is None
        [(member, due)] = waiting
        dues.append(due)
        redis.zadd(keys.WEBHOOKS, {member: 0})
        webhooks.deliver_due(redis, receiver.settings)
    waits = [(due - dues[0]) / 1e6 + webhooks.RETRY_SECONDS[0] for due in dues]
    assert waits == pytest.approx(webhooks.RETRY_SECONDS, abs=20)
    assert len({(path, headers["webhook-id"]) for path, headers, _ in receiver.requests}) == 1
    assert metrics(bench.store)["webhooks"] == {"retried": 9, "dropped": 1}


def test_nothing_is_kept_without_an_address_or_after_erasing(bench, receiver):
    bench.publish(paying(), index=False)
    learn(bench, Settings())
    assert announcements.next_due(bench.store.redis) is None

    bench.publish(run("more", "Check the weather"), index=False)
    away = Settings(webhook_url=f"http://127.0.0.1:{free_port()}", webhook_secret=SECRET)
    learn(bench, away)
    webhooks.deliver_due(bench.store.redis, away)
    waiting = bench.store.redis.zrange(keys.WEBHOOKS, 0, -1)
    assert metrics(bench.store)["webhooks"] == {"retried": len(waiting)}

    erase(bench.store)
    bench.store.redis.zadd(keys.WEBHOOKS, dict.fromkeys(waiting, 0))
    webhooks.deliver_due(bench.store.redis, receiver.settings)
    assert receiver.requests == []
    assert bench.store.redis.keys(f"{bench.store.keys.prefix}*") == []
    assert not bench.store.redis.exists(keys.WEBHOOKS)


def test_workers_deliver_by_themselves(receiver, embedder, tmp_path):
    env = {"THENCE_WEBHOOK_URL": receiver.url, "THENCE_WEBHOOK_SECRET": SECRET}
    with Stack(tmp_path, ["ingest", "beat"], **env) as stack, stack.client() as client:
        client.publish(paying())
        client.sync(searchable=False)
        reflect(client._store, embedder, receiver.settings, on_demand=True)
        wait_until(lambda: client.metrics().get("webhooks", {}).get("delivered"))
    assert json.loads(receiver.requests[0][2])["type"] == "lesson.created"


@pytest.mark.parametrize(
    ("url", "secret", "cause"),
    [
        ("https://hooks.example/x", "", "THENCE_WEBHOOK_SECRET.*at least 16 bytes"),
        ("https://hooks.example/x", "hunter2", "THENCE_WEBHOOK_SECRET.*at least 16 bytes"),
        ("https://hooks.example/x", "whsec_hunter2!", "THENCE_WEBHOOK_SECRET.*base64"),
        ("hooks.example/hunter2", SECRET, "THENCE_WEBHOOK_URL.*https://host/path"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(monkeypatch, url, secret, cause):
    monkeypatch.setenv("THENCE_WEBHOOK_URL", url)
    monkeypatch.setenv("THENCE_WEBHOOK_SECRET", secret)
    with pytest.raises(InvalidInputError, match=cause) as refusal:
        Settings.load()
    assert "hunter2" not in str(refusal.value)


def test_calls_and_stops_count_once_and_forgetting_takes_none_away(direct):
    client, about = direct(), {"lesson_id": "l", "tool": "pay", "run_id": "r"}
    events = [
        *run("r", "Pay", calls=[call("pay", "declined"), call("pay"), call("pay")]),
        AdviceStep(id="a", moment="check", stopped=True, **about),
        AdviceStep(id="b", moment="check", **about),
        AdviceStep(id="c", moment="remedy", **about),
    ]
    client.publish(events)
    client.publish(events)
    client.forget(run_id="r")
    assert client.metrics() == {
        "calls": {"error": 1, "success": 2},
        "advice": {"stop": 1, "warning": 1, "remedy": 1},
    }
