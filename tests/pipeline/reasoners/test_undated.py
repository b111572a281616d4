"""Events with no time of their own show no trend, whichever log is published first."""

import pytest

from tests.pipeline.bench import call, record
from thence.pipeline.lessons.drift import drift_lesson

QUESTIONS = ["Is fetch getting worse?", "Is the success rate of runs improving?"]


def publish_logs(bench, order, times=(None, None)):
    for label, time in zip(order, times, strict=True):
        calls = [call("fetch", None if label == "good" else "bad request")]
        runs = record("bot", ["Fetch {n}"], 30 * (label == "good"), 30, label, calls=calls)
        bench.publish([event | {"time": time} for event in runs], index=False)


def drifts(bench):
    return list(drift_lesson("fetch", list(bench.store.tools.calls("fetch"))))


@pytest.mark.parametrize("order", [("good", "bad"), ("bad", "good")])
def test_the_order_of_publishing_is_no_trend(bench, order):
    publish_logs(bench, order)
    for question in QUESTIONS:
        assert "no `time`, so they show no trend" in bench.ask(question).answer
    assert drifts(bench) == []
    assert [point.failures for point in bench.store.tools.trend("fetch", 4)] == [30]


def test_undated_calls_neither_hide_a_trend_nor_join_it(bench):
    publish_logs(bench, ("bad", "good"), ("2024-02-01", "2024-01-01"))
    bench.publish(record("bot", ["Fetch"], 40, 40, "later", calls=[call("fetch")]), index=False)
    assert "getting worse" in bench.ask(QUESTIONS[0]).answer
    assert ["less reliable" in each.derived.content for each in drifts(bench)] == [True]
    assert [point.failures for point in bench.store.tools.trend("fetch", 2)] == [0, 30]
