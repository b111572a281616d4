"""Asking, asking again, and what withdrawal does to answers. Real workers throughout."""

import asyncio
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from celery import Celery

import thence
from tests.direct import call, dump, fact, stored_text, work
from tests.stack import wait_until
from thence import (
    AsyncClient,
    Client,
    DerivedMemoryStore,
    FinalAnswerStep,
    InvalidInputError,
    JobFailedError,
    MemoryReasoner,
    Note,
    NotFoundError,
    ReasoningQuery,
    UnavailableError,
)
from thence.pipeline.index.embedder import Embedder
from thence.pipeline.jobs.results import stored_answer
from thence.pipeline.reflection import drawing
from thence.pipeline.reflection.reflecting import reflect
from thence.schemas.queries import STAGES

BILLING = "Who runs billing?"
DATABASE = "Who can help with database optimization?"


def tell(client, *events):
    client.publish(events)
    client.sync()


def record(client, actor, successes, failures, start=0):
    results = [True] * successes + [False] * failures
    runs = (
        work(f"{actor}-{n}", actor, "Optimize a slow database query", success)
        for n, success in enumerate(results, start)
    )
    tell(client, *(event for run in runs for event in run))


def test_a_question_runs_six_stages_and_stores_what_it_concludes(client):
    tell(client, fact("n", "Yorick", "runs", "billing"))
    trace = client.reason(BILLING)
    assert [step.stage for step in trace.steps] == list(STAGES)
    assert (trace.status, trace.answer_entities, trace.cached) == ("answered", ["Yorick"], False)
    assert client.derived() == trace.derived_memories
    (source,) = client.explain(trace.derived_memories[0].id).sources
    assert source.content == "Yorick runs billing"


def test_asking_again_needs_no_job_and_adds_no_confidence(client):
    tell(client, fact("n", "Yorick", "runs", "billing"))
    first = client.reason(BILLING)
    client.sync()
    again = client.reason(BILLING)
    assert (again.cached, again.final_answer) == (True, first.final_answer)
    assert client.metrics()["answers"] == {"inferred": 1, "stored": 1}

    for depth in (1, 2, 3):
        client.submit(ReasoningQuery(goal=BILLING, reasoning_depth=depth)).result()
    (merged,) = client.derived()
    assert merged.confidence_score == first.derived_memories[0].confidence_score


def test_unrelated_events_do_not_make_infer_run_again(client):
    tell(client, fact("n", "Yorick", "runs", "billing"))
    client.reason(BILLING)
    tell(client, Note(content="The cafeteria serves lentil soup on Tuesdays"))
    assert client.reason(BILLING).cached
    assert client.metrics()["answers"] == {"inferred": 1, "reused": 1}


def test_a_small_move_refreshes_the_figures_and_a_large_one_changes_the_answer(client):
    record(client, "John", 45, 5)
    record(client, "Marek", 10, 20)
    assert "45 of 50" in client.reason(DATABASE).final_answer

    record(client, "John", 1, 0, start=50)
    refreshed = client.reason(DATABASE)
    assert refreshed.cached
    assert "46 of 51" in refreshed.final_answer
    assert "46 of 51" in client.explain(refreshed.derived_memories[0].id).content

    record(client, "John", 0, 60, start=51)
    record(client, "Marek", 60, 0, start=30)
    changed = client.reason(DATABASE)
    assert (changed.cached, changed.answer_entities[0]) == (False, "Marek")
    assert client.explain(refreshed.derived_memories[0].id).status == "retracted"
    client.sync()
    assert stored_answer(client._store, client.settings, changed.query) is not None


def test_the_read_after_a_forget_does_not_use_what_was_forgotten(client):
    tell(client, fact("n", "Yorick", "runs", "billing"))
    job = client.submit(BILLING)
    assert "Yorick" in job.result().final_answer
    client.sync()

    client.forget("n")
    assert "yorick" not in stored_text(client)
    assert client.reason(BILLING).status == "insufficient_evidence"
    assert "Yorick" not in job.result().model_dump_json()
    assert (client.search(BILLING), client.context(BILLING), client.derived()) == ([], "", [])


def test_a_forgotten_task_goes_from_the_traces_of_its_calls(client):
    tell(client, *work("r", "Ana", "Refund the order of Zebulon", False))
    job = client.submit({"goal": "shell exit status", "constraints": {"memory_types": ["tool"]}})
    assert "Zebulon" in job.result().model_dump_json()
    client.forget("r-task")
    assert "Zebulon" not in job.result().model_dump_json()


def test_what_a_forget_brings_back_is_found_at_once(client):
    old = Note(id="old", content="the deploy window is on tuesday")
    tell(client, old, Note(id="new", content="no longer", supersedes=["old"]))
    client.get("old")
    client.sync()
    client.publish([Note(content=f"filler number {n}") for n in range(200)])
    client.forget("new")
    assert client.search("deploy window")[0].id == "old"


def test_a_fact_that_changes_faster_than_a_job_runs_still_gets_an_answer(client):
    crews = (fact(f"n{n}", "Ledger", "assigned_to", f"Crew{n}", exclusive=True) for n in count())
    tell(client, next(crews))
    job = client.submit("Who is Ledger assigned to?")
    wait_until(lambda: client.publish(next(crews)) and job.status in ("done", "failed"))
    assert job.status == "done"
    assert job.result().answer_entities[0].startswith("Crew")


def test_erasing_during_a_reflection_pass_leaves_no_lesson_behind(direct, monkeypatch):
    client = direct()
    client.publish([call("refund", "the card of Zebulon was declined")] * 5)
    draw = drawing.draw_lessons

    def draw_then_erase(*arguments):
        drawn = draw(*arguments)
        assert drawn
        client.erase()
        return drawn

    monkeypatch.setattr(drawing, "draw_lessons", draw_then_erase)
    reflect(client._store, Embedder(client.settings), client.settings, on_demand=True)
    assert stored_text(client) == "{}"


def test_an_answer_follows_an_exclusive_relation_through_time(client):
    march, june = datetime(2024, 3, 1, tzinfo=UTC), datetime(2024, 6, 1, tzinfo=UTC)
    question = "Which team is Ilka a member of?"
    tell(client, fact("march", "Ilka", "member_of", "Heron", exclusive=True, time=march))
    heron = client.reason(question).derived_memories[0]

    tell(client, fact("june", "Ilka", "member_of", "Otter", exclusive=True, time=june))
    assert client.explain(heron.id).status == "retracted"
    assert client.reason(question).answer_entities == ["Otter"]
    april = client.reason({"goal": question, "constraints": {"as_of": "2024-04-01"}})
    assert april.answer_entities == ["Heron"]
    assert not any("Heron" in each.content for each in client.derived())

    client.forget("june")
    client.sync()
    assert client.reason(question).answer_entities == ["Heron"]


def test_an_answer_ends_with_its_first_expiring_source(client):
    client.reason(BILLING)
    ends = datetime.now(UTC) + timedelta(seconds=4)
    tell(client, fact("n", "Yorick", "runs", "billing", expires_at=ends))
    answered = client.reason(BILLING)
    assert "Yorick" in answered.final_answer or datetime.now(UTC) > ends
    wait_until(lambda: datetime.now(UTC) > ends)
    assert "Yorick" not in client.reason(BILLING).final_answer


def test_a_conclusion_expires_with_its_ttl_and_can_be_drawn_again(client):
    tell(client, fact("n", "Yorick", "runs", "billing"))
    query = ReasoningQuery(goal=BILLING, ttl_seconds=1)
    (first,) = client.reason(query).derived_memories
    wait_until(lambda: datetime.now(UTC) > first.expires_at)
    assert [each.id for each in client.derived("expired")] == [first.id]
    again = client.reason(query)
    assert (again.cached, again.derived_memories[0].id) == (False, first.id)


def test_reflection_derives_a_stale_conclusion_again_from_what_is_left(client):
    record(client, "John", 9, 1)
    (before,) = client.reason(DATABASE).derived_memories
    client.forget(run_id="John-0")
    assert before.id not in [each.id for each in client.derived()]
    client.reflect()
    after = DerivedMemoryStore(client).get(before.id)
    assert after.status == "active"
    assert "8 of 9" in after.content
    assert after.expires_at == before.expires_at


def test_echoes_neither_strengthen_nor_revive_a_conclusion(client):
    question = "What does Tavi prefer?"
    tell(client, fact("n", "Tavi", "prefers", "Rust"))
    (first,) = client.reason(question).derived_memories
    tell(client, *[FinalAnswerStep(output="Tavi prefers Rust", agent_id="bot")] * 10)
    assert client.reason(question).derived_memories[0].confidence_score == first.confidence_score

    client.forget(first.id)
    client.reflect()
    assert client.reason(question).derived_memories == []
    for reworded in ("Who prefers Rust?", "Tell me about Tavi"):
        client.reason(reworded)
    assert client.derived() == []

    tell(client, fact("again", "Tavi", "prefers", "Rust"))
    assert [each.id for each in client.reason(question).derived_memories] == [first.id]


def test_a_standing_question_is_answered_before_anyone_asks(client):
    client.watch(BILLING)
    tell(client, fact("n", "Yorick", "runs", "billing"))
    wait_until(client.derived)
    query = ReasoningQuery(goal=BILLING)
    wait_until(lambda: stored_answer(client._store, client.settings, query))
    assert client.reason(BILLING).answer_entities == ["Yorick"]
    assert (client.unwatch(BILLING), client.unwatch(BILLING)) == (True, False)


def test_reflecting_on_an_unchanged_namespace_does_nothing(client):
    tell(client, *[call("deploy", f"port {n} is in use") for n in range(4)])
    assert client.reflect().lessons == len(client.lessons()) > 0
    assert not any(client.reflect().model_dump().values())


def test_context_warns_about_an_error_that_recurs_but_not_about_a_bare_exit_code(client):
    for n in range(4):
        failed = [call("deploy", f"port {n} is in use"), call("probe", "exit code 1")]
        client.publish([{"type": "task", "task": "Deploy the web app"}, *failed], run_id=f"r{n}")
    client.sync()
    client.reflect()
    told = client.context("deploy the web app to staging")
    assert "“port # is in use”: 4 of its 4 calls" in told
    assert "exit code" not in told
    assert client.context("what is the tallest mountain in Peru") == ""


def test_with_no_stack_context_is_empty_and_other_calls_say_what_to_do():
    client = Client()
    assert client.context("anything") == ""
    assert not client.status().healthy
    with pytest.raises(UnavailableError, match="thence up"):
        client.publish(Note(content="x"))


def test_a_job_can_be_picked_up_by_id_or_cancelled(client, direct):
    job = client.submit(BILLING)
    assert client.job(job.id).result().status == "insufficient_evidence"
    assert (job.status, job.cancel()) == ("done", False)
    with pytest.raises(NotFoundError):
        client.job("absent")
    with pytest.raises(InvalidInputError, match="reasoning_depth"):
        client.submit({"goal": BILLING, "reasoning_depth": 9})

    unserved = direct().submit(BILLING)
    assert unserved.cancel()
    with pytest.raises(JobFailedError, match="cancelled"):
        unserved.result()


def test_two_namespaces_never_mix_and_erasing_one_leaves_no_key(stack):
    with stack.client("fir") as fir, stack.client("elm") as elm:
        for n in range(50):
            fir.publish(fact(f"n{n}", "Mika", "lives_in", "Oslo"))
            elm.publish(fact(f"n{n}", "Mika", "lives_in", "Lima"))
        fir.sync()
        elm.sync()
        assert fir.reason("Where does Mika live?").answer_entities == ["Oslo"]
        assert elm.reason("Where does Mika live?").answer_entities == ["Lima"]

        fir.sync()
        assert fir.erase().events == 50
        assert fir.search("Mika") == []
        assert {hit.content for hit in elm.search("Mika lives in Oslo")} <= {
            "Mika lives in Lima",
            *(each.content for each in elm.derived()),
        }
        assert elm.status().events == 50
        wait_until(lambda: not dump(stack.redis, "thence:ns:fir:*"))


def test_a_celery_producer_can_publish(client, stack):
    with Celery(broker=stack.url) as producer:
        producer.conf.broker_transport_options = {"global_keyprefix": "thence:celery:"}
        events = [{"type": "note", "id": "n", "content": "password=hunter22"}, {"type": "note"}]
        producer.send_task("thence.publish", [events, client.namespace], queue="ingest")
    (letter,) = wait_until(client.dead_letters)
    client.sync()
    assert "content" in letter.cause
    assert client.get("n").content == "password=[REDACTED]"


def test_the_async_client_has_every_call_and_awaits_them(client, stack):
    calls = {name for name in vars(Client) if not name.startswith("_")} - {"in_namespace"}
    assert calls <= set(vars(AsyncClient))

    async def ask():
        async with AsyncClient(client.namespace, url=stack.url) as awaited:
            await awaited.publish(fact("n", "Yorick", "runs", "billing"))
            await awaited.sync()
            job = await awaited.submit(BILLING)
            traces = await asyncio.gather(job.result(), MemoryReasoner(awaited).reason(BILLING))
            return traces, [line async for line in awaited.export()]

    traces, lines = asyncio.run(ask())
    assert [trace.answer_entities for trace in traces] == [["Yorick"], ["Yorick"]]
    assert any("Yorick" in line for line in lines)


def test_every_public_name_loads():
    assert all(getattr(thence, name).__name__ == name for name in thence.__all__)
