"""A correction takes the place of the old words, which never return."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.direct import fact, stored_text
from tests.pipeline.withdrawal.test_withdrawal import conclude, neighbours
from thence import Entity, InvalidInputError, Message, Note
from thence.schemas.base import now

ODILE, MARTA = "Odile owns the ledger service", "Marta owns the ledger service"


def contents(client):
    return [memory.content for memory in client.memories()]


@pytest.mark.parametrize("user_id", [None, "ann"])
@pytest.mark.parametrize("moved", [False, True], ids=["in place", "after an export"])
def test_the_old_words_do_not_return_when_the_correction_is_forgotten(direct, user_id, moved):
    client = direct()
    client.publish(Note(id="n", content=ODILE, time="2024-03-01", user_id=user_id))
    conclude(client, "Ask Odile", "n")
    new = client.correct("n", MARTA)
    assert (contents(client), client.get("n").replaced_by, client.derived()) == ([MARTA], new, [])
    if moved:
        client, old = direct(), client
        client.restore(old.export())
    client.forget(new)
    client.publish(Note(id="n", content=ODILE, time="2024-03-01", user_id=user_id))
    assert contents(client) == client.entities() == client.dead_letters() == []
    assert client.get("n").corrected
    assert client.get("n").lapse(datetime(2024, 4, 1, tzinfo=UTC)) == "replaced"
    with pytest.raises(InvalidInputError, match="was forgotten"):
        client.correct("n", MARTA)


def test_an_export_from_after_a_correction_makes_it_in_a_namespace_from_before(direct):
    client, earlier = direct(), direct()
    client.publish(Note(id="n", content=ODILE))
    earlier.restore(client.export())
    new = client.correct("n", MARTA)
    earlier.restore(client.export())
    earlier.forget(new)
    assert contents(earlier) == []


def test_a_corrected_message_keeps_its_speaker_role_time_and_place(direct):
    client = direct()
    turns = [
        ("user", "Ann", "Where is it?"),
        ("assistant", "Bot", "In Oslo"),
        ("user", "Ann", "OK"),
    ]
    client.for_user("ann").publish(
        [Message(id=f"m{n}", role=r, speaker=s, content=c) for n, (r, s, c) in enumerate(turns)],
        run_id="chat",
        time="2024-03-01T09:00+09:00",
        metadata={"via": "web"},
    )
    old, new = client.get("m1"), client.get(client.correct("m1", "In Bergen"))
    for field in ("kind", "role", "speaker", "time", "utc_offset", "run_id", "user_id", "metadata"):
        assert getattr(new, field) == getattr(old, field)
    assert not new.independent
    shown = [(event.role, event.content) for event in client.events("chat")]
    assert shown == [("user", "Where is it?"), ("assistant", "In Bergen"), ("user", "OK")]
    assert [event.corrects for event in client.events("chat")] == [None, "m1", None]
    client.forget(run_id="chat")
    assert "oslo" not in stored_text(client)


def test_a_corrected_note_keeps_its_expiry_and_the_entities_that_it_still_names(direct):
    client, end = direct(), now() + timedelta(days=1)
    entities = [Entity(name="Odile", type="Person"), Entity(name="ledger", type="Service")]
    client.publish(Note(id="n", content=ODILE, expires_at=end, entities=entities))
    new = client.get(client.correct("n", MARTA))
    assert (new.expires_at, new.entities) == (end, entities[1:])


def test_what_the_old_words_had_ended_stays_ended(direct):
    client = direct()
    client.publish(Note(id="porto", content="The office is in Porto"))
    client.publish(Note(id="lisbon", content="The office is in Lisbn", supersedes=["porto"]))
    for id, team, time in [("march", "Heron", "2024-03-01"), ("june", "Oter", "2024-06-01")]:
        client.publish(fact(id, "Ilka", "member_of", team, exclusive=True, time=time))
    client.correct("lisbon", "The office is in Lisbon")
    client.correct("june", "Ilka is a member of Otter")
    assert contents(client) == ["The office is in Lisbon", "Ilka is a member of Otter"]
    assert neighbours(client, "Ilka") == {("member_of", "Otter")}
    with pytest.raises(InvalidInputError, match="has been replaced by"):
        client.correct("porto", "The office is in Braga")


def test_of_two_corrections_the_later_stands_and_a_retry_changes_nothing(direct):
    client = direct()
    client.enqueue(Note(id="n", content=ODILE))
    first = client.correct("n", MARTA)
    assert client.correct("n", MARTA) == first
    client.correct("n", "Bram owns it")
    last = client.correct(first, "Sefa owns it")
    assert (contents(client), client.get("n").replaced_by) == (["Sefa owns it"], last)


def test_corrections_made_at_once_leave_one_standing(direct):
    client = direct()
    client.publish(Note(id="n", content=ODILE))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: client.correct("n", f"Team {n} owns it"), range(4)))
    assert len(contents(client)) == 1


def test_a_correction_is_redacted(direct):
    client = direct()
    client.publish(Note(id="n", content="Unpack it"))
    client.correct("n", "Unpack it with unzip -P TulipHarbour a.zip")
    assert "tulip" not in stored_text(client)
