"""Counts, shares, rankings, comparisons and trends come from the counters."""

from datetime import timedelta

import pytest

from benchmarks.figures import desk, labels, tuning
from benchmarks.figures.labels import verdict
from tests.pipeline.bench import call, note, run
from thence.pipeline.language.questions.figures.reading import read_figures
from thence.pipeline.outcomes import selection
from thence.pipeline.outcomes.glossary import glossary_of
from thence.schemas.base import now
from thence.schemas.errors import InvalidInputError
from thence.schemas.queries import ReasoningQuery

FAILED = "How many runs failed?"
UNREAD = {
    "How many runs per day on average?",
    "Do failed runs use more tokens?",
    "When search fails, what share of the time is it a timeout?",
    "When we call search, what percent of the time does it work?",
}


@pytest.fixture(scope="module")
def support(new_bench):
    bench = new_bench()
    bench.publish(desk.events(), index=False)
    return bench


@pytest.mark.parametrize("question", tuning.QUESTIONS)
def test_an_operator_gets_the_figure_that_was_asked_for_or_none(support, question):
    found = support.ask(question)
    answer = found.answer if found.status == "answered" else None
    expected = "unanswered" if question in UNREAD else "right"
    assert verdict(tuning.QUESTIONS[question], answer, found.answer_entities) == expected, answer


def test_a_figure_is_computed_and_cited_but_not_stored(bench):
    bench.publish(run("a", "Pay", "Ana", True) + run("b", "Pay", "Ana", False))
    answer = bench.ask(FAILED)
    assert answer.answer == "1 of 2 runs failed (50%)."
    assert (answer.basis, answer.source_ids, answer.conclusions) == ("computed", ["b-end"], [])


def test_a_run_with_no_outcome_neither_succeeded_nor_failed(bench):
    bench.publish([e for n in "abc" for e in run(n, "Refund", "Ana", None, [call("refund")])])
    assert bench.ask("How many runs succeeded?").answer == (
        "Insufficient evidence to answer. The runs have no outcome."
    )
    assert "succeeded" not in bench.ask("How many runs were there?").answer
    assert "3 of 3 succeeded" not in bench.ask("What worked in past runs like a refund?").answer
    bench.publish(run("d", "Refund", "Ana", True))
    assert bench.ask(FAILED).answer == "0 of 1 run failed (0%); 3 more had no outcome."


def test_what_was_never_recorded_is_not_answered_with_a_turn_of_a_run(bench):
    turn = {"type": "message", "run_id": "a", "content": "Thanks for the tokens we spend."}
    bench.publish([*run("a", "Pay", "Ana", True, [call("pay")]), turn])
    for goal in ("How many tokens did we spend?", "How long do runs take?"):
        assert bench.ask(goal).status == "insufficient_evidence"
    bench.publish([note("We spent 40,000 tokens on the pilot.")])
    assert bench.ask("How many tokens did we spend?").basis == "quoted"


def test_figures_keep_to_the_constraints_and_to_a_user(bench):
    old = now() - timedelta(days=9)
    bench.publish(
        run("a", "Pay", "Ana", False, [call("pay")], user_id="u1", metadata={"env": "prod"})
        + run("b", "Pay", "Bo", False, [call("ship", "lost")], user_id="u2", time=old)
        + run("c", "Pay", "Bo", True, [call("pay")], user_id="u2", time=old)
        + run("d", "Pay", "Bo", True, [call("pay")], time=now() + timedelta(days=3650)),
        index=False,
    )
    for constraints, expected in [
        ({}, "2 of 3"),
        ({"user_id": "u1"}, "1 of 1"),
        ({"actors": ["bo"]}, "1 of 2"),
        ({"run_ids": ["c"]}, "0 of 1"),
        ({"metadata": {"env": "prod"}}, "1 of 1"),
        ({"time_range_days": 2}, "1 of 1"),
        ({"as_of": now() - timedelta(days=1)}, "1 of 2"),
    ]:
        assert bench.ask(FAILED, **constraints).answer.startswith(expected)
    for goal in ("How many runs did user u2 have?", "How often did ship fail?"):
        assert bench.ask(goal).status == "answered"
        assert bench.ask(goal, user_id="u1").status == "insufficient_evidence"
    assert "lost" not in bench.ask("What is the most common error?", user_id="u1").answer


def test_a_figure_over_part_of_the_record_says_so(bench, monkeypatch):
    monkeypatch.setattr(selection, "MOST_RUNS", 2)
    bench.publish([e for n in "abc" for e in run(n, "Pay", "Ana", False)], index=False)
    assert bench.ask(FAILED).answer == "Among the latest 2 runs: 2 of 2 runs failed (100%)."


@pytest.mark.parametrize(
    "question",
    [
        "Where does Mina work?",
        "What's my job?",
        "Who did Mina call?",
        "How long has Mina worked here?",
        "How do I use search?",
        "What is search used for?",
        "Which tool do I use to search?",
        "Why does search fail?",
    ],
)
def test_the_same_words_do_not_make_a_question_one_of_figures(support, question):
    assert not read_figures(question, lambda: glossary_of(support.store), now())


@pytest.mark.parametrize(
    ("question", "start"),
    [
        ("How many runs did not call search but failed?", "14 of 62 runs that never called search"),
        ("How many times did we run search?", "There were 280 calls of search"),
        ("What percentage of the time does search fail?", "37 of 280 calls of search failed"),
        ("Which agent fails more often, Mina or triage-bot?", "Highest: Mina"),
        ("How many different errors are there?", "6 kinds of error"),
        ("How many tool failures did Mina have?", "31 of 206 calls by Mina failed"),
        ("How many calls per run?", "280 runs had 4.21 calls on average"),
        ("most-used tool", "Highest: lookup_order"),
        ("How many runs failed or called search?", "Insufficient"),
        ("What fraction of runs over 2500 tokens fail?", "Insufficient"),
        ("What are the last 5 runs that failed?", "Insufficient"),
        ("For refund-agent, show failed runs per user", "Insufficient"),
    ],
)
def test_a_question_is_not_taken_for_a_simpler_one(support, question, start):
    assert support.ask(question).answer.startswith(start)


def test_a_typed_request_is_counted_whatever_its_label_says(support):
    failed = [{"on": "status", "values": ["failure"]}]
    figure = {"subject": "calls", "measure": "share", "counted": failed, "grouping": "tool"}
    found = support.evidence("Who am I?", figure=figure | {"order": "highest"})
    [statement] = found.statements
    rows = [(each.name, each.counted, each.among) for each in statement.rows]
    tools = {each.tool for each in desk.CALLS}
    true = [(t, len(labels.calls(tool=t, failed=True)), len(labels.calls(tool=t))) for t in tools]
    assert rows == sorted(true, key=lambda row: -row[1] / row[2])[: len(rows)]
    assert statement.rows[0].value == rows[0][1] / rows[0][2]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"among": [{"on": "outcome", "values": ["failed"]}]}, "success, failure, unknown"),
        ({"among": [{"on": "tool"}]}, "needs `values`"),
        ({"measure": "variety"}, "need a `grouping`"),
        ({"grouping": "period"}, "needs `windows`"),
        ({"measure": "seconds", "statistic": 95}, "statistic"),
    ],
)
def test_a_typed_request_that_cannot_be_counted_says_why(fields, cause):
    with pytest.raises(InvalidInputError, match=cause):
        ReasoningQuery.parse({"figure": {"subject": "runs", **fields}})
