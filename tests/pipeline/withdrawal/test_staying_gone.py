"""What was forgotten does not come back late, and what merely resembles it is not lost."""

from datetime import timedelta

import pytest

from tests.direct import call, stored_text
from tests.pipeline.withdrawal.test_withdrawal import conclude
from thence import ActionStep, InvalidInputError, Message, Note, TaskStep, ToolCall
from thence.pipeline.store import keeping
from thence.pipeline.values.proposals import tool_basis
from thence.schemas.base import now

SELECTORS = [{"user_id": "ann"}, {"metadata": {"account": 7}}, {"entity": "Zoé Quillon"}]


def run_of_ann(time, run_id="r"):
    envelope = {"run_id": run_id, "user_id": "ann", "metadata": {"account": 7}, "time": time}
    return [
        TaskStep(task="Refund Zoé Quillon", **envelope),
        call("refund", "no card for QUILLON, Zoe", **envelope),
    ]


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("moved", [False, True], ids=["in place", "after an export"])
def test_a_run_from_before_a_forget_is_dropped_when_it_arrives_after(direct, selector, moved):
    client, before = direct(), now()
    client.forget(**selector)
    if moved:
        client, old = direct(), client
        client.restore(old.export())
    others = TaskStep(task="Refund Zoé Varga", user_id="bob", time=before, run_id="bob's")
    client.publish([*run_of_ann(before), others])
    assert "quillon" not in stored_text(client)
    assert [run.run_id for run in client.runs()] == ["bob's"]
    assert client.metrics()["dropped_events"] == {"forgotten": 2}

    client.publish(run_of_ann(now(), "new"))
    last_year = before - timedelta(days=365)
    client.publish(Note(content="I met Zoé Quillon", user_id="ann", time=last_year))
    assert len(client.for_user("ann").memories()) == 3


def test_a_late_run_takes_with_it_what_was_stored_before_it_named_its_user(direct):
    client, before = direct(), now()
    client.publish(Message(content="My card is 4417", run_id="r"))
    client.forget(user_id="ann")
    client.publish(run_of_ann(before))
    client.publish(Message(content="It expires in June", run_id="r"))
    assert client.memories() == client.runs() == client.users() == []


@pytest.mark.parametrize("selector", SELECTORS)
def test_an_older_export_brings_back_no_question_or_letter_that_was_forgotten(direct, selector):
    client = direct()
    client.publish(Note(id="n", content="The desk opens at nine"))
    client.publish(Note(id="n", content="Zoé Quillon", metadata={"account": 7}))
    asked = {"goal": "Who is Zoé Quillon?", "constraints": {"metadata": {"account": 7}}}
    client.for_user("ann").watch(asked)
    client.watch("Who owns billing?")
    lines = list(client.export())
    client.forget(**selector)
    kept = (client.watches(), client.dead_letters())
    client.restore(lines)
    assert (client.watches(), client.dead_letters()) == kept
    assert [query.goal for query in kept[0]] == ["Who owns billing?"]


def test_a_lesson_loses_its_words_with_a_call_that_it_only_counted(direct):
    client = direct()
    client.publish(call("pay", "over the limit", id="cited"))
    client.for_user("ann").publish(call("pay"))
    conclude(client, "Keep the amount of pay at or below 4417", "cited", id="lesson")
    store = client._store
    old, change = store.conclusions.get(["lesson"])["lesson"], store.change()
    new = old.model_copy(update={"origin": "lesson", "basis": [tool_basis("pay")]})
    keeping.keep(store, change, new, old, keeping.NEVER)
    change.commit()
    client.forget(user_id="ann")
    assert "below 4417" not in "".join(client.export())
    assert "below 4417" not in stored_text(client)


SURE = [
    "Mark owns the ledger",
    "Mark paid the invoice",
    "Mark's laptop is broken",
    "Mark is away",
    "Mark and Odile met",
    "I gave Mark the invoice",
    "Ask Mark about it",
    "Thanks, Mark!",
    "Mark Fenn joined Halvex",
]
UNSURE = [
    "Mark the invoice",
    "Done. Mark it as paid",
    "Mark invoices as paid",
    "Mark resolved tickets",
    "Click Mark as Read",
    "Steps:\n- Mark all",
]


def test_what_is_not_surely_about_an_entity_is_listed_and_kept_until_confirmed(direct):
    client = direct()
    client.publish([Note(id=text, content=text) for text in [*SURE, *UNSURE, "The mark was low"]])
    action = ToolCall(name="mail", arguments={"action": "mark"})
    client.publish(ActionStep(id="call", tool_calls=[action]))
    preview, removal = client.preview_forget(entity="Mark"), client.forget(entity="Mark")
    assert (preview.events, preview.unsure) == (removal.events, removal.unsure)
    assert {each.id for each in removal.unsure} == {*UNSURE, "call"}
    assert "Mark the invoice" in [each.excerpt for each in removal.unsure]
    assert {memory.id for memory in client.memories()} == {*UNSURE, "call", "The mark was low"}

    assert client.forget(entity="Mark", unsure=True).unsure == []
    assert [memory.id for memory in client.memories()] == ["The mark was low"]
    with pytest.raises(InvalidInputError, match="only with entity"):
        client.forget(run_id="r", unsure=True)


def test_a_late_event_is_dropped_only_if_it_surely_names_the_entity(direct):
    client, before = direct(), now()
    client.forget(entity="Mark")
    client.publish([Message(content=text, time=before) for text in (SURE[0], UNSURE[0])])
    assert [memory.content for memory in client.memories()] == [UNSURE[0]]
