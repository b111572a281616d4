"""An agent that always obeys, with real workers: a lesson is still found out, and stays private."""

import uuid

import pytest

from benchmarks import changing
from tests.pipeline.lessons.scripts import runs, step
from thence import ToolCall
from thence.timeline import CallStoppedError

CARELESS, CAREFUL = [step("post", "not signed in")], [step("sign_in"), step("post")]


def teach(client, *scripts, **options):
    client.publish([event for run in runs(*scripts, **options) for event in run.events])
    client.reflect()


def is_stopped(run, tool, **arguments):
    try:
        run.tool(tool, name="post")(**arguments)
    except CallStoppedError:
        return True
    except PermissionError:
        pass
    return False


def refuse(**_):
    raise PermissionError("not signed in")


@pytest.mark.parametrize(
    ("scenario", "most"), [("a limit that is silently lifted", 14), ("a column that is renamed", 3)]
)
def test_a_rule_whose_cause_has_gone_is_retracted(client, scenario, most):
    tally = changing.live(client, changing.SCENARIOS[scenario], 9, 15)
    assert tally.right_stops
    assert 0 < tally.wrong_stops <= most
    assert tally.last_wrong < 15
    assert not any(each.condition[0].kind == "above" for each in client.lessons() if each.condition)


def test_a_true_rule_has_ever_rarer_trials_which_are_counted_apart(client, stack):
    teach(client, *[CARELESS, CAREFUL] * 8)
    stops = []
    for n in range(200):
        with stack.client(client.namespace) if n < 12 else client.for_user("ada") as own:
            stops.append(is_stopped(own.run("Post", guard=True), refuse))
    trials = [at for at, stopped in enumerate(stops, 1) if not stopped]
    assert trials[:7] == [10, 21, 33, 46, 60, 75, 90]
    client.sync()
    (effect,) = [each.effect for each in client.lessons() if each.kind == "precondition"]
    assert (effect.stopped, effect.trials, effect.trials_failed) == (186, 14, 14)


def test_a_run_whose_context_lacks_the_lesson_is_not_stopped_either(client):
    teach(client, *[CARELESS, CAREFUL] * 8, task="Post update {n}")
    client.sync()
    all_runs = [client.run("Post an update", guard=True) for _ in range(15)]
    (spared,) = [run for run in all_runs if "sign_in" not in run.context()]
    assert is_stopped(all_runs[0], refuse)
    assert not is_stopped(spared, refuse)
    assert is_stopped(spared, refuse, text="once is enough")


def test_a_retry_with_a_fresh_key_is_the_same_call(client):
    teach(client, *[CARELESS, CAREFUL] * 8)
    with client.run("Post", guard=True) as run:
        tries = [("a", "1"), ("a", "2"), ("b", "3")]
        stops = [is_stopped(run, refuse, text=text, idempotency_key=key) for text, key in tries]
    assert stops == [True, False, True]


def test_a_users_own_lesson_reaches_them_alone_and_goes_with_them(client):
    own = [step("post", "not signed in"), step("tulip_login"), step("post")]
    teach(client, *[own] * 8, user=lambda n: "alice", task="Post update {n}")
    client.sync()
    alice, bob, call = client.for_user("alice"), client.for_user("bob"), ToolCall(name="post")
    assert "tulip_login" in alice.check(call).text
    assert "tulip_login" in alice.context("Post an update")
    for other in (bob, client):
        assert other.check(call) is None
        assert "tulip" not in other.context("Post an update")
    assert (bob.lessons(), bob.search("post tulip_login")) == ([], [])
    client.forget(user_id="alice")
    assert "tulip" not in "".join(client.export())


def test_a_muted_lesson_is_found_by_no_search_or_question(client):
    teach(client, *[CARELESS + CAREFUL] * 8)
    client.sync()
    bob, question = client.for_user("bob"), "What should I call before post?"
    assert any("sign_in" in hit.content for hit in bob.search(question))
    for lesson in client.lessons():
        client.mute(lesson.id)
    assert bob.search(question) == []
    assert "sign_in" not in bob.reason(question).model_dump_json()
    assert "call sign_in" not in client.reason("How do I fix post failing?").final_answer


def test_one_long_run_has_trials_too_and_a_mended_retry_does_not_pass_for_one(client):
    teach(client, *[CARELESS, CAREFUL] * 8)
    with client.run("Post all day", guard=True) as run:
        stops = [is_stopped(run, refuse, text=f"news {n}") for n in range(10)]
        run.tool(lambda: None, name="sign_in")()
        assert not is_stopped(run, lambda text: "posted", text="news 9")
    assert stops == [True] * 9 + [False]
    assert is_stopped(client.run("Post", guard=True), refuse)


def test_a_call_about_another_record_is_another_call_though_its_id_is_a_uuid(client):
    teach(client, *[CARELESS, CAREFUL] * 8)
    first, second = (str(uuid.uuid4()) for _ in range(2))
    with client.run(f"Post in threads {first} and {second}", guard=True) as run:
        calls = [(first, uuid.uuid4()), (second, uuid.uuid4()), (second, uuid.uuid4())]
        stops = [is_stopped(run, refuse, thread=id_, key=str(key)) for id_, key in calls]
    assert stops == [True, True, False]
