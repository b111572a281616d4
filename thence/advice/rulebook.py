"""`check` and `remedy`: pure functions of the rules, a call and its run so far."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from thence.advice.arguments import identity
from thence.advice.causes import blamed
from thence.advice.criteria import meets
from thence.advice.doubt import is_suspended
from thence.advice.errors import cause_of, error_kind, failure_text
from thence.advice.loops import loop
from thence.advice.names import right_names
from thence.advice.situation import Situation
from thence.advice.trail import Trail
from thence.advice.written import WholeCall, names_tool
from thence.schemas.base import digest
from thence.schemas.lessons import Advice, Counts, Rule
from thence.schemas.steps import ToolCall

MOST_AT_ONCE = 3
"""Rules in one piece of advice, so that an agent with few tries can mend all in one."""

_ACTIONS = ("block", "stop", "advise")


class Rulebook:
    """Rules, arranged so that a check costs little however many there are."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = sorted(rules, key=_precedence)
        self.correlations = {rule.lesson_id for rule in self.rules if rule.kind == "correlation"}
        self._written: list[Rule] = []
        self._any_tool: list[Rule] = []
        self._by_tool: defaultdict[str, list[Rule]] = defaultdict(list)
        self._by_word: defaultdict[str, defaultdict[str, list[Rule]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self._by_error: dict[tuple[str, str], Rule] = {}
        self._names: defaultdict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            self._file(rule)

    def _file(self, rule: Rule) -> None:
        first = rule.condition[0] if rule.condition else None
        if rule.kind == "names" and first:
            self._names[rule.tool].append(rule)
        elif rule.kind in ("remedy", "failure"):
            known = self._by_error.setdefault((rule.tool, rule.error_digest), rule)
            if (known.kind, rule.kind) == ("failure", "remedy"):
                self._by_error[rule.tool, rule.error_digest] = rule
        elif rule.kind == "written":
            self._written.append(rule)
        elif rule.tool == "*":
            self._any_tool.append(rule)
        elif first and first.kind == "uses":
            self._by_word[rule.tool][first.values[0]].append(rule)
        else:
            self._by_tool[rule.tool].append(rule)

    def broken(self, call: ToolCall, trail: Trail, *, loops: bool = False) -> list[Rule]:
        """The rules that speak against the call, the weightiest first.

        `loops` is for a caller that adds advice to a result. One that asks with `check` may take
        any advice for a reason not to make the call, and a loop is none.
        """
        with trail.lock:
            situation = Situation(call.name, call.arguments, trail)
            found = [
                rule
                for rule in self._met(situation)
                if rule.kind == "correlation" or not is_suspended(rule, situation, trail)
            ]
            if written := [rule for rule in self._written if is_about(rule, call.name)]:
                whole = WholeCall(call.name, call.arguments, trail)
                found = sorted([*found, *filter(whole.breaks, written)], key=_precedence)
            if all(rule.action == "advise" for rule in found):
                found = [*self._repeated(call, trail), *found]
                found += loop(call, situation, trail) if loops else []
            return found

    def check(self, call: ToolCall, trail: Trail) -> Advice | None:
        """Advice, if the call is likely to fail or a written rule is about it."""
        return advice_of(self.broken(call, trail), call)

    def remedy(self, call: ToolCall, trail: Trail) -> Advice | None:
        """Why this call failed, if that is known, and what mended such a failure before."""
        if call.status == "success":
            return None
        with trail.lock:
            earlier = trail.failed.get(identity(call.name, call.arguments))
            error = failure_text(call) or (earlier.error if earlier else "")
            situation = Situation(call.name, call.arguments, trail)
            kind = digest(error_kind(error, call.arguments))
            culprits = blamed(cause_of(error, call.arguments), situation.parts)
            words = {part.word for part in culprits}
            causes = [
                rule
                for rule in self._met(situation)
                if rule.kind == "precondition"
                if _bans(rule, words) or (rule.error_digest == kind and not _bans(rule, None))
            ]
        if any(_bans(rule, words) for rule in causes):
            return advice_of(causes, call, "remedy")
        if (mend := self._by_error.get((call.name, kind))) and mend.kind == "remedy":
            causes.insert(0, mend)
        known = self._names.get(call.name, ())
        names = next(filter(None, (right_names(part, known) for part in culprits)), None)
        return advice_of([*causes, *filter(None, [names])], call, "remedy")

    def briefs(self, tool: str) -> list[Rule]:
        """The rules about a tool that can go in its description, the weightiest first."""
        return [
            rule
            for rule in self.rules
            if rule.brief and rule.kind != "failure" and is_about(rule, tool)
        ]

    def _met(self, call: Situation) -> list[Rule]:
        rules = [*self._any_tool, *self._by_tool.get(call.tool, ())]
        if banned := self._by_word.get(call.tool):
            words = {part.word for part in call.parts} & banned.keys()
            rules += (rule for word in words for rule in banned[word])
        return sorted((rule for rule in rules if meets(rule.condition, call)), key=_precedence)

    def _repeated(self, call: ToolCall, trail: Trail) -> Iterator[Rule]:
        failed = trail.failed.get(identity(call.name, call.arguments)) if trail.failed else None
        if failed is None or trail.last_success > failed.position:  # that may have mended it
            return
        rule = self._by_error.get((call.name, digest(error_kind(failed.error, call.arguments))))
        if rule and rule.repeats:
            yield rule.model_copy(update=dict(rule.repeats))


def advice_of(
    rules: Sequence[Rule], call: ToolCall, kind: Literal["remedy"] | None = None
) -> Advice | None:
    """The first rule with its evidence, and what the next ones advise."""
    if not rules:
        return None
    first, *more = rules[:MOST_AT_ONCE]
    others = dict.fromkeys(rule.advice or rule.text for rule in more)
    text = " ".join([first.text, *(each for each in others if each != first.advice)])
    checked = "repeat" if first.kind in ("remedy", "failure") else first.kind
    return _advice(first, text, call.name, kind or checked)


def _advice(rule: Rule, text: str, tool: str, kind: str) -> Advice:
    counts = {name: getattr(rule, name) for name in Counts.model_fields}
    action = "advise" if kind == "remedy" else rule.action
    about = {"lesson_id": rule.lesson_id, "kind": kind, "tool": tool, "action": action}
    return Advice.model_validate({"text": text, **about, **counts})


def _precedence(rule: Rule) -> tuple[int, bool, int, str]:
    return _ACTIONS.index(rule.action), rule.kind != "written", -rule.failures, rule.lesson_id


def is_about(rule: Rule, tool: str) -> bool:
    return rule.tool in (tool, "*") or (rule.kind == "written" and names_tool(rule.tool, tool))


def _bans(rule: Rule, words: set[str] | None) -> bool:
    """Whether it bans one of these words; with None, any word."""
    banned = {word for test in rule.condition if test.kind == "uses" for word in test.values}
    return bool(banned if words is None else banned & words)
