"""Rules and review in a store, with no workers."""

import pytest

from tests.rules.shop import INSIDE, OUTSIDE, REFUND, deletions, refunds, step
from tests.stack import free_port
from thence import Client, ForbiddenError, NotFoundError, Settings
from thence.pipeline.reflection.reflecting import reflect
from thence.pipeline.store.learning import Lessons


@pytest.fixture
def client(direct, tmp_path):
    return direct(home=tmp_path)


@pytest.fixture
def learn(embedder):
    def learn(client, events=()):
        client.publish(list(events))
        reflect(client._store, embedder, client.settings, on_demand=True)
        return next(e for e in client.lessons() if e.kind in ("precondition", "correlation"))

    return learn


def test_applying_a_file_makes_its_rules_the_namespaces(client):
    other = INSIDE | {"id": "other", "tool": "wipe", "when": []}
    assert client.apply_rules({"rules": [INSIDE, other]}).added == ["inside-only", "other"]
    assert client.for_user("ann").check(OUTSIDE).lesson_id == "inside-only"
    change = client.apply_rules({"rules": [other | {"text": "Never."}]})
    assert (change.changed, change.removed) == (["other"], ["inside-only"])
    assert client.check(OUTSIDE) is None
    client.remove_rule("other")
    with pytest.raises(NotFoundError):
        client.remove_rule("other")
    with pytest.raises(ForbiddenError):
        client.for_user("ann").add_rule(INSIDE)


def test_a_block_holds_during_a_withdrawal(client, monkeypatch):
    client.add_rule(INSIDE)
    monkeypatch.setattr(Lessons, "revision", lambda self: None)
    assert client.check(OUTSIDE).action == "block"


def test_a_block_holds_in_a_process_that_starts_during_an_outage(client, tmp_path, monkeypatch):
    def started_in_an_outage():
        with monkeypatch.context() as patch:
            patch.setattr(type(client._backend), "server", client.server)
            url = f"redis://127.0.0.1:{free_port()}"
            return Client(client.namespace, url=url, settings=Settings(home=tmp_path))

    client.apply_rules({"rules": [INSIDE]})
    assert started_in_an_outage().check(OUTSIDE).action == "block"
    client.apply_rules({"rules": []})
    assert started_in_an_outage().check(OUTSIDE) is None


def test_a_preview_counts_the_recorded_calls_and_changes_nothing(client):
    client.publish(list(refunds(range(6))))
    when = [{"kind": "before", "tool": "sign_in"}]
    (seen,) = client.preview_rules({"rules": [INSIDE | {"tool": "ref*", "when": when}]})
    assert (seen.runs, seen.calls, seen.met, seen.failed, seen.succeeded) == (6, 9, 3, 3, 0)
    assert client.rules().rules == []


def test_lessons_and_examples_travel_and_one_users_stay_behind(client, direct, learn):
    own = learn(client, refunds(range(16), user_id="ann"))
    client.for_user("ann").add_example("Refund mine", [REFUND])
    assert (own.audience, client.rules().model_dump()) == (
        "one user",
        {"rules": [], "examples": []},
    )

    client.add_example("Refund an order", [REFUND])
    learn(client, refunds(range(16, 32)))
    production = direct()
    production.apply_rules(client.rules())
    assert production.check(REFUND).kind == "precondition"
    assert [each.task for each in production.examples()] == ["Refund an order"]
    assert [bool(production.run("Refund").check(REFUND)) for _ in range(10)].count(False) == 1

    assert client.apply_rules(client.rules()).added == []


def test_a_pending_lesson_runs_in_shadow_and_its_approval_survives_relearning(
    client, direct, learn
):
    client.hold_lessons()
    lesson = learn(client, refunds(range(16)))
    assert (lesson.review, client.check(REFUND), client.rules().rules) == ("pending", None, [])
    learn(client, refunds(range(16, 20)))
    shadow = next(each.shadow for each in client.review().pending if each.lesson.id == lesson.id)
    assert (shadow.met, shadow.failed) == (2, 2)

    narrower = [{"kind": "like", "argument": "order", "values": "A-*"}]
    client.approve(lesson.id, text="Sign in, please.", when=narrower)
    learn(client, refunds(range(20, 24)))
    restored = direct()
    restored.restore(client.export())
    for each in (client, restored):
        assert each.check(REFUND).text.startswith("Sign in, please. It failed 12 of 12")
        assert each.check({"name": "refund", "arguments": {"order": "B-1"}}) is None

    client.reject(lesson.id)
    client.unmute(lesson.id)
    assert (learn(client, refunds(range(24, 28))).review, client.check(REFUND)) == (
        "rejected",
        None,
    )
    client.reopen(lesson.id)
    client.hold_lessons(False)
    assert client.check(REFUND).text.startswith("Call sign_in before refund")


def test_approval_lets_one_users_lesson_bind_everyone_until_they_are_forgotten(client, learn):
    lesson, other = learn(client, refunds(range(16), user_id="ann")), client.for_user("bo")
    client.approve(lesson.id, everyone=False)
    assert other.check(REFUND) is None
    assert client.approve(lesson.id).audience == "everyone"
    assert other.check(REFUND).lesson_id == lesson.id
    client.forget(user_id="ann")
    assert other.check(REFUND) is None


def test_a_call_that_goes_with_failed_runs_waits_for_approval(client, learn):
    delete = {"name": "delete_customer", "arguments": {"id": 99}}
    lesson = learn(client, deletions())
    assert lesson.text.startswith("Call ask_user before delete_customer: 11 of 11 runs")
    assert [each.lesson.id for each in client.review().pending] == [lesson.id]
    assert client.check(delete) is None
    client.approve(lesson.id)
    assert client.check(delete, [step("delete_customer", {"id": 98})]).kind == "correlation"
    assert client.check(delete, [step("ask_user")]) is None


def test_the_commands_review_lessons_and_move_rules(
    client, learn, cli, redis_url, monkeypatch, tmp_path
):
    monkeypatch.setenv("THENCE_REDIS_URL", redis_url)
    monkeypatch.setenv("THENCE_NAMESPACE", client.namespace)
    cli("review", "on")
    lesson = learn(client, refunds(range(16)))
    learn(client, refunds(range(16, 20)))
    assert "Met by 2 of 6 calls in 4 runs: 2 failed and 0 succeeded." in cli("review")[1]
    assert cli("review", "approve", lesson.id, "--text", "Sign in.")[0] == 0
    (tmp_path / "rules.yaml").write_text(cli("rules", "export")[1])
    assert "Met by 10 of 30 calls" in cli("rules", "preview", "rules.yaml")[1]
    assert "- Sign in." in cli("rules", "export", "--markdown")[1]

    elsewhere = "--namespace", f"{client.namespace}-production"
    assert f"added {lesson.id}" in cli("rules", "apply", "rules.yaml", *elsewhere)[1]
    assert cli("check", "refund", "--exit-code", *elsewhere)[0] == 3
