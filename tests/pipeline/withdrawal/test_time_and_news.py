"""A fact counts from its own time, and a conclusion ends when later words end its source."""

from datetime import timedelta

import pytest

from tests.direct import fact
from tests.pipeline.withdrawal.test_withdrawal import conclude, neighbours, status
from tests.stack import wait_until
from thence import Message, Note
from thence.schemas.base import now
from thence.schemas.memories import NOTE_SKEW


def test_a_fact_dated_in_the_future_neither_counts_nor_replaces_until_then(direct):
    client = direct()
    client.publish([fact("now", "Ilka", "member_of", "Heron"), Note(id="old", content="x")])
    drawn = conclude(client, "Ask Heron", "now")
    later = fact("later", "Ilka", "member_of", "Otter", exclusive=True, supersedes=["old"])
    client.publish(later, time="2999-01-01")
    assert neighbours(client, "Ilka") == {("member_of", "Heron")}
    assert ({m.id for m in client.memories()}, status(client, drawn)) == ({"now", "old"}, "active")

    client.publish(
        later.model_copy(update={"id": "soon"}), time=now() + NOTE_SKEW + timedelta(0, 1)
    )
    wait_until(lambda: client.derived() == [])
    assert neighbours(client, "Ilka") == {("member_of", "Otter")}
    assert [memory.id for memory in client.memories()] == ["soon"]


@pytest.mark.parametrize(
    ("first", "later", "fate"),
    [
        ("Odile owns billing.", "Odile no longer owns billing.", "stale"),
        ("Odile owns billing.", "Bram took over billing.", "stale"),
        ("I live in Berlin.", "We moved to Hamburg last week!", "stale"),
        ("I drive a Civic.", "Sold the Civic and bought a Tesla.", "stale"),
        ("Odile owns billing.", "Odile now also owns payroll.", "active"),
        ("Odile owns billing.", "Bram no longer owns payroll.", "active"),
        ("I eat meat.", "I don't eat meat.", "stale"),
        ("I play tennis.", "I quit tennis last month.", "stale"),
        ("I drive a Civic.", "I haven't sold the Civic.", "active"),
        ("I drive a Civic.", "Bought new tyres for the Civic.", "active"),
        ("My sister drives a Civic.", "Sold the Civic.", "active"),
        ("I speak Dutch.", "I now speak Polish too.", "active"),
    ],
)
def test_a_conclusion_goes_once_its_own_user_plainly_says_otherwise(direct, first, later, fate):
    operator = direct()
    alice = operator.for_user("alice")
    alice.publish(Message(id="first", content=first, role="user"))
    drawn = conclude(alice, f"So: {first}", "first")
    above = conclude(alice, "And more follows", drawn.id)
    operator.for_user("bob").publish(Message(content=later, role="user"))
    assert status(alice, drawn) == "active"
    alice.publish(Message(content=later, role="user"))
    assert status(alice, drawn) == fate
    assert (above in alice.derived()) == (fate == "active")
