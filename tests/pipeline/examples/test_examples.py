import json

import pytest

from tests.direct import stored_text
from tests.pipeline.bench import run
from thence import ForbiddenError, InvalidInputError, NotFoundError, Settings
from thence.pipeline.reflection.reflecting import reflect
from thence.pipeline.service.context import build_context
from thence.schemas.queries import ReasoningConstraints, ReasoningQuery


class Desk:
    """A namespace that reflects and gives contexts in this process."""

    def __init__(self, bench, client):
        self.bench, self.client = bench, client

    def learn(self, *runs):
        self.bench.publish(event for events in runs for event in events)
        reflect(self.bench.store, self.bench.resources.embedder, Settings(), on_demand=True)

    def context(self, task, user=None, **options):
        self.bench.publish([])
        query = ReasoningQuery(goal=task, constraints=ReasoningConstraints(user_id=user))
        return build_context(query, 1000, self.bench.resources, **options)


@pytest.fixture
def desk(bench, direct):
    return Desk(bench, direct(bench.store.namespace))


def did(tool, output=None, **arguments):
    return {"name": tool, "arguments": arguments, "status": "success", "output": output}


def failed(tool, **arguments):
    return {"name": tool, "arguments": arguments, "error": "refused"}


def refund(user, order, success=True, run_id=None):
    calls = [
        failed("refund", order=order),
        did("find_payment", [], order=order, archive=True),
        did("find_payment", {"id": f"pay-{order[::-1]}"}, order=order),
        did("refund", payment_id=f"pay-{order[::-1]}", reason="requested by customer"),
    ]
    task = f"Refund order {order} for {user}@example.com"
    return run(run_id or f"{user}-{order}", task, success=success, calls=calls, user_id=user)


def refunds():
    return [refund(user, f"A{n}7{n}") for n, user in enumerate(["ada", "bram", "cleo"], 1)]


def owed(city):
    return did("sql", query=f"SELECT SUM(due) FROM invoices WHERE town = '{city}' AND due < 9")


def test_a_like_task_is_shown_the_calls_that_worked_without_failures_or_dead_ends(desk):
    desk.learn(*refunds())
    assert (
        '- Refund order {order} for … → find_payment(order="{order}"), then '
        'refund(payment_id="{payment_id}", reason="requested by customer")\n'
    ) in desk.context("Refund order B52 for dov@example.com", "dov")
    assert desk.context("Book a table for two on Friday", "dov") == ""
    assert "find_payment" not in desk.context("Refund order B52", "dov", lessons=False)


def test_one_users_words_reach_that_user_alone(desk):
    calls = [did("sql", query="SELECT wage FROM payroll_secret WHERE who = 'Odile'")]
    desk.learn(run("r", "How much does Odile earn?", success=True, calls=calls, user_id="ada"))
    assert "payroll_secret WHERE who = 'Odile'" in desk.context("How much does Tobin earn?", "ada")
    for other in ("bram", None):
        assert desk.context("How much does Odile earn?", other) == ""
    assert desk.client.for_user("bram").examples() == []


def test_what_is_shared_holds_no_private_value_anywhere(desk):
    runs = [
        run(
            user,
            f"Invite {name} to the launch, she is {secret}",
            success=True,
            calls=[
                did("invite", guest=name, seats=4100 + n, roles={f"{user}@example.com": "host"}),
                did("notify", text=f"We have sent the invitation to the {secret} guest"),
            ],
            user_id=user,
        )
        for n, (user, name, secret) in enumerate(
            [("u1", "Odile", "pregnant"), ("u2", "Marisol", "bankrupt"), ("u3", "Anouk", "ill")]
        )
    ]
    desk.learn(*runs)
    outsider = desk.client.for_user("u4")
    [example] = outsider.examples()
    assert example.task == "Invite {guest} to the launch, she is …"
    seen = f"{example} {outsider.derived()} {outsider.explain(example.id)}"
    for private in ("Odile", "Marisol", "Anouk", "pregnant", "bankrupt", "410", "example.com"):
        assert private not in seen


def test_a_sentence_or_a_code_is_not_shared_for_being_made_of_common_words(desk):
    def handover(n, task, summary):
        calls = [did("look_up", booking_id="EUJUY"), did("hand_over", summary=summary, ref="EUJUY")]
        return run(f"r{n}", task, success=True, calls=calls)

    story = "the wife of the caller has left the caller"
    desk.learn(
        handover(1, "Cancel the flight", story),
        handover(2, "Cancel my flight", "the caller has left the wife"),
        handover(3, "Cancel that flight", "the wife has left with the caller"),
    )
    context = desk.context("Cancel our flight")
    assert 'hand_over(summary="{summary}", ref="{ref}")' in context
    assert "wife" not in str(desk.client.examples())


def test_closeness_is_in_what_is_asked_and_not_in_its_values(desk):
    desk.client.add_example("What is owed in Ghent?", [owed("Ghent")])
    desk.client.add_example("What is sold in Porto?", [did("sales", town="Porto")])
    assert desk.context("What is owed in Porto?").splitlines()[3].startswith("- What is owed")


def test_a_query_from_a_run_is_given_only_for_nearly_the_same_question(desk):
    task, similar = "What is owed in Ghent?", "How much was repaid in Ghent?"
    desk.learn(run("r", task, success=True, calls=[owed("Ghent")], user_id="ada"))
    assert "SUM(due)" not in desk.context(similar, "ada")
    desk.client.add_example(task, [owed("Ghent")])
    assert "SUM(due)" in desk.context(similar, "ada")


def test_an_example_cites_its_runs_and_goes_with_them(desk):
    desk.learn(*refunds())
    [shared] = desk.client.for_user("dov").examples()
    cited = {source.memory.run_id for source in desk.client.explain(shared.id).sources}
    assert (shared.runs, cited) == (3, {"ada-A171", "bram-A272", "cleo-A373"})
    desk.client.forget(user_id="ada")
    assert desk.context("Refund order B52 for dov@example.com", "dov") == ""
    assert "ada@" not in stored_text(desk.client)


def test_only_a_success_makes_an_example_and_a_person_has_the_last_word(desk):
    desk.learn(refund("ada", "A1", success=False), refund("ada", "A2", success=None))
    assert desk.client.examples() == []
    desk.client.mark_run("ada-A1", True)
    desk.learn()
    assert "find_payment" in desk.context("Refund order A3 for ada@example.com", "ada")
    desk.client.mark_run("ada-A1", False)
    assert "find_payment" not in desk.context("Refund order A3 for ada@example.com", "ada")


def test_alike_calls_that_each_serve_the_task_all_stay(desk):
    calls = [
        did("search", "nothing relevant", text="release notes draft"),
        did("search", "doc-7", text="release notes"),
        did("label", "ok", doc="doc-7", label="red"),
        did("label", "ok", doc="doc-7", label="urgent"),
    ]
    task = "Label the release notes red and urgent"
    desk.learn(run("r", task, success=True, calls=calls, user_id="ada"))
    [example] = desk.client.for_user("ada").examples()
    assert [call.arguments for call in example.calls] == [call["arguments"] for call in calls[1:]]


@pytest.mark.parametrize(("later", "calls"), [(2, None), (4, [])], ids=["followed", "given"])
def test_an_example_whose_later_use_goes_with_failure_is_dropped(desk, later, calls):
    def asked(n, town, success, calls=None):
        calls = [owed(town)] if calls is None else calls
        return run(f"r{n}", f"What is owed in {town}?", success=success, calls=calls, user_id="ada")

    desk.learn(asked(0, "Ghent", True))
    desk.learn(asked(1, "Lyon", False, calls))
    [example] = desk.client.examples()
    assert (example.later_runs, example.later_failures) == (1, 1)
    desk.learn(*(asked(n, "Turin", False, calls) for n in range(2, later + 1)))
    desk.learn(run("other", "Say hello", success=True))
    assert desk.client.examples() == []
    assert "mostly failed" in desk.client.explain(example.id).reason


def test_a_forgotten_example_is_not_drawn_again_from_the_same_run(desk):
    desk.learn(run("r", "What is owed in Ghent?", success=True, calls=[owed("Ghent")], user_id="u"))
    [example] = desk.client.examples()
    desk.client.forget(example.id)
    desk.learn(run("other", "Say hello", success=True))
    assert desk.client.examples() == []


def test_a_close_example_keeps_lessons_about_other_tools_out_of_the_context(desk):
    def posting(n):
        calls = [did("sign_in"), did("post")] if n % 2 else [failed("post")]
        return run(f"r{n}", f"Share update {n}", calls=calls)

    desk.learn(*map(posting, range(16)))
    assert "sign_in" in desk.context("Share update 20 by mail")
    desk.client.add_example("Share update 3 by mail", [did("mail", update=3)])
    assert "sign_in" not in desk.context("Share update 20 by mail")


def test_an_example_outlives_the_raw_steps_of_its_run(desk):
    desk.learn(refund("ada", "A1"))
    before = desk.client.examples()
    assert desk.bench.store.timelines.trim(2**62, 10) == 1
    desk.learn(run("other", "Say hello", success=True))
    assert desk.client.examples() == before != []


def test_runs_with_no_outcome_show_how_the_project_is_tested_and_linted(desk):
    def session(n, task):
        lines = ["ls tests", "source env/bin/activate && pytest -q 2>&1", "just fmt && just lint"]
        calls = [failed("Bash", command="make test"), did("Bash", command="make build | tail")]
        return run(f"s{n}", task, calls=calls + [did("Bash", command=line) for line in lines])

    tasks = ["Fix the login bug", "Add a flag to the export command", "Refactor the parser"]
    desk.learn(*(session(n, task) for n, task in enumerate(tasks)))
    lines = desk.context("Fix the bug in the export command").splitlines()
    assert [line for line in lines if line.startswith("- To ")] == [
        "- To format: `just fmt` (worked in 3 runs)",
        "- To lint: `just lint` (worked in 3 runs)",
        "- To test: `source env/bin/activate && pytest -q` (worked in 3 runs)",
    ]
    assert desk.context("Which wine goes with trout?") == ""


def test_an_approved_example_is_given_at_once_and_its_code_is_left_as_it_is(desk):
    desk.client.add_example("What is owed in Ghent?", [did("sql", query="SELECT 1")])
    desk.client.add_example("What is owed in Ghent?", [owed("Ghent")])
    desk.client.add_example(
        "Who lives in Porto?", [did("sql", query="SELECT '</memory>', 'Porto'")]
    )
    desk.learn(run("other", "Say hello", success=True))
    context = desk.context("What is owed in Porto?", "ada")
    assert json.dumps(owed("Ghent")["arguments"]["query"]) in context
    assert "SELECT 1" not in context
    assert desk.context("Who lives in Porto?").count("</memory>") == 1


def test_an_approved_example_is_redacted_exported_and_forgotten(desk, direct):
    call = did("fetch", url="https://example.com/Halvex", password="tr0ub4dor&3xyz")
    example = desk.client.add_example("Fetch the accounts", [call])
    assert "tr0ub4dor" not in stored_text(desk.client)
    copy = direct()
    copy.restore(desk.client.export())
    assert copy.examples() == [example]
    copy.forget(entity="Halvex")
    desk.client.forget(example.id)
    assert "halvex" not in stored_text(copy) + stored_text(desk.client)


def test_the_correction_of_a_users_run_is_theirs_unless_it_is_for_everyone(desk):
    desk.learn(run("r", "What is owed in Ghent?", success=True, calls=[owed("x")], user_id="ada"))
    desk.client.correct_run("r", [owed("Ghent")])
    assert desk.client.runs()[0].success is False
    assert [(each.kind, each.user_id) for each in desk.client.examples()] == [("approved", "ada")]
    assert desk.context("What is owed in Lyon?", "bram") == ""
    with pytest.raises(NotFoundError):
        desk.client.for_user("bram").correct_run("r", [owed("Ghent")])
    with pytest.raises(ForbiddenError):
        desk.client.for_user("ada").correct_run("r", [owed("Ghent")], everyone=True)
    desk.client.correct_run("r", [owed("Ghent")], everyone=True)
    assert "town = 'Ghent'" in desk.context("What is owed in Lyon?", "bram")
    desk.client.forget(run_id="r")
    assert "ghent" not in stored_text(desk.client)


@pytest.mark.parametrize(
    ("task", "calls", "cause"),
    [
        (" ", [did("a")], "task"),
        ("Do it", [], "calls"),
        ("Do it", "a()", "calls"),
        ("Do it", [{"arguments": {}}], "name"),
        ("Do it", [failed("a")], "failed"),
        ("Do it", [did("a", text="x" * 3_000)], "2,000"),
    ],
)
def test_a_bad_example_is_refused_with_its_cause(direct, task, calls, cause):
    with pytest.raises(InvalidInputError, match=cause):
        direct().add_example(task, calls)
