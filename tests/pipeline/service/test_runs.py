"""Runs and failed calls, listed as an operator narrows them."""

from datetime import timedelta

import pytest

from tests.pipeline.bench import call, run
from thence.pipeline.service.runs import failed_calls, runs
from thence.schemas.base import now

DAY = timedelta(days=1)
NO_FUNDS = call("pay", "gift card balance is not enough")


@pytest.fixture(scope="module")
def store(new_bench):
    bench = new_bench()
    bench.publish(
        run("a", "Book a flight", "Ana", True, [call("find"), call("pay")], time=now() - 3 * DAY)
        + run("b", "Book two flights", "Bo", False, [NO_FUNDS] * 2, time=now() - 2 * DAY)
        + run("c", "Refund an order", "Ana", None, [call("find", "timeout")], time=now() - DAY)
        + run("d", "Refund a seat", "Bo", False, [call("pay", "timeout")], user_id="u1"),
        index=False,
    )
    return bench.store


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "dcba"),
        ({"outcome": "success"}, "a"),
        ({"run_id": "b"}, "b"),
        ({"run_id": "b", "user_id": "u1"}, ""),
        ({"run_id": "b", "since": now() - DAY}, ""),
        ({"reverse": True}, "abcd"),
        ({"sort": "failures"}, "bdca"),
        ({"sort": "outcome", "reverse": True}, "acdb"),
        ({"outcome": "failure"}, "db"),
        ({"outcome": "unknown"}, "c"),
        ({"tool": "find"}, "ca"),
        ({"actor": "ana"}, "ca"),
        ({"error": "Gift cards"}, "b"),
        ({"error": "timeout", "tool": "pay"}, "d"),
        ({"error": "never seen"}, ""),
        ({"text": "booking flight"}, "ba"),
        ({"text": "flights BALANCES"}, "b"),
        ({"text": "timeout", "outcome": "failure"}, "d"),
        ({"text": "out"}, ""),
        ({"text": "status"}, ""),
        ({"failed_call": True}, "dcb"),
        ({"failed_call": False}, "a"),
        ({"failed_call": True, "tool": "find"}, "c"),
        ({"since": now() - 2.5 * DAY, "until": now() - DAY / 2}, "cb"),
        ({"outcome": "failure", "since": now() - DAY}, "d"),
    ],
)
def test_runs_are_narrowed_and_the_total_ignores_the_page(store, filters, expected):
    page, total = runs(store, **filters, limit=2, offset=0)
    assert ([each.run_id for each in page], total) == (list(expected[:2]), len(expected))
    assert [each.run_id for each in runs(store, **filters, offset=2)[0]] == list(expected[2:])


def test_a_user_has_only_their_own_runs(store):
    [own], total = runs(store, user_id="u1")
    assert (own.task, own.user_id, total) == ("Refund a seat", "u1", 1)
    assert runs(store.for_user("u2"), user_id="u1") == ([], 0)


def test_failed_calls_of_one_kind_come_with_their_runs(store):
    page, total = failed_calls(store, "pay", "gift card balance is not enough", limit=1)
    assert ([(each.run_id, each.task) for each in page], total) == ([("b", "Book two flights")], 2)
    assert failed_calls(store, "pay", limit=None)[1] == 3


def test_what_is_dated_in_the_future_does_not_count_yet(bench):
    later = now() + 3650 * DAY
    failing = run("now", "Pay", "Ana", None, [call("pay", "declined")] * 30)
    verdict = {"type": "outcome", "run_id": "now", "success": True, "time": later}
    ahead = run("later", "Pay", "Ana", True, [call("pay")] * 30 + [NO_FUNDS], time=later)
    bench.publish([*failing, verdict, *ahead], index=False)
    for actor in (None, "Ana"):
        stats = bench.store.tools.stats("pay", actor=actor)
        assert (stats.successes, stats.failures, stats.recent_success_rate) == (0, 30, 0)
        assert [each.kind for each in stats.common_errors] == ["declined"]
    assert runs(bench.store, outcome="success") == ([], 0)
    assert bench.store.work.next_due() == pytest.approx(later.timestamp() * 1e6, abs=400e6)
