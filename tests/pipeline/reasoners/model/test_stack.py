"""Real workers with Claude switched on, talking to the fake."""

import json
import threading
import uuid

import pytest

from tests.fake_models import CALL_TOKENS, Fail, Say, answer, conclusion
from tests.stack import Stack, wait_until
from thence import ActionStep, Message, Note, ReasoningQuery, TaskStep, ToolCall
from thence.pipeline.store import Store
from thence.schemas.base import now

FACT = "Brisa fixed the cache."
QUESTION = "Who fixed the cache?"
SOUND = answer(conclusion(FACT, ["n1"], "Brisa|fixed|cache"))
DAILY_CALLS = 1_000


@pytest.fixture(scope="module")
def claude_stack(clean_environment, server, tmp_path_factory):
    env = server.env | {"THENCE_REASONER": "claude", "THENCE_DAILY_CALLS": str(DAILY_CALLS)}
    env["THENCE_REFLECT_EVERY_SECONDS"] = "86400"  # so that only the tests call the model
    with Stack(tmp_path_factory.mktemp("claude"), **env) as running:
        yield running


@pytest.fixture
def client(claude_stack, fake):
    with claude_stack.client(uuid.uuid4().hex) as fresh:
        yield fresh
        fresh.erase()  # so that its background work does not call the model during the next test


@pytest.fixture
def store(claude_stack, client):
    return Store(claude_stack.redis, client.namespace)


@pytest.fixture
def publish(client, store):
    def settled(*events):
        client.publish(list(events))
        client.sync()
        wait_until(lambda: not store.redis.exists(store.keys.unextracted))

    return settled


@pytest.fixture
def gate(fake):
    """Holds every answer back until it is set."""
    opened = threading.Event()
    fake.reasoning = lambda _: opened.wait(150) and SOUND
    yield opened
    opened.set()


@pytest.mark.parametrize(("cited", "rule"), [("made-up", "citation"), ("n1", "name")])
def test_an_invention_is_neither_stored_nor_answered(client, fake, publish, cited, rule):
    publish(Note(id="n1", content=FACT))
    fake.reasoning = answer(conclusion("Brisa founded Quillon.", [cited], "Brisa|founded|Quillon"))
    trace = client.reason("What has Brisa done?")
    assert (trace.reasoner, trace.status) == ("claude", "insufficient_evidence")
    assert "Quillon" not in trace.final_answer
    assert [each.rule for each in trace.rejections] == [rule]
    assert client.derived(None) == []


def test_a_source_forgotten_while_the_model_thinks_supports_nothing(client, fake, publish, gate):
    publish(Note(id="n1", content=FACT))
    job = client.submit(QUESTION)
    wait_until(lambda: fake.questions)
    client.forget(id="n1")
    gate.set()
    trace = job.result(60)
    assert trace.status == "insufficient_evidence"
    assert "Brisa" not in trace.model_dump_json()
    assert client.derived(None) == []


def test_wrapped_json_is_used_and_a_cut_off_reply_fails_visibly(client, fake, publish):
    publish(Note(id="n1", content=FACT))
    fake.reasoning = f"Checked {{two}} notes:\n```json\n{json.dumps(SOUND)}\n```"
    assert [each.content for each in client.reason(QUESTION).derived_memories] == [FACT]

    before = client.status().spend.tokens
    fake.reasoning = Say(json.dumps(SOUND)[:-20], "max_tokens")
    trace = client.reason("What did Brisa fix?")
    assert "cut short" in trace.fallback_reason
    assert (
        trace.token_usage.total_tokens == client.status().spend.tokens - before == 6 * CALL_TOKENS
    )


def test_a_passing_failure_is_retried_through_the_queue(client, fake, publish):
    publish(Note(id="n1", content=FACT))
    fake.script.extend([Fail(529), Fail(529), SOUND])
    fake.reasoning = SOUND
    trace = client.reason(QUESTION)
    assert (trace.reasoner, trace.final_answer) == ("claude", FACT)
    assert len(fake.questions) == 6
    assert trace.token_usage.total_tokens == 4 * CALL_TOKENS


def test_verification_that_always_times_out_stays_within_the_budget(client, fake, publish, store):
    fake.reasoning = SOUND
    publish(Note(id="n1", content=FACT))
    [stored] = client.reason(QUESTION).derived_memories
    publish(Note(id="n2", content="Brisa fixed the cache again on Friday."))
    store.redis.hset(store.keys.spend(now().date()), "calls", DAILY_CALLS - 5)
    fake.calls.clear()
    fake.reasoning = Fail(408)

    for _ in range(100):
        client.reflect()
    status = client.status()
    assert 3 <= len(fake.calls) <= 5
    assert status.state == "degraded"
    assert "408" in status.spend.degraded
    assert status.spend.max_calls == DAILY_CALLS
    assert stored.id in [each.id for each in client.derived()]


def test_events_are_searchable_while_the_model_is_down_and_extraction_catches_up(client, fake):
    fake.extraction = Fail(400)
    notes = [Note(id=f"n{n}", content=f"lately the kiln{n} leans on the flue") for n in range(3)]
    client.publish(notes)
    client.sync()
    wait_until(lambda: client.status().state == "degraded")
    assert {hit.id for hit in client.search("the flue")} == {"n0", "n1", "n2"}

    def read(item):
        relation = {"subject": item["text"].split()[2], "predicate": "needs", "object": "flue"}
        return {"number": item["number"], "relations": [relation]}

    def extracted(note):
        return [fact.subject for fact in client.get(note.id).relations if fact.origin == "model"]

    fake.extraction = lambda call: {"memories": [read(item) for item in call.items]}
    wait_until(lambda: list(map(extracted, notes)) == [["kiln0"], ["kiln1"], ["kiln2"]])
    assert client.status().spend.degraded is None


def test_a_queue_of_slow_questions_does_not_hold_up_a_new_event(client, fake, publish, gate):
    publish(Note(id="n1", content=FACT))
    jobs = [client.submit(f"Who fixed the cache in week {n}?") for n in range(200)]
    wait_until(lambda: len(fake.questions) >= 3 * client.settings.jobs_in_flight)
    client.publish(Note(id="late", content="Odile owns the ledger service."))
    client.sync()
    assert client.search("ledger service")[0].id == "late"
    assert not any(job.status == "done" for job in jobs)


def test_a_repeated_question_makes_no_call_even_after_unrelated_events(client, fake, publish):
    fake.reasoning = SOUND
    publish(Note(id="n1", content=FACT))
    first, second = client.reason(QUESTION), client.reason(QUESTION)
    publish(
        Note(content="Lunch is at noon on Fridays."),
        TaskStep(task="Book a flight to Oslo", run_id="r1"),
        ActionStep(step_number=1, tool_calls=[ToolCall(name="book", status="error")], run_id="r1"),
    )
    third = client.reason(QUESTION)
    client.reflect()
    assert len(fake.questions) == 3
    assert [trace.cached for trace in (first, second, third)] == [False, True, True]
    assert [d.confidence_score for d in third.derived_memories] == [0.7]


def test_one_question_asked_several_times_at_once_reaches_the_model_once(client, fake, publish):
    fake.reasoning = SOUND
    publish(Note(id="n1", content=FACT))
    traces = [job.result() for job in [client.submit(QUESTION) for _ in range(4)]]
    assert len(fake.questions) == 3
    assert sorted(trace.cached for trace in traces) == [False, True, True, True]


def test_a_fallback_answer_ends_when_the_model_is_back(client, fake, publish):
    publish(Note(id="n1", content=FACT))
    fake.reasoning = Fail(403)
    trace = client.reason(QUESTION)
    assert trace.reasoner == "evidence"
    assert "403" in trace.fallback_reason
    fake.reasoning = SOUND
    wait_until(lambda: client.reason(QUESTION).reasoner == "claude")


def test_a_token_in_a_tool_call_never_reaches_the_model(client, fake, publish):
    secret = "Bearer abc123def456ghi789"
    call = ToolCall(name="fetch_report", arguments={"h": secret}, status="error", error=secret)
    publish(
        TaskStep(task=f"Fetch the report with {secret}", run_id="r1"),
        ActionStep(step_number=1, tool_calls=[call], run_id="r1"),
    )
    client.reason(ReasoningQuery(goal=f"Why did fetch_report fail with {secret}?"))
    assert "[REDACTED]" in json.dumps(fake.questions[0].items)
    assert "abc123" not in json.dumps([each.body for each in fake.calls])


def test_what_a_model_takes_for_outdated_is_never_hidden_but_given_with_the_later_words(
    client, fake, publish
):
    def mark_all(call):
        every = list(range(50))
        return {"memories": [{"number": i["number"], "replaces": every} for i in call.items]}

    def says(user, text, day):
        return Message(id=f"{user}{day}", content=text, user_id=user, time=f"2024-01-0{day}")

    publish(says("ada", "I take the bus to work.", 1), says("bo", "I walk to work.", 1))
    publish(says("ada", "I have a cat. I like tea.", 2))
    fake.extraction = mark_all
    publish(says("ada", "The bicycle gets me to the office.", 3))
    offered = [each["text"] for each in fake.calls[-1].block("earlier")]
    assert offered == ["I have a cat. I like tea.", "I take the bus to work."]

    def answer():
        fake.reasoning = Fail(400)  # so that the memories are quoted
        return client.for_user("ada").reason("What do I like to drink?").final_answer

    assert len(client.memories()) == 4
    assert answer().index("The bicycle") < answer().index("I have a cat. I like tea.")
    client.for_user("ada").forget("ada3")
    assert "bicycle" not in answer()


def test_a_proposed_condition_is_kept_only_if_the_stored_calls_bear_it_out(client, fake, publish):
    """Each word is too rare for the search. Only a reader sees that those which fail are fruit."""
    fruit = ["apple", "pear", "plum", "cherry", "melon", "grape", "lemon", "peach", "mango", "fig"]
    goods = ["nail", "rope", "brick", "candle", "towel", "chair", "lamp", "paper", "soap", "pen"]
    goods += ["mug", "plate", "spoon", "wire"]
    calls = [{"arguments": {"label": f"one {each}"}, "error": "perishable"} for each in fruit]
    calls += [{"arguments": {"label": f"one {each}"}, "status": "success"} for each in goods]
    steps = (ActionStep(tool_calls=[ToolCall(name="ship", **each)]) for each in calls * 3)
    publish(*(step.model_copy(update={"run_id": f"r{n}"}) for n, step in enumerate(steps)))

    def proposed(advice, values):
        return {"tests": [{"kind": "has_word", "argument": "label", "values": values}]} | advice

    wrong = proposed({"advice": "Do not ship anything"}, ["one"])
    fake.reasoning = {"conditions": [wrong, proposed({"advice": "Do not ship fruit"}, fruit)]}
    client.reflect()
    [lesson] = client.lessons()
    assert lesson.text.startswith("Do not ship fruit: it failed 30 of 30 times")
    assert client.check({"name": "ship", "arguments": {"label": "a ripe fig"}})
    assert client.check({"name": "ship", "arguments": {"label": "one nail"}}) is None

    asked = len(fake.calls)
    publish(ActionStep(run_id="more", tool_calls=[ToolCall(name="ship", **calls[0])]))
    client.reflect()
    assert client.lessons()[0].failures == 31
    assert not [each for each in fake.calls[asked:] if each.block("failure")]
