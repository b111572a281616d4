import json
import logging
import pickle
from pathlib import Path

import pytest

from tests.rules.shop import INSIDE, OUTSIDE, REFUND, refunds, step
from thence import CallStoppedError, Client, InvalidInputError, Settings, ToolCall
from thence.advice import Rulebook, Trail
from thence.pipeline.lessons import backtest
from thence.schemas.rule_files import json_schema, parse_rules
from thence.schemas.rule_writing import as_markdown, as_yaml, with_lessons
from thence.schemas.rules import RulesFile

GOOD = """\
rules:
  - id: inside-only
    tool: send_mail
    when: [{kind: unlike, argument: to, values: ["*@example.com"]}]
    action: block
    text: Mail only colleagues.
"""


@pytest.fixture
def alone(tmp_path):
    return lambda *rules, **more: Client(
        rules={"rules": rules, **more}, settings=Settings(home=tmp_path / "home")
    )


@pytest.fixture(scope="module")
def learned():
    return backtest.portable(backtest.learn(backtest.episodes(refunds(range(16)))))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "line 1: a rules file begins with `rules:`"),
        (
            GOOD.replace("action", "acton"),
            "line 5: there is no key `acton` here. Did you mean `act",
        ),
        (GOOD.replace("block", "deny"), "line 5: action: Input should be 'advise', 'stop' or"),
        (
            GOOD.replace("unlike", "unlik"),
            "line 4: there is no test `unlik`. Did you mean `unlike`",
        ),
        (GOOD.replace("argument: to, ", ""), "line 4: when: .* `unlike` needs `argument`"),
        (GOOD.replace('"', ""), r"line 4: not YAML: .* begins with \* in quotes"),
        (GOOD + "    action: advise\n", "line 7: `action` is given twice"),
        (GOOD + GOOD.partition("\n")[2], "line 7: id: two rules have the id 'inside-only'"),
        (GOOD.replace("    text: Mail only colleagues.\n", ""), "line 2: `text` is missing"),
        (GOOD.replace("Mail only", "!Mail only"), "line 6: a value that begins with !"),
        (GOOD.replace("only colleagues", "only: colleagues"), "line 6: not YAML: .* Quote a text"),
        (GOOD.replace("Mail only colleagues.", ""), "line 6: `text` has no value"),
        ("rules: &all [*all]", "nested too deeply"),
    ],
)
def test_a_bad_file_is_refused_with_the_line_and_the_cause(text, problem):
    with pytest.raises(InvalidInputError, match=f"^rules.yaml, .*{problem}"):
        parse_rules(text, "rules.yaml")


def test_values_stay_as_they_were_typed():
    text = GOOD.replace('["*@example.com"]', "[no, 010, 1.10, 2026-01-02]")
    assert parse_rules(text, "f").rules[0].when[0].values == ["no", "010", "1.10", "2026-01-02"]


def test_a_file_reads_back_as_it_was_written(learned):
    arguments = {"n": 3, "code": "007", "on": True, "day": "2026-01-02", "word": "no", "x": None}
    examples = [{"task": "Refund <b>it</b>", "calls": [{"name": "refund", "arguments": arguments}]}]
    file = RulesFile(rules=[INSIDE, *learned], examples=examples)
    assert parse_rules(as_yaml(file).encode("utf-16"), "f") == file
    markdown = as_markdown(file)
    assert "### `send_mail`\n\n- Mail only colleagues. (Enforced.)" in markdown
    assert "- Call sign_in before refund." in markdown
    assert r"- Refund \<b>it\</b>" in markdown


def test_writing_lessons_again_keeps_what_people_wrote(learned):
    mine = f"# Ours.\n{GOOD}# Approved:\nexamples:\n  - {{task: Look, calls: [{{name: look}}]}}\n"
    once = with_lessons(mine, learned)
    assert parse_rules(once, "f").rules[1:] == learned
    assert with_lessons(once, learned) == once
    assert with_lessons(once, []) == mine


def block(**test):
    return {"id": "b", "tool": "*", "when": [test], "action": "block", "text": "No."}


PADDING = "lorem ipsum " * 5_000
FRIENDS = [f"p{n}@example.com" for n in range(99)]


@pytest.mark.parametrize(
    ("rule", "allowed", "blocked"),
    [
        (INSIDE, {"to": FRIENDS}, {"to": [*FRIENDS, "eve@rival.test"]}),
        (INSIDE, {"to": "Ann@EXAMPLE.com "}, {"to": [["eve@rival.test"]]}),
        (INSIDE, {}, {**dict.fromkeys(FRIENDS, 1), "to": "e" * 50_000 + "@rival.test"}),
        (INSIDE | {"tool": "SEND_*"}, {"to": FRIENDS[0]}, {"to": {"address": "eve@rival.test"}}),
        (block(kind="is", argument="env", values="prod"), {"env": "dev"}, {"env": " PROD"}),
        (
            block(kind="has_word", argument="q", values="drop"),
            {"q": PADDING},
            {"q": PADDING + "DROP"},
        ),
        (block(kind="is", argument="env", values="prod"), {"env": "[dev"}, {"env": '["prod"]'}),
        (block(kind="uses", values="salary"), {"q": PADDING}, {"q": PADDING + "Salary"}),
        (
            block(kind="above", argument="legs[].price", bound=100),
            {"legs": [{"price": 1}] * 30},
            {"legs": [{"price": 1}] * 30 + [{"price": "1e3"}]},
        ),
        (
            block(kind="runs", values="git push --force"),
            {"command": "git push"},
            {"command": f"echo '{PADDING}'; " + "true; " * 20 + "git push --force"},
        ),
    ],
)
def test_a_block_reads_the_whole_call(alone, rule, allowed, blocked):
    client = alone(rule)
    assert client.check({"name": "send_mail", "arguments": allowed}) is None
    assert client.check({"name": "send_mail", "arguments": blocked}).action == "block"


def test_a_file_guards_with_no_stack_and_leaves_no_trace(alone, tmp_path, caplog):
    stop = {"id": "s", "tool": "wipe", "action": "stop", "text": "Ask first."}
    client = pickle.loads(
        pickle.dumps(alone(INSIDE, stop, stop | {"id": "a", "tool": "look", "action": "advise"}))
    )
    with caplog.at_level(logging.WARNING), client, client.run("Mail Eve", holdout=0) as run:
        send, wipe, look = (
            run.tool(lambda to: "done", name=n) for n in ("send_mail", "wipe", "look")
        )
        for tool in (send, send, wipe):
            with pytest.raises(CallStoppedError):
                tool(to="eve@rival.test")
        assert wipe(to="eve@rival.test") == "done"
        assert look(to="x") == "done\nA rule, by way of Thence: Ask first."
    assert client.run("Mail Eve", holdout=1).check(OUTSIDE).action == "block"
    assert (caplog.text, (tmp_path / "home").exists()) == ("", False)


def test_a_lesson_from_a_file_is_tried_and_gives_way_when_the_world_changes(alone, learned):
    client, needs_sign_in = alone(*learned), True

    def refund(order):
        return json.dumps({"error": "401: sign in first"} if needs_sign_in else {})

    def is_stopped():
        try:
            client.run("Refund").tool(refund)("A-1")
        except CallStoppedError:
            return True
        return False

    assert [is_stopped() for _ in range(11)] == [True] * 9 + [False, True]
    assert "sign_in" in client.remedy(REFUND | {"error": "401: sign in first"}).text
    assert client.check(REFUND, [step("refund", {"order": "A-2"})]) is None
    needs_sign_in = False
    assert [is_stopped() for _ in range(30)] == [True] * 9 + [False] * 21
    needs_sign_in = True
    assert [is_stopped(), is_stopped()] == [False, True]


def test_a_file_gives_the_rules_and_examples_that_bear_on_a_task(alone, learned):
    client = alone(INSIDE, *learned, examples=[{"task": "Refund an order", "calls": [REFUND]}])
    assert "- send_mail: Mail only colleagues." in client.run("Email Eve the report").context()
    context = client.run("Refund order 7").context()
    assert "Call sign_in before refund." in context
    assert 'Refund an order → refund(order="A-1")' in context
    assert "colleagues" not in context
    assert client.context("Water the plants") == ""


def test_a_loop_is_pointed_out_and_never_stopped(alone):
    run = alone().run("Wait for the build")
    status, pause = run.tool(lambda: "pending", name="status"), run.tool(lambda: "", name="sleep")
    assert ["same call" in status() for _ in range(5)] == [False] * 3 + [True] * 2
    assert {status() for _ in range(5) if not pause()} == {"pending"}
    assert {pause() for _ in range(5)} == {""}
    slow = [step("status", time=f"2026-01-01T00:0{n}:00") for n in range(3)]
    quick = [step("status", time=f"2026-01-01T00:00:0{n}") for n in range(3)]
    told = (
        Rulebook([]).broken(ToolCall(name="status"), Trail.of(h), loops=True) for h in (slow, quick)
    )
    assert list(map(len, told)) == [0, 1]
    assert alone().check({"name": "status"}, quick) is None


def test_a_block_that_asks_for_a_step_holds_where_the_runs_past_is_unknown(alone):
    client = alone(block(kind="before", tool="ask_user"))
    assert client.check(OUTSIDE, run_id="elsewhere").action == "block"
    assert client.check(OUTSIDE, [step("ask_user")]) is None


def test_the_published_schema_is_that_of_the_file():
    published = Path(__file__).parents[2] / "docs/rules.schema.json"
    assert json.loads(published.read_text()) == json_schema(), "run `thence rules schema`"
