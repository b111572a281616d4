"""Whether a run has itself shown that a learned rule is wrong, in which case it is not given."""

from weakref import WeakKeyDictionary

from thence.advice.causes import blamed, is_outage
from thence.advice.criteria import meets
from thence.advice.errors import cause_of, error_kind, failure_text
from thence.advice.situation import Situation
from thence.advice.trail import Trail
from thence.schemas.base import digest
from thence.schemas.lessons import Criterion, Rule
from thence.schemas.steps import ToolCall


class _Past:
    """A run's calls of one tool, each as it stood when it was made."""

    def __init__(self) -> None:
        self.calls: list[tuple[Situation, ToolCall]] = []
        self._trail = Trail()

    def catch_up(self, trail: Trail, tool: str) -> None:
        self._trail.root, self._trail.is_whole = trail.root, trail.is_whole
        for entry in trail.log[len(self._trail.log) :]:
            if isinstance(entry, str):
                self._trail.tell(entry)
                continue
            if entry.name == tool:
                self.calls.append((Situation(tool, entry.arguments, self._trail), entry))
                self.calls[-1][0].fix()
            self._trail.add_call(entry)


_pasts: WeakKeyDictionary[Trail, dict[str, _Past]] = WeakKeyDictionary()
"""Worked out only once a rule is about to be given, which most runs never come to."""


def is_suspended(rule: Rule, call: Situation, trail: Trail) -> bool:
    """The latest evidence in the run decides. With none, the rule stands unless the run has been
    shown the very thing that the rule says does not exist."""
    for earlier, ended in reversed(_earlier_calls(trail, call.tool)):
        if ended.status != "unknown":
            error = failure_text(ended) if ended.status == "error" else ""
            kind = error and error_kind(error, ended.arguments)
            if meets(rule.condition, earlier) and not is_outage(kind):
                if ended.status == "success" or digest(kind) == rule.error_digest:
                    return ended.status == "success"
            elif error and spoils_alternative(
                rule, earlier, kind, cause_of(error, ended.arguments)
            ):
                return True
    return any(_is_in_view(test, call, trail) for test in rule.condition)


def spoils_alternative(rule: Rule, call: Situation, kind: str, cause: str) -> bool:
    """Whether a call did as the rule recommends, and failed for it."""
    if rule.instead is None or not meets([rule.instead], call):
        return False
    words = {part.word for part in blamed(cause, call.parts)}
    return not words.isdisjoint(rule.instead.values) if words else digest(kind) == rule.error_digest


def may_be_installed(test: Criterion, call: Situation) -> bool:
    """Whether the test is about a program or a module, and the run has installed something."""
    is_program = test.kind == "runs" or test.field == "program" or " -m" in (test.other or "")
    return is_program and (call.has_installed or any(map(Trail.installs, call.commands[:-1])))


def _is_in_view(test: Criterion, call: Situation, trail: Trail) -> bool:
    if test.kind == "before":  # the step that it asks for has been tried, and does not work
        return test.tool != call.tool and not test.field and test.tool in trail.failed_at
    if test.kind not in ("uses", "runs") or test.field in ("operator", "word", "argument"):
        return False
    is_shown = test.kind == "uses" and any(map(trail.has_shown, test.values))
    return is_shown or may_be_installed(test, call)


def _earlier_calls(trail: Trail, tool: str) -> list[tuple[Situation, ToolCall]]:
    if tool not in trail.tools:
        return []
    past = _pasts.setdefault(trail, {}).setdefault(tool, _Past())
    past.catch_up(trail, tool)
    return past.calls
