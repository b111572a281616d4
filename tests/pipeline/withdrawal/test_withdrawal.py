from datetime import UTC, datetime, timedelta

import pytest

from tests.direct import call, dump, fact, stored_text, work
from tests.stack import wait_until
from thence import (
    ActionStep,
    ChatMessage,
    DerivedMemory,
    DerivedMemoryStore,
    Entity,
    FinalAnswerStep,
    InvalidInputError,
    Message,
    Note,
    NotFoundError,
    ToolCall,
)
from thence.pipeline.withdrawal import purging
from thence.pipeline.withdrawal.selecting import Purge
from thence.schemas.reports import Removal
from thence.schemas.selectors import Selector

MARCH, APRIL, JUNE = (datetime(2024, month, 1, tzinfo=UTC) for month in (3, 4, 6))


def conclude(client, content, *sources, confidence=0.7, **fields):
    return DerivedMemoryStore(client).add(
        DerivedMemory(
            content=content,
            inference_type="deduction",
            source_memory_ids=list(sources),
            confidence_score=confidence,
            **fields,
        )
    )


def status(client, conclusion):
    return DerivedMemoryStore(client).get(conclusion.id).status


def neighbours(client, name):
    return {(each.predicate, each.name) for each in client.entity(name).neighbours}


@pytest.mark.parametrize("june_first", [False, True])
def test_an_exclusive_relation_replaces_the_earlier_until_it_is_forgotten(direct, june_first):
    client = direct()
    notes = [
        fact("march", "Ilka", "member_of", "Heron", exclusive=True, time=MARCH),
        fact("june", "Ilka", "member_of", "Otter", exclusive=True, time=JUNE),
    ]
    for note in reversed(notes) if june_first else notes:
        client.publish(note)
    assert neighbours(client, "Ilka") == {("member_of", "Otter")}
    march = client.get("march")
    assert (march.lapse(), march.lapse(APRIL), march.replaced_by) == ("replaced", None, "june")

    client.forget("june")
    assert neighbours(client, "Ilka") == {("member_of", "Heron")}


def test_relations_that_are_not_exclusive_all_stay_true(direct):
    client = direct()
    client.publish([fact("a", "Bram", "knows", "Go"), fact("b", "Bram", "knows", "SQL")])
    client.publish(fact("c", "Sefa", "reviews", "Bram"))
    assert neighbours(client, "Bram") == {("knows", "Go"), ("knows", "SQL"), ("reviews", "Sefa")}


@pytest.mark.parametrize("how", ["forget", "supersede", "replace", "expire"])
def test_a_source_that_goes_takes_every_conclusion_above_it(direct, how):
    client = direct()
    expires_at = datetime.now(UTC) + timedelta(seconds=3) if how == "expire" else None
    client.publish(fact("e", "Yorick", "runs", "billing", run_id="r", expires_at=expires_at))
    first = conclude(client, "Yorick is the contact for billing", "e")
    second = conclude(client, "Ask Yorick about invoices", first.id)
    assert {each.id for each in client.derived()} == {first.id, second.id}

    if how == "forget":
        assert client.forget(run_id="r") == Removal(events=1, memories=1, conclusions=2)
        assert "yorick" not in stored_text(client) + "".join(client.export()).lower()
    elif how == "supersede":
        client.publish(Note(content="Nobody runs billing", supersedes=["e"]))
    elif how == "replace":
        client.publish(fact("f", "Yorick", "runs", "payroll", exclusive=True))
    else:
        wait_until(lambda: datetime.now(UTC) > expires_at)
    assert client.derived() == []
    assert "its source e" in client.explain(first.id).reason
    assert client.explain(second.id).sources[0].id == first.id


def test_a_conclusion_with_other_support_goes_stale_and_is_checked_against_what_is_left(direct):
    client, notes = direct(), ["Tavi prefers Rust", "Tavi prefers Rust, again", "It rained"]
    client.publish([Note(id=f"n{n}", content=text) for n, text in enumerate(notes)])
    supported = conclude(client, "Tavi prefers Rust", "n0", "n1", confidence=0.95)
    unsupported = conclude(client, "Tavi likes Rust", "n0", "n2")
    client.publish(Note(content="That was hearsay", supersedes=["n0"]))
    assert (status(client, supported), status(client, unsupported)) == ("stale", "stale")

    conclusions = DerivedMemoryStore(client)
    verified = conclusions.verify(supported.id)
    assert (verified.status, verified.source_memory_ids) == ("active", ["n1"])
    assert verified.confidence_score < supported.confidence_score
    assert conclusions.verify(unsupported.id).status == "retracted"


def test_a_forgotten_conclusion_returns_only_on_new_independent_evidence(direct):
    client = direct()
    client.publish(Note(id="n", content="Tavi prefers Rust"))
    first = conclude(client, "Tavi prefers Rust", "n", confidence=1)
    echoes = client.publish([FinalAnswerStep(output="Tavi prefers Rust")] * 10)
    merged = conclude(client, "Tavi prefers Rust", *echoes, confidence=1)
    assert (merged.id, merged.confidence_score) == (first.id, first.confidence_score)

    client.forget(first.id)
    echoes += client.publish(FinalAnswerStep(output="Tavi prefers Rust"))
    with pytest.raises(InvalidInputError, match="was forgotten"):
        conclude(client, "Tavi prefers Rust", "n", *echoes)
    client.publish(Note(id="new", content="Tavi chose Rust for the rewrite"))
    assert conclude(client, "Tavi prefers Rust", "n", "new").status == "active"


def test_a_conclusion_is_no_surer_than_its_premise_and_never_its_own(direct):
    client = direct()
    client.publish(Note(id="n", content="Tavi prefers Rust"))
    premise = conclude(client, "Tavi likes Rust", "n", confidence=0.6)
    above = conclude(client, "Give Tavi the Rust work", premise.id, confidence=0.9)
    assert above.confidence_score == 0.6
    conclude(client, "Tavi likes Rust", "n", confidence=0.3)
    assert DerivedMemoryStore(client).get(above.id).confidence_score == 0.3
    with pytest.raises(InvalidInputError, match="its own evidence"):
        conclude(client, "Tavi likes Rust", above.id)
    with pytest.raises(InvalidInputError, match="'made-up' is not a memory"):
        conclude(client, "Tavi likes Go", "made-up")


def test_conclusions_are_listed_by_source_and_entity_and_pruned_when_weak(direct):
    client = direct()
    client.publish([Note(id="a", content="one"), Note(id="b", content="two")])
    strong = conclude(client, "first", "a", source_entities=["Odile Fenn"])
    weak = conclude(client, "second", "b", confidence=0.05)
    conclusions = DerivedMemoryStore(client)
    assert conclusions.list(source="b") == [weak]
    assert conclusions.list(entity="odile fenn") == [strong]
    assert conclusions.prune() == 1
    assert [each.id for each in conclusions.list()] == [strong.id]
    assert [each.id for each in conclusions.list("retracted")] == [weak.id]


def test_forgetting_every_run_leaves_only_tombstones_and_counters(direct):
    client = direct()
    for n in range(3):
        client.publish(work(f"r{n}", "Ana", "Tune the index", n > 0))
        client.publish(fact(f"n{n}", "Ana", "owns", f"shard-{n}", exclusive=True, run_id=f"r{n}"))
    client.publish([call("t")] * 700, run_id="r0")
    for n in range(3):
        client.forget(run_id=f"r{n}")
    prefix = client._store.keys.prefix
    left = {key.removeprefix(prefix) for key in dump(client._store.redis, f"{prefix}*")}
    waiting_for_workers = {"events", "unindexed", "wakeup:thence.ingest", "wakeup:thence.embed"}
    assert left - waiting_for_workers == {"ledger", "forgotten-runs", "state", "metrics"}


def test_what_is_forgotten_is_not_brought_back_by_delivery(direct):
    client = direct()
    client.publish([*work("r", "Ana", "Tune the index", True), Note(id="n", content="secret")])
    client.enqueue(Note(id="in-flight", content="secret"))
    for selector in ({"run_id": "r"}, {"id": "n"}, {"id": "in-flight"}):
        client.forget(**selector)
    client.publish([*work("r", "Ana", "Tune the index", True), Note(id="n", content="secret")])
    client.publish(call("late", run_id="r"))
    assert (client.tool_stats(), client.runs(), client.dead_letters()) == ([], [], [])
    assert "secret" not in stored_text(client)


def begin_forgetting(client, **selector):
    """As a caller would that dies as soon as its request is stored."""
    store = client._store
    purging.begin(store, change := store.change(), Purge.of(store, Selector(**selector)))
    assert change.commit()


def test_a_read_finishes_a_purge_whose_caller_died(direct):
    client = direct()
    client.publish([call("t")] * 700, run_id="r")
    begin_forgetting(client, run_id="r")
    assert client.tool_stats() == []


def test_forgetting_an_entity_removes_it_everywhere_and_accepts_news_of_it(direct):
    client = direct()
    prompt = [
        ChatMessage(role="user", content="Remember: Yoyo is on call"),
        ChatMessage(role="user", content="Go on"),
    ]
    client.publish(
        [
            Note(content="A new hire", entities=[Entity(name="Yorick", aliases=["Yoyo"])]),
            Note(content="ask yorick's team"),
            Message(content="Hello there", speaker="Yorick", run_id="chat"),
            call("deploy", actor="Yorick"),
            ActionStep(tool_calls=[ToolCall(name="mail", arguments={"to": "Yorick"})]),
            ActionStep(id="kept-step", run_id="r", model_input_messages=prompt),
            Note(id="kept", content="Yorickshire is a place"),
        ]
    )
    client.watch("Where is Yorick?")
    client.enqueue(Note(content="Yorick is still in the stream"))
    assert client.forget(entity="yorick").events == 6
    assert "yoyo" not in stored_text(client)
    assert "yorick" not in stored_text(client).replace("yorickshire", "")
    assert client.get("kept")
    assert client.timeline("r").steps[0].model_input_messages == prompt[1:]

    client.publish(Note(id="news", content="Yorick is back"))
    assert client.get("news")


def test_a_name_that_is_also_a_word_is_forgotten_only_as_a_name(direct):
    client = direct()
    client.publish(
        [Note(id="name", content="Bram knows Go"), Note(id="word", content="we go home")]
    )
    assert client.forget(entity="Go").events == 1
    assert client.get("word")


def test_forgetting_by_metadata_takes_only_what_matches_every_key(direct):
    client = direct()
    client.publish([Note(content="x"), call("t")], metadata={"user": 7, "app": "a"})
    client.publish(Note(id="other", content="y"), metadata={"user": 7, "app": "b"})
    assert client.forget(metadata={"user": 7, "app": "a"}).events == 2
    assert client.tool_stats() == []
    assert client.get("other")


def test_a_forgotten_step_or_note_is_removed_from_recorded_prompts(direct):
    client = direct()
    texts = ["the door code is 4417", "Known: the safe is behind the map", "Carry on"]
    prompt = [ChatMessage(role="user", content=text) for text in texts]
    client.publish(Note(id="note", content="the safe is behind the map"))
    client.publish(
        [ActionStep(id="step", observations=texts[0]), ActionStep(model_input_messages=prompt)],
        run_id="r",
    )
    client.forget("step")
    client.forget("note")
    assert client.timeline("r").steps[0].model_input_messages == prompt[2:]


def test_a_superseded_call_stops_counting_until_the_note_is_forgotten(direct):
    client = direct()
    client.publish([call("t", "boom", id="bad"), call("t")])
    client.publish(Note(id="n", content="That failure was a test", supersedes=["bad"]))
    assert client.tool_stats()[0].failures == 0
    client.forget("n")
    assert client.tool_stats()[0].failures == 1


def test_any_memory_of_an_event_names_it_for_forgetting(direct):
    client = direct()
    client.publish(ActionStep(id="a", tool_calls=[ToolCall(name="x"), ToolCall(name="y")]))
    second = next(client._store.tools.calls("y")).memory_id
    assert client.forget(second).memories == 2
    with pytest.raises(NotFoundError):
        client.get("a")


@pytest.mark.parametrize("selector", [{}, {"metadata": {}}, {"id": "a", "run_id": "b"}])
def test_forget_needs_exactly_one_selector(direct, selector):
    with pytest.raises(InvalidInputError, match="exactly one"):
        direct().forget(**selector)
