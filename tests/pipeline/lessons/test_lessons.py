"""What reflection draws from the record."""

import random
from collections import Counter

import pytest

from tests.logs.reading import read
from tests.pipeline.bench import call, record, run
from thence.pipeline.lessons.drift import find_shift
from thence.pipeline.reflection.drawing import draw_lessons
from thence.schemas.base import digest


def lessons(bench, containing=""):
    drawn = [each.derived for each in draw_lessons(bench.store, bench.resources.embedder)]
    assert not bench.store.memories.missing([i for each in drawn for i in each.source_memory_ids])
    return [lesson for lesson in drawn if containing in lesson.content]


def paying(label, times):
    calls = [call("pay", "card 4417 declined"), call("lookup_wallet"), call("pay")]
    return record("bot", ["Pay for order {n}"], times, times, label, calls=calls)


def test_a_failure_is_a_lesson_from_its_third_time_and_keeps_its_id(bench):
    other = run("x", "Pay", calls=[call("pay", "gateway down")])
    bench.publish(paying("a", 2) + other, index=False)
    assert lessons(bench, "fails with") == []

    bench.publish(paying("b", 1), index=False)
    (third,) = lessons(bench, "fails with")
    assert third.content == (
        "When pay fails with “card # declined”, call lookup_wallet first: that worked 3 of 3 times."
    )
    assert {"bota-0-1", "bota-1-1", "botb-0-1", "botb-0-3"} <= set(third.source_memory_ids)

    bench.publish(paying("c", 5), index=False)
    (eighth,) = lessons(bench, "fails with")
    assert "8 of 8" in eighth.content
    assert eighth.id == third.id


def test_failures_within_one_run_are_one_witness(bench):
    bench.publish(run("r", "Pay", calls=[call("pay", "declined")] * 20), index=False)
    (lesson,) = lessons(bench, "fails with")
    assert lesson.confidence_score <= 0.8


def test_who_delivers_is_learnt_for_each_kind_of_task(bench):
    database = ["Speed up the orders query", "Speed up order query {n}"]
    bench.publish(
        record("John", database, 45, 50)
        + record("Priya", database, 2, 2)
        + record("Marek", database, 10, 50)
        + record("Marek", ["Water the plants in room {n}"], 20, 20, "p"),
        index=False,
    )
    assert [lesson.content for lesson in lessons(bench, "delivers")] == [
        "John delivers on tasks like “Speed up the orders query”: 45 of 50 runs succeeded (90%).",
        "Marek delivers on tasks like “Water the plants in room 0”: "
        "20 of 20 runs succeeded (100%).",
    ]


def test_an_analogy_says_what_set_the_successes_apart_and_nothing_else_does(bench):
    task = ["Migrate service {n} to the new region"]
    bench.publish(
        record("bot", task, 6, 6, "a", calls=[call("backup"), call("migrate")])
        + record("bot", task, 0, 5, "b", calls=[call("migrate")])
        + record("bot", ["Water the plants"], 4, 8, "c", calls=[call("hose")]),
        index=False,
    )
    (analogy,) = [lesson for lesson in lessons(bench) if lesson.inference_type == "analogy"]
    assert analogy.content.startswith("Runs on tasks that mention “migrate”, “service”")
    assert "6 of 11 succeeded" in analogy.content
    assert "backup was called in 6 of 6 successful runs and 0 of 5 failed runs" in analogy.content


def test_two_runs_on_each_side_are_no_analogy(bench):
    task = ["Migrate service {n} to the new region"]
    bench.publish(
        record("bot", task, 2, 2, "a", calls=[call("backup"), call("migrate")])
        + record("bot", task, 0, 2, "b", calls=[call("migrate")]),
        index=False,
    )
    assert [lesson for lesson in lessons(bench) if lesson.inference_type == "analogy"] == []


def test_a_drop_in_a_tools_rate_is_a_lesson_with_both_rates(bench):
    bench.publish(run("r", "Fetch", calls=[call("fetch")] * 60, time="2024-03-01"), index=False)
    assert lessons(bench, "reliable") == []
    bench.publish(
        run("s", "Fetch", calls=[call("fetch", "reset"), call("fetch")] * 15, time="2024-03-02"),
        index=False,
    )
    (lesson,) = lessons(bench, "less reliable")
    assert "from 100% (60 of 60 calls) to 50% (15 of 30 calls since)" in lesson.content


def outcomes(rng, rate, calls):
    return [rng.random() < rate for _ in range(calls)]


@pytest.mark.parametrize("history", [50, 100, 400])
def test_a_drop_from_95_to_40_percent_is_flagged_within_30_calls(history):
    rng = random.Random(history)
    trials = [outcomes(rng, 0.95, history) + outcomes(rng, 0.4, 30) for _ in range(100)]
    flagged = sum(any(find_shift(t[: history + n]) for n in range(1, 31)) for t in trials)
    assert flagged >= 90


@pytest.mark.parametrize("rate", [0.2, 0.5, 0.8, 0.95])
def test_a_steady_tool_is_hardly_ever_flagged_though_checked_after_every_call(rate):
    rng = random.Random(str(rate))
    tools = [outcomes(rng, rate, 500) for _ in range(100)]
    assert sum(any(find_shift(tool[:n]) for n in range(501)) for tool in tools) <= 1


def test_a_recovery_is_noticed_too():
    shift = find_shift([False, False, True] * 30 + [True] * 40)
    assert shift.change > 0.6


def test_real_logs_give_a_lesson_for_each_recurring_failure(bench, shared_data):
    events, _ = read(shared_data / "tau-airline" / "gpt-4o-airline.json")
    bench.publish(events, index=False)
    memories = bench.store.memories.get(i for ids in bench.store.memories.all_ids() for i in ids)
    kinds = Counter((m.tool, m.error_kind) for m in memories.values() if m.error_kind)
    drawn = [e.rule for e in draw_lessons(bench.store, bench.resources.embedder) if e.rule]
    drawn = [rule for rule in drawn if rule.error_digest]
    recurring = {(tool, digest(kind)) for (tool, kind), times in kinds.items() if times >= 3}
    assert len(recurring) == 7
    assert {(rule.tool, rule.error_digest) for rule in drawn} == recurring
    assert not any("think" in rule.text or "try again" in rule.text for rule in drawn)
