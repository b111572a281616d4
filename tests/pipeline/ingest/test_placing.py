"""Whose an event is, and what happens when senders choose the same id."""

from itertools import permutations

import pytest

from tests.direct import call, fact, stored_text, work
from tests.pipeline.withdrawal.test_withdrawal import conclude, neighbours
from thence import Message, Note, NotFoundError, Outcome, TaskStep
from thence.pipeline.store.owners import own_id
from thence.schemas.audience import NOBODY
from thence.schemas.events import Sighting


def contents(client):
    return {memory.content for memory in client.memories()}


@pytest.fixture
def three(direct):
    operator = direct()
    return operator, operator.for_user("alice"), operator.for_user("bob")


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("at_once", [True, False])
def test_a_run_takes_its_user_from_any_one_event_in_any_order(three, order, at_once):
    operator, alice, bob = three
    events = [
        Message(id="said", content="I live in Oslo", role="user"),
        call("book", "no seats", id="call"),
        TaskStep(id="task", task="Book a flight", user_id="alice"),
    ]
    batch = [events[n] for n in order]
    for each in [batch] if at_once else batch:
        operator.publish(each, run_id="r")
        operator.runs()
    assert {event.user_id for event in alice.events("r")} == {"alice"}
    assert len(alice.memories()) == len(operator.memories()) == 3
    assert alice.tool_stats() == operator.tool_stats() != []
    assert neighbours(alice, "user") == {("lives_in", "Oslo")}
    assert bob.memories() == bob.entities() == bob.runs() == bob.tool_stats() == []
    operator.forget(user_id="alice")
    assert "oslo" not in stored_text(operator)
    assert "alice" not in stored_text(operator)


@pytest.mark.parametrize("said", [Message, Note])
def test_no_user_is_shown_a_run_that_has_yet_to_name_its_user(three, said):
    operator, alice, bob = three
    operator.publish(said(id="said", content="Yorick runs billing", run_id="r"))
    operator.publish(said(content="The desk opens at nine"))
    assert contents(alice) == contents(bob) == {"The desk opens at nine"}
    assert bob.entities() == []
    for read in (lambda: bob.get("said"), lambda: bob.events("r")):
        with pytest.raises(NotFoundError):
            read()
    kept = conclude(operator, "Yorick is busy", "said")
    operator.publish(TaskStep(task="Pay a bill", run_id="r", user_id="alice"))
    assert "Yorick runs billing" in contents(alice) - contents(bob)
    assert operator.derived() == [kept]


def test_an_agent_with_no_user_reads_a_conversation_until_it_turns_out_to_be_an_agents_run(three):
    operator, _, _ = three
    nobody = operator._store.for_user(NOBODY)
    operator.publish(Message(id="said", content="Yorick runs billing", run_id="r"))
    assert list(nobody.memories.get(["said"])) == ["said"]
    assert "Yorick" in [node.name for node in nobody.graph.listed(None, 0)]
    operator.publish(call("ping", run_id="r"))
    operator.runs()
    assert (nobody.memories.get(["said"]), nobody.graph.listed(None, 0)) == ({}, [])


def test_two_users_may_choose_the_same_ids(three):
    operator, alice, bob = three
    for client, diet in ((alice, "vegan"), (bob, "kosher")) * 2:
        client.publish(
            [Note(id="diet", content=diet), Message(id="1", content=diet, run_id="chat")]
        )
    for client, diet in ((alice, "vegan"), (bob, "kosher")):
        assert client.get("diet").content == diet
        assert [event.content for event in client.events("chat")] == [diet]
    assert (len(operator.memories()), operator.dead_letters()) == (4, [])

    alice.forget("diet")
    alice.forget(run_id="chat")
    carol = operator.for_user("carol")
    for client in (alice, carol):
        client.publish([Note(id="diet", content="vegan"), Message(content="Hi", run_id="chat")])
    assert (contents(alice), contents(bob), contents(carol)) == (set(), {"kosher"}, {"vegan", "Hi"})


def test_a_user_cannot_take_an_id_that_thence_would_make_for_another(three):
    operator, alice, bob = three
    operator.publish(Note(id="diet", content="shared"))
    bob.publish(Note(id=own_id("diet", "alice"), content="planted"))
    alice.publish(Note(id="diet", content="vegan"))
    assert (alice.get("diet").content, operator.dead_letters()) == ("vegan", [])


@pytest.mark.parametrize("owner", ["alice", None])
def test_a_users_client_cannot_join_a_run_that_is_not_theirs(three, owner):
    operator, _, bob = three
    operator.publish(work("r", "agent", "Refund card 4417", True), user_id=owner)
    bob.publish([TaskStep(id="r-task", task="Mine now"), Message(content="Hi")], run_id="r")
    operator.publish(call("late", run_id="r"))
    assert contents(bob) == {"Mine now", "Hi"}
    assert [event.user_id for event in operator.events("r")] == [owner] * 4


@pytest.mark.parametrize("moved", [False, True], ids=["in place", "after an export"])
def test_an_event_with_no_user_does_not_join_a_run_that_a_users_client_began(direct, moved):
    operator = direct()
    operator.for_user("bob").publish(TaskStep(task="Mine now", run_id="nightly"))
    if moved:
        operator, old = direct(), operator
        operator.restore(old.export())
    bob = operator.for_user("bob")
    operator.publish(call("payroll", "Ann earns 4417"), run_id="nightly")
    operator.publish(Outcome(success=False), run_id="nightly")
    assert (contents(bob), bob.tool_stats()) == ({"Mine now"}, [])
    operator.forget(user_id="bob")
    operator.publish(call("payroll"), run_id="nightly")
    assert [(run.calls, run.success) for run in operator.runs()] == [(2, False)]


def test_the_operator_may_still_give_the_verdict_on_a_users_run(three):
    operator, alice, _ = three
    alice.publish(TaskStep(task="Book a flight", run_id="r"))
    operator.publish(Outcome(success=True, run_id="r"))
    assert [run.success for run in alice.runs()] == [True]


def test_an_event_that_could_be_either_of_two_users_is_shown_to_neither(three):
    operator, alice, bob = three
    for user in ("alice", "bob"):
        operator.publish(Message(content=f"I am {user}", user_id=user, run_id="session-1"))
    operator.publish(Message(content="My card is 4417", run_id="session-1"))
    assert (contents(alice), contents(bob)) == ({"I am alice"}, {"I am bob"})
    assert "My card is 4417" in contents(operator)


def test_a_log_that_is_published_again_with_its_user_counts_once_and_becomes_theirs(three):
    operator, alice, _ = three
    for client in (operator, alice):
        client.publish(work("r", "agent", "Book a flight", True))
    assert [stats.total_calls for stats in operator.tool_stats() + alice.tool_stats()] == [1, 1]


def test_a_users_fact_ends_only_their_own(three):
    operator, alice, bob = three
    operator.publish(fact("office", "office", "is_in", "Porto", exclusive=True))
    alice.publish(fact("a", "user", "lives_in", "Oslo", exclusive=True))
    bob.publish(fact("b", "user", "lives_in", "Lima", exclusive=True))
    bob.publish(fact("c", "office", "is_in", "Lima", exclusive=True, supersedes=["a", "office"]))
    assert neighbours(alice, "user") == neighbours(operator, "alice") == {("lives_in", "Oslo")}
    assert neighbours(alice, "office") == {("is_in", "Porto")}

    alice.publish(fact("b", "I", "lives_in", "Bergen", exclusive=True))
    alice.publish(Note(content="That was wrong", supersedes=["b"]))
    assert (neighbours(alice, "user"), neighbours(bob, "user")) == (set(), {("lives_in", "Lima")})


def test_a_user_is_the_one_who_speaks_as_the_user(three):
    _, alice, _ = three
    alice.publish(Message(content="I work at Halvex", speaker="Ali Berg", role="user"))
    assert alice.entity("user").name == "Ali Berg"


def test_late_events_of_a_forgotten_user_are_dropped_though_they_do_not_name_them(three):
    operator, alice, _ = three
    alice.publish(TaskStep(task="Book a flight", run_id="r"))
    operator.forget(user_id="alice")
    operator.publish(Message(content="My card is 4417", run_id="r"))
    alice.publish(Note(content="I am back"))
    assert contents(operator) == {"I am back"}


def test_a_forgotten_event_stays_so_when_it_comes_again_without_its_user(three):
    operator, _, _ = three
    said = Message(id="said", content="My card is 4417", run_id="r")
    operator.publish(said, user_id="alice")
    operator.forget("said")
    operator.publish(said)
    with pytest.raises(NotFoundError):
        operator.get("said")


@pytest.mark.parametrize("at_once", [True, False])
def test_of_several_sightings_of_one_thing_the_first_counts(direct, at_once):
    client = direct()
    reports = [
        call("hook", id="same", sighting=Sighting(marks=["span"])),
        call("transcript", id="same", sighting=Sighting()),
        call("child", sighting=Sighting(marks=["child"], unless=["span"])),
        call("grandchild", sighting=Sighting(unless=["child"])),
        call("other", sighting=Sighting(unless=["unseen"])),
    ]
    for each in [reports] if at_once else reports:
        client.publish(each, run_id="r")
    assert ({s.tool for s in client.tool_stats()}, client.dead_letters()) == ({"hook", "other"}, [])
