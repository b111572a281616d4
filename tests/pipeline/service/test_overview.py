"""This period against the last, and what to fix first."""

from datetime import timedelta

import pytest

from thence import InvalidInputError
from thence.pipeline.lessons.attempts import read_attempts
from thence.pipeline.lessons.episodes import stored_episodes
from thence.pipeline.service import overview
from thence.pipeline.service.overview.fixes import suggest
from thence.schemas.base import digest, now
from thence.schemas.lessons import Rule

DAY = timedelta(days=1)


def run(name, days_ago, *errors, success=None, tokens=None, tool="pay", **envelope):
    """A run with a step for each of `errors`. None is a call that worked."""
    usage = tokens and {"input_tokens": tokens}
    calls = (
        {
            "name": tool,
            "arguments": {"card": name},
            "status": "error" if e else "success",
            "error": e,
        }
        for e in errors
    )
    events = [{"type": "task", "task": f"Task {name}"}]
    events += [
        {"type": "action", "step_number": n, "tool_calls": [call], "token_usage": usage}
        for n, call in enumerate(calls)
    ]
    events += [{"type": "outcome", "success": success}] * (success is not None)
    time = None if days_ago is None else now() - days_ago * DAY
    return [event | {"run_id": name, "time": time} | envelope for event in events]


def many(count, name, *arguments, **fields):
    return [event for n in range(count) for event in run(f"{name}{n}", *arguments, **fields)]


def test_this_period_is_compared_with_the_one_before(direct):
    client = direct()
    client.publish(many(10, "old", 9.5, "declined", "declined", success=False, tokens=100))
    client.publish(many(9, "new", 1.5, None, success=True, tokens=200))
    client.publish(run("bad", 0.5, "declined", success=False, tokens=210))
    client.publish(run("ancient", 20, "declined"))
    client.publish({"type": "message", "content": "Hi", "run_id": "talk", "time": now() - DAY})
    found = client.overview()
    assert (found.current.runs, found.previous.runs, found.undated.runs) == (10, 10, 0)
    assert (found.current.success_rate, found.previous.success_rate) == (0.9, 0)
    assert {name: (c.difference, c.verdict) for name, c in found.changes.items()} == {
        "success_rate": (0.9, "better"),
        "failed_calls_per_run": (-1.9, "better"),
        "tokens_per_run": (1, "unclear"),
    }
    assert [step.runs for step in found.chart] == [0, 0, 0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 9, 1]
    [cause] = found.causes
    assert (cause.calls, cause.previous_calls, cause.tokens, cause.failed_runs) == (1, 20, 210, 1)
    assert client.overview(30).current.runs == 21
    assert (
        client.overview(until=now() - 7 * DAY).changes["failed_calls_per_run"].verdict == "unclear"
    )


def test_causes_are_ranked_by_calls_and_tokens_and_show_real_calls(direct):
    client = direct()
    client.publish(many(4, "cheap", 1, "card 17 was declined", tokens=10))
    client.publish(many(2, "dear", 1, "no such order", tokens=5_000, tool="refund"))
    client.publish(run("loop", 2, *["locked"] * 3, tokens=10))
    found = client.overview(causes=2)
    ranked = [(each.tool, each.calls, each.runs, each.tokens) for each in found.causes]
    assert (ranked, found.total_causes) == ([("refund", 2, 2, 10_000), ("pay", 4, 4, 40)], 3)
    latest, *_ = examples = found.causes[1].examples
    assert len({each.run_id for each in examples}) == 3
    assert latest.arguments == {"card": latest.run_id}
    assert "card 17 was declined" in latest.content


def test_a_red_test_is_no_waste_and_an_outage_is_no_mistake(direct):
    client = direct()
    client.publish(many(5, "red", 1, "3 failed, 41 passed in 2.1s", tool="pytest"))
    client.publish(many(3, "away", 1, "503 Service Unavailable") + run("bad", 1, "declined"))
    natures = [(each.nature, each.calls) for each in client.overview().causes]
    assert natures == [("outage", 3), ("mistake", 1), ("report", 5)]


def test_with_no_lesson_an_error_is_warned_of_unless_it_is_one_users(direct):
    client = direct()
    client.publish(many(4, "own", 1, "overdrawn at the clinic", user_id="ann"))
    client.publish(many(3, "any", 1, "not enough seats"))
    own, shared = client.overview().causes
    assert own.fixes == []
    assert [(fix.lesson_id, "“not enough seats”" in fix.text) for fix in shared.fixes] == [
        (None, True)
    ]


def test_each_sentence_covers_most_of_the_calls_that_are_left(direct):
    client = direct()
    client.publish([event for card in "abcdef" for event in run(card, 1, "declined")])
    failed = read_attempts(stored_episodes(client._store, list("abcdef")), {"pay"})["pay"]

    def rule(cards, kind="precondition", error="declined"):
        condition = [{"kind": "is", "argument": "card", "values": list(cards)}]
        about = {"tool": "pay", "error_digest": digest(error)}
        return Rule(kind=kind, advice=cards, lesson_id=cards, condition=condition, **about)

    idle = [rule("z"), rule("abcdef", error="locked"), rule("mend", "remedy")]
    fixes, _ = suggest(failed, [rule("ab"), rule("abc"), rule("de"), rule("f"), *idle])
    assert [(fix.text, fix.share) for fix in fixes] == [("abc", 3 / 6), ("de", 2 / 6)]
    assert [(fix.text, fix.share) for fix in suggest(failed, idle)[0]] == [("mend", None)]


def test_runs_with_no_time_of_their_own_show_no_trend(direct):
    client = direct()
    client.publish(many(3, "undated", None, "declined", success=False))
    found = client.overview()
    assert (found.undated.runs, found.current.runs, found.chart, found.changes) == (3, 0, [], {})
    client.publish(run("old", 9, None, success=True))
    found = client.overview()
    assert (found.changes, sum(step.runs for step in found.chart)) == ({}, 1)
    assert [(each.calls, each.previous_calls) for each in found.causes] == [(3, None)]


def test_old_logs_are_shown_up_to_their_latest_run(direct):
    client = direct()
    client.publish(run("last", 400, None) + run("earlier", 410, None) + run("ahead", -30, None))
    found = client.overview()
    assert (found.current.runs, found.previous.runs) == (1, 1)
    assert client.overview(until=now()).current.runs == 0


def test_a_user_or_an_agent_has_only_their_own_runs(direct):
    client = direct()
    client.publish(run("a", 1, "Ann is overdrawn", user_id="ann", actor="Teller"))
    client.publish(run("b", 1, "declined", user_id="bo"))
    assert [each.error for each in client.for_user("bo").overview().causes] == ["declined"]
    assert [each.error for each in client.overview(actor="teller").causes] == ["Ann is overdrawn"]


def test_of_very_many_runs_an_even_sample_is_read(direct, monkeypatch):
    monkeypatch.setattr(overview, "RUNS_READ", 4)
    client = direct()
    client.publish(many(6, "new", 1, None) + many(6, "old", 8, None))
    found = client.overview()
    assert (found.one_run_in, found.current.runs, found.previous.runs) == (3, 2, 2)


@pytest.mark.parametrize("scope", [{"days": 0}, {"until": "soon"}, {"until": "0001-01-03"}])
def test_a_period_that_cannot_be_is_refused_by_name(direct, scope):
    with pytest.raises(InvalidInputError, match=next(iter(scope))):
        direct().overview(**scope)
