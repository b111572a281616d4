"""The reasoner behind real workers, where conclusions are stored and withdrawn."""

import pytest

from tests.pipeline.bench import call, fact, record
from thence import ReasoningConstraints, ReasoningQuery

APRIL = ReasoningConstraints(as_of="2024-04-15T00:00:00Z")


@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_exclusive_fact_answers_and_the_earlier_one_answered_then(client, order):
    moves = [
        fact("Ilka", "member_of", "Heron", exclusive=True, time="2024-03-01T00:00:00Z"),
        fact("Ilka", "member_of", "Otter", exclusive=True, time="2024-06-01T00:00:00Z", id="june"),
    ]
    client.publish(moves[::order])
    client.sync()
    goal = "Which team is Ilka a member of?"
    assert client.reason(ReasoningQuery(goal=goal, constraints=APRIL)).answer_entities == ["Heron"]
    for question in (goal, "Tell me about Ilka"):
        answer = client.reason(question).final_answer
        assert "Otter" in answer
        assert "Heron" not in answer
    assert client.reason("Who is a member of Heron?").status == "insufficient_evidence"

    client.forget(id="june")
    client.sync()
    assert client.reason(goal).answer_entities == ["Heron"]


def test_a_question_does_not_find_its_own_conclusion_or_its_paraphrases(client):
    client.publish(fact("Odile", "owns", "billing", id="note"))
    client.sync()
    first = client.reason("Who owns billing?")
    client.reason("Who looks after billing?")
    client.publish(fact("Bram", "knows", "Go"))
    client.sync()
    again = client.reason("Who owns billing?")
    assert [hit.id for hit in again.evidence] == ["note"]
    assert again.cached
    assert again.derived_memories[0].confidence_score == first.derived_memories[0].confidence_score


def test_a_lesson_is_found_from_a_task_that_needs_it(client):
    failing = [call("update_booking", "gift card balance is not enough")]
    client.publish(record("bot", ["Move my flight to day {n}"], 0, 4, calls=failing))
    client.sync()
    client.reflect()
    client.sync()
    assert "4 of its 4 calls" in client.context("change my flight and pay by gift card")
    assert "gift card" not in client.context("rotate the TLS certificates")
