from types import SimpleNamespace

import pytest

from thence import InvalidInputError, ToolCall, UnavailableError
from thence.advice import Adviser, Rulebook, Trail
from thence.advice.commands import read_line
from thence.schemas.lessons import Criterion, Playbook, Rule

LOOK_UP = Rule(
    lesson_id="d-1",
    kind="precondition",
    tool="close",
    error_digest="",
    text="Look it up.",
    condition=[Criterion(kind="unseen", argument="id")],
)
CLOSE = {"name": "close", "arguments": {"id": "CASE-12"}}


def check(history):
    return Rulebook([LOOK_UP]).check(ToolCall(**CLOSE), Trail.of(history))


def result(output, status="success"):
    return {"type": "action", "tool_calls": [{"name": "find", "status": status, "output": output}]}


@pytest.mark.parametrize(
    "event",
    [
        {"type": "task", "task": "Close case-12."},
        {"type": "message", "role": "user", "content": "It is CASE-12"},
        result({"cases": [{"id": "CASE-12"}]}),
        result('{"text": "open:\\nCASE-12"}'),
        result("[{'url': 'https://desk.example/cases/CASE-12'}]"),
    ],
)
def test_a_value_is_known_from_the_user_or_a_result(event):
    assert check([event]) is None


@pytest.mark.parametrize(
    "event",
    [
        {"type": "message", "role": "assistant", "content": "I will close CASE-12"},
        result("no case CASE-12", "error"),
        result("CASE-123 has 12 replies"),
    ],
)
def test_a_value_is_not_known_from_the_agent_an_error_or_a_likeness(event):
    assert check([event]).lesson_id == "d-1"


def test_a_stack_that_fails_gives_no_advice_and_is_not_asked_at_every_call():
    asked = []

    def fetch(known):
        asked.append(known)
        raise UnavailableError("down")

    down = Adviser(SimpleNamespace(playbook=fetch))
    assert [down.rulebook().rules for _ in range(3)] == [[]] * 3
    assert len(asked) == 1


@pytest.mark.parametrize(
    ("call", "history", "cause"),
    [
        ("close", None, "call: must be a ToolCall"),
        ({"arguments": {}}, None, "name"),
        (CLOSE, "earlier", "history: must be a list"),
        (CLOSE, [{"type": "chat"}], "history: event 1"),
    ],
)
def test_bad_arguments_are_named(direct, call, history, cause):
    with pytest.raises(InvalidInputError, match=cause):
        direct().check(call, history)


@pytest.mark.parametrize(
    ("line", "heads"),
    [
        ("cd app && CI=1 make lint 2>&1 | tail -n 5", ["cd app", "make lint", "tail"]),
        ("cat <<'EOF' > a.py\nrm everything\nEOF\n/usr/bin/python3 a.py", ["cat", "python3"]),
        ("echo 'a; rm b' # make it", ["echo"]),
        (["bash", "-lc", "git push --force"], ["git push"]),
    ],
)
def test_a_command_line_is_read_as_the_programs_that_it_runs(line, heads):
    assert [command.head for command in read_line(line).commands] == heads


def test_a_rule_of_an_unknown_kind_is_passed_over_and_the_rest_still_guard():
    newer = LOOK_UP.model_dump() | {"condition": [{"kind": "phase_of_the_moon"}]}
    playbook = Playbook.read({"revision": "1", "rules": [newer, LOOK_UP.model_dump()]})
    assert playbook.rules == [LOOK_UP]
