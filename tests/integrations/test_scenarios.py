"""What real use brings, and every integration must survive wherever its framework allows it."""

import uuid
from types import SimpleNamespace

import pytest

from tests.direct import stored_text
from tests.integrations.forum import ANSWER, SIGN_IN, TOPICS, post, story, teach
from tests.integrations.frameworks import LIBRARIES, each, with_langchain
from tests.integrations.frameworks.with_hooks import ClaudeCode
from tests.logs.reading import calls_of
from thence import Client, FinalAnswerStep, Settings, TaskStep
from thence.advice import Adviser, Trail
from thence.pipeline.lessons.episodes import stored_episodes

GUARDED = {"guard": True, "context": False}


@pytest.fixture(scope="module")
def playbook(stack):
    with stack.client(uuid.uuid4().hex) as client:
        teach(ClaudeCode(client, **GUARDED))
        client.sync()
        client.reflect()
        return client._backend.playbook(None)


@pytest.fixture
def taught(direct, playbook, monkeypatch):
    """A client that knows to sign in before posting, and never lets a call through as a trial."""
    client, source = direct(), SimpleNamespace(playbook=lambda _: playbook, trial=lambda *_: False)
    monkeypatch.setattr(type(client), "adviser", Adviser(source))
    return client


def stored(client, run_id):
    client.sync(searchable=False)
    return client.events(str(run_id))


@each()
def test_a_doomed_call_is_stopped_once_and_is_no_failure(build, taught):
    agent = build(taught, **GUARDED)
    agent.forum.reset([post("Hi"), post("Hi")])
    agent.run("Post a greeting")
    assert ("Thence stopped this call" in agent.forum.shown[0], agent.forum.refused) == (True, 1)
    assert story(stored(taught, agent.run_id))[:2] == ["stopped post", "post error"]


@each()
def test_the_guard_and_the_learner_both_see_the_earlier_turns_of_a_thread(build, taught):
    agent, other = build(taught, **GUARDED), build(taught, **GUARDED)
    agent.forum.reset([SIGN_IN])
    thread = agent.run("Begin, with password=hunter2swordfish")
    other.forum.reset([post("Hi")] * 2)
    other.run("Begin, with password=hunter2swordfish")  # the same words, in another thread
    thread = agent.run("I am in room 4417", after=thread)
    agent.forum.reset([post("Hi")], signed_in=True)
    agent.run("Post a greeting", after=thread)
    assert agent.forum.posted == 1

    taught.sync(searchable=False)
    (episode,) = stored_episodes(taught._store, [str(agent.run_id)])
    history = [*episode.earlier, *episode.events]
    assert story(history) == ["sign_in success", "post success"]
    assert Trail.of(history).is_whole
    assert Trail.of(history).source_of("4417") is not None
    assert {each.tool: each.total_calls for each in taught.tool_stats()}["sign_in"] == 1


def test_threads_that_sign_in_a_turn_before_they_post_leave_the_lesson_standing(client):
    agent = with_langchain.Agent(client, context=False)
    teach(agent)
    for topic in TOPICS:
        agent.forum.reset([SIGN_IN])
        thread = agent.run("Sign in")
        agent.forum.reset([post("Hello")], signed_in=True)
        agent.run(f"Say hello to those who care about {topic}", after=thread)
    client.sync()
    client.reflect()
    assert "sign_in" in client.check({"name": "post", "arguments": {"text": "Hello"}}).text


@each(having="summary")
def test_where_the_history_is_lost_no_rule_about_it_fires(build, taught):
    agent = build(taught, "summary", **GUARDED)
    agent.forum.reset([SIGN_IN])
    thread = agent.run("Sign in")
    agent.forum.reset([post("Hi")], signed_in=True)
    agent.run("Post a greeting", after=thread)
    events = stored(taught, agent.run_id)
    assert (story(events), events[0].task) == (["post success"], "Post a greeting")
    assert not Trail.of(events).is_whole


@each(having="approval")
@pytest.mark.parametrize("elsewhere", [False, True], ids=["here", "elsewhere"])
def test_an_approved_call_runs_in_the_run_and_for_the_user_that_asked(build, taught, elsewhere):
    asker = build(taught, "approval", user_id=lambda _: "ana", **GUARDED)
    asker.forum.reset([post("Hi")])
    saved = asker.pause("Post a greeting")
    agent = build(taught, "approval", user_id=lambda _: None, **GUARDED) if elsewhere else asker
    agent.forum.reset([], signed_in=True)
    agent.resume(saved)

    events = stored(taught, asker.run_id)
    assert (story(events), len(taught.runs())) == (["post success"], 1)
    assert [type(e) for e in events if e.type != "action"] == [TaskStep, FinalAnswerStep]
    assert ({event.user_id for event in events}, taught.dead_letters()) == ({"ana"}, [])
    taught.forget(user_id="ana")
    assert taught.runs() == []


@each(having="approval")
def test_a_run_resumed_elsewhere_knows_its_past_and_a_refused_call_is_no_failure(build, taught):
    asker, agent = (build(taught, "approval", **GUARDED) for _ in range(2))
    asker.forum.reset([SIGN_IN, post("Hi")])
    agent.resume(asker.pause("Post a greeting"), approve=False)
    told = story(stored(taught, asker.run_id))
    assert told in (["sign_in success"], ["sign_in success", "post unknown"])
    trail = agent.thence._latest.history()
    assert (trail.is_whole, "sign_in" in trail.tools) == (True, True)


@each(having="final")
def test_the_user_never_gets_a_stop_for_an_answer(build, taught):
    agent = build(taught, "final", **GUARDED)
    agent.forum.reset([post("Hi"), SIGN_IN, post("Hi")])
    agent.run("Post a greeting")
    assert "Thence" not in agent.answer
    if "langgraph" not in build.__module__:  # a graph of one's own has no way back to its model
        assert (agent.answer, agent.forum.refused) == ("posted", 0)


@each(having="redaction")
def test_what_was_kept_from_the_model_is_not_stored(build, direct):
    client = direct()
    agent = build(client, "redaction", **GUARDED)
    agent.forum.welcome, agent.forum.denial = "welcome, bo@bees.com", "cy@cats.com is anonymous"
    agent.forum.reset([post("Hi"), SIGN_IN])
    agent.run("Greet ana@ants.com")
    events = stored(client, agent.run_id)
    assert "@" not in str(agent.forum.shown)
    assert not any(name in stored_text(client) for name in ("ants.com", "bees.com", "cats.com"))
    assert story(events) == ["post error", "sign_in success"]
    assert (events[0].task, events[-1].output) == ("Greet [REDACTED_EMAIL]", ANSWER)
    assert "welcome, [REDACTED_EMAIL]" in str(events)


def rule(action):
    when = [{"kind": "like", "argument": "text", "values": ["*secret*"]}]
    return {
        "id": "discreet",
        "tool": "post",
        "when": when,
        "action": action,
        "text": "Be discreet.",
    }


@each()
@pytest.mark.parametrize(("action", "posted"), [("advise", 3), ("stop", 2), ("block", 1)])
def test_a_written_rule_advises_stops_once_or_blocks(build, direct, action, posted):
    client = direct()
    client.add_rule(rule(action))
    agent = build(client, **GUARDED)
    agent.forum.reset([post("A secret"), post("A secret"), post("Hi")], signed_in=True)
    agent.run("Post the news")
    assert (agent.forum.posted, "Be discreet." in agent.forum.shown[0]) == (posted, True)
    events = stored(client, agent.run_id)
    assert (story(events).count("post success"), "post error" in story(events)) == (posted, False)
    assert "discreet." not in str(calls_of(events))


@each(LIBRARIES)
def test_a_block_holds_in_a_holdout_and_from_a_file_with_no_stack(build, tmp_path):
    client = Client(settings=Settings(home=tmp_path), rules={"rules": [rule("block")]})
    agent = build(client, holdout=1)
    agent.forum.reset([post("A secret")], signed_in=True)
    agent.run("Post the news")
    assert agent.forum.posted == 0


@each(having="approval")
def test_a_block_holds_against_an_approval(build, direct):
    client = direct()
    client.add_rule(rule("block"))
    agent = build(client, "approval", **GUARDED)
    agent.forum.reset([post("A secret")], signed_in=True)
    agent.resume(agent.pause("Post the news"))
    assert agent.forum.posted == 0


@each(having="final")
def test_a_block_holds_where_the_result_is_the_answer(build, direct):
    client = direct()
    client.add_rule(rule("block"))
    agent = build(client, "final", **GUARDED)
    agent.forum.reset([post("A secret")], signed_in=True)
    agent.run("Post the news")
    assert (agent.forum.posted, agent.answer in (ANSWER, "Be discreet.")) == (0, True)


@each(LIBRARIES)
def test_advice_reaches_the_model_also_with_a_result_that_is_no_text(build, direct):
    client = direct()
    client.add_rule(rule("advise"))
    agent = build(client, **GUARDED)
    agent.forum.receipt = [4417]
    agent.forum.reset([post("A secret")], signed_in=True)
    agent.run("Post the news")
    assert ("4417" in agent.forum.shown[0], "Be discreet." in agent.forum.shown[0]) == (True, True)
    assert "discreet." not in str(calls_of(stored(client, agent.run_id)))
