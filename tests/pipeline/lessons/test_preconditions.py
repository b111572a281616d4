"""What is learned about why calls fail, from runs in memory."""

import random

import pytest

from benchmarks import world
from tests.pipeline.lessons.scripts import learned, runs, step
from thence import ToolCall
from thence.advice import Rulebook, Trail
from thence.logs.files import read_events
from thence.pipeline.lessons import backtest

CARELESS = [step("post", "not signed in")]
CAREFUL = [step("sign_in"), step("post")]


@pytest.fixture(scope="module")
def world_rules():
    return backtest.learn(backtest.episodes(world.simulate(400, "learn")))


@pytest.mark.parametrize(
    ("tool", "advice"),
    [
        ("schedule", "Pass zone to schedule:"),
        ("export", "Use `csv` or `json` as format, not `xls`:"),
        ("query", "Use `like` in sql, not `ilike`:"),
        ("resize", "Call resize with unit set to “pt” or “px”:"),
        ("fetch_page", "Keep the limit of fetch_page at or below 100:"),
        ("invite", "Call invite with address shaped like “abc.abc@abc.abc”:"),
        ("close_case", "Look up case_id with find_cases before close_case"),
        ("add_label", "Call add_label with a new label, and not one that an earlier result showed"),
        ("post", "Call sign_in before post:"),
        ("upload", "Call grant with scope “write” before upload:"),
        ("edit_page", "Call open_page for the same path before edit_page:"),
        ("send_frame", "Call connect again between disconnect and send_frame:"),
        ("amend", "Call amend only when its order_id was last shown with status “open”:"),
        ("withdraw", "Do not call withdraw when its account was last shown with the word “frozen”"),
        ("reserve", "Keep the quantity of reserve within the available"),
        ("ship", "Do not call ship with mode “air” if kilos is above 30:"),
        ("bash", "Use `just lint`, not `make lint`:"),
    ],
)
def test_each_kind_of_precondition_is_found_among_decoys(world_rules, tool, advice):
    (rule,) = [
        each
        for each in backtest.rules_for(world_rules)
        if each.tool == tool and each.kind == "precondition"
    ]
    assert rule.text.startswith(advice)
    unseen = backtest.episodes(world.simulate(60, "test", [world.JOBS[tool]], noise=0))
    result = backtest.replay(unseen, world_rules)
    assert (len(result.stopped), result.false_alarms) == (result.failures, [])
    assert result.failures


def test_a_precondition_reads_as_advice_with_its_counts():
    (rule,) = learned(runs(*[CARELESS] * 31, *[CAREFUL] * 212))
    assert rule.text == (
        "Call sign_in before post: it failed 31 of 31 times without it, and 0 of 212 with it. "
        "The error is “not signed in”."
    )


def test_a_shape_with_a_hash_of_its_own_marks_digits_otherwise():
    bad = [[step("get", "no such order", order=f"W{n}")] for n in range(100, 110)]
    good = [[step("get", order=f"#W{n}")] for n in range(200, 210)]
    (rule,) = learned(runs(*bad, *good))
    assert rule.text.startswith("Give get its order shaped like “#ABC000” (0 is a digit)")


def test_a_tool_that_fails_at_random_gets_no_precondition():
    trials = (world.simulate(30 + 10 * seed, seed, [world.flaky]) for seed in range(20))
    assert sum(bool(learned(backtest.episodes(events))) for events in trials) <= 1


def test_one_task_teaches_nothing_however_often_it_fails():
    assert learned(runs(*[CARELESS, CAREFUL] * 30, task="Post the news")) == []
    assert learned(runs(CARELESS * 40, CARELESS * 40, *[CAREFUL] * 40)) == []


@pytest.mark.parametrize("failures", [10, 300])
def test_a_precondition_is_suspended_by_one_success_until_the_next_failure(failures):
    rng = random.Random(failures)

    def post(error=None):
        return step("post", error, text=rng.choice(["amber", "brisk", "cedar", "dune"]))

    before = [
        s for _ in range(failures) for s in ([post("not signed in")], [step("sign_in"), post()])
    ]
    assert learned(runs(*before, [post()], [post("not signed in")]))
    for mended in (1, 40, 400):
        assert learned(runs(*before, *([post()] for _ in range(mended)))) == []


def test_a_requirement_that_is_new_is_found_despite_the_old_successes():
    (rule,) = learned(runs(*[[step("post")]] * 200, *[CARELESS, CAREFUL] * 10))
    assert rule.text.startswith("Call sign_in before post: lately it failed 10 of 10 times")


def test_a_tool_can_have_a_precondition_for_each_kind_of_error():
    scripts = [
        [step("post", "not signed in", text="a")],
        [step("sign_in"), step("post", "no text")],
    ]
    rules = learned(runs(*[*scripts, [step("sign_in"), step("post", text="a")]] * 8))
    assert {rule.text.partition(":")[0] for rule in rules} == {
        "Call sign_in before post",
        "Pass text to post",
    }


@pytest.mark.parametrize("user", [lambda n: "ada" if n % 2 else f"user-{n}", lambda n: None])
def test_no_lesson_holds_one_customers_words(user):
    theirs = [step("book", "Zorbatha is barred", guest="Zorbatha Quill", card="card_4421")]
    others = (
        [step("book", guest=f"Guest {chr(65 + n) * 3}x", card=f"card_{n}00")] for n in range(20)
    )
    scripts = [script for other in others for script in (other, theirs)]
    if user(1) is None:  # only the call's own arguments can be known for somebody's
        scripts = [
            [step("book", "Zorbatha Quill is barred", **theirs[0].tool_calls[0].arguments)]
            if s is theirs
            else s
            for s in scripts
        ]
    for rule in backtest.rules_for(backtest.learn(runs(*scripts, user=user)), "bob"):
        assert "zorbatha" not in rule.model_dump_json().lower()
        assert "4421" not in rule.text


def test_nothing_is_learned_from_what_redaction_replaced():
    good, bad = [step("log_in", password="[REDACTED]")], [step("log_in", "denied", password="x")]
    assert learned(runs(*[good, bad] * 10)) == []


def remedies(*scripts):
    return [rule.text for rule in learned(runs(*scripts), "remedy")]


def test_a_remedy_names_the_argument_that_changed_and_not_the_thinking_in_between():
    short = step("pay", "balance is not enough", method="gift", amount=90)
    mended = [short, step("think"), step("pay", method="card", amount=90)]
    stuck = [short, step("think"), short]
    assert remedies(*[mended, stuck] * 6) == [
        "When pay fails with “balance is not enough”, set method to “card”: that worked 6 of 6 "
        "times, against 0 of 6 otherwise. An identical retry never worked (0 of 6)."
    ]


def test_a_remedy_names_both_arguments_where_either_mends_it():
    short = step("pay", "too little", method="gift", cabin="first")
    ways = (step("pay", method="card", cabin="first"), step("pay", method="gift", cabin="coach"))
    (text,) = remedies(*[[short, way] for way in ways] * 2, [short, short])
    assert "use another cabin or method: that worked 4 of 4 times, and nothing else did" in text


def test_a_remedy_names_a_step_only_if_it_goes_with_recovery():
    expired = step("fetch", "token expired")
    mended = [expired, step("think"), step("refresh"), step("fetch")]
    (text,) = remedies(*[mended, [expired, step("think"), expired]] * 6)
    assert "call refresh first" in text
    assert "think" not in text


def test_a_remedy_says_so_when_an_identical_retry_works():
    busy = step("fetch", "HTTP 429")
    scripts = [[busy, step("fetch")], [busy, step("think"), step("fetch")], [busy, busy]]
    assert remedies(*scripts * 4) == [
        "When fetch fails with “HTTP 429”, try again: an identical retry worked 8 of 12 times."
    ]


def test_a_test_that_passes_after_an_edit_is_not_an_identical_retry():
    failing = step("bash", "Exit code 1\nAssertionError", command="pytest tests")
    scripts = (
        [failing, step("bash", command=f"edit{n} app.py"), step("bash", command="pytest tests")]
        for n in range(8)
    )
    assert remedies(*scripts) == []


def test_two_of_two_is_no_remedy():
    assert remedies(*[[*CARELESS, *CAREFUL]] * 2, CARELESS) == []


def test_an_identical_repeat_is_caught_only_while_nothing_has_changed():
    full = step("book", "flight is full", seat=1)
    rulebook = Rulebook(learned(runs(*[[full, full], [step("book", seat=1)]] * 5), "failure"))
    same, other = (ToolCall(name="book", arguments={"seat": seat}) for seat in (1, 2))
    assert rulebook.check(same, Trail.of([full])).kind == "repeat"
    assert rulebook.check(same, Trail()) is None
    assert rulebook.check(other, Trail.of([full])) is None
    assert rulebook.check(same, Trail.of([full, step("free_a_seat")])) is None


@pytest.mark.parametrize(("name", "stopped"), [("office", 0.85), ("shell", 0.17)])
def test_real_runs_are_stopped_with_few_false_alarms(shared_data, name, stopped):
    learn, test = (
        backtest.episodes(read_events([str(shared_data / "replay" / f"{name}-{part}.jsonl.gz")])[0])
        for part in ("learn", "test")
    )
    result = backtest.replay(test, backtest.learn(learn))
    assert len(result.stopped) >= stopped * result.failures
    assert len(result.stopped) >= 0.95 * (len(result.stopped) + len(result.false_alarms))
