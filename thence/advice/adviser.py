"""`check` and `remedy`: pure functions of the lessons, and a copy of those that is kept fresh."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from thence.advice.arguments import identity
from thence.advice.conditions import Situation, meets
from thence.advice.errors import error_kind, failure_text
from thence.advice.trail import Trail
from thence.schemas.base import digest
from thence.schemas.errors import InvalidInputError, ThenceError
from thence.schemas.lessons import Advice, Counts, Playbook, Rule
from thence.schemas.steps import ToolCall

REST_SECONDS = 2
"""After the stack has failed to answer, so that an agent does not wait for it at every call."""

log = logging.getLogger("thence")

Call = ToolCall | Mapping[str, Any]


class Rulebook:
    """Rules, arranged by tool."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._preconditions: defaultdict[str, list[Rule]] = defaultdict(list)
        self._failures: defaultdict[str, dict[str, Rule]] = defaultdict(dict)
        for rule in sorted(rules, key=lambda rule: (-rule.failures, rule.lesson_id)):
            if rule.kind == "precondition":
                self._preconditions[rule.tool].append(rule)
            else:
                self._failures[rule.tool][rule.error_digest] = rule

    def check(self, call: ToolCall, trail: Trail) -> Advice | None:
        """Advice, if the call is likely to fail."""
        with trail.lock:
            if rule := self._unmet(call, trail, self._preconditions.get(call.name, [])):
                return _advice("precondition", rule, rule.text, rule)
            return self._repeat(call, trail)

    def remedy(self, call: ToolCall, trail: Trail) -> Advice | None:
        """Why this call failed, if that is known, and what mended such a failure before."""
        if call.status == "success":
            return None
        with trail.lock:
            earlier = trail.failed.get(identity(call.name, call.arguments))
            kind = _digest(failure_text(call) or (earlier.error if earlier else ""), call)
            rules = [r for r in self._preconditions.get(call.name, ()) if r.error_digest == kind]
            cause = self._unmet(call, trail, rules)
        mend = self._failures.get(call.name, {}).get(kind)
        known = [rule for rule in (mend, cause) if rule and rule.kind != "failure"]
        if not known:
            return None
        text = " ".join([known[0].text, *(rule.advice for rule in known[1:])])
        return _advice("remedy", known[0], text, known[0])

    def _unmet(self, call: ToolCall, trail: Trail, rules: list[Rule]) -> Rule | None:
        if not rules:
            return None
        situation = Situation(call.name, call.arguments, trail)
        return next((rule for rule in rules if meets(rule.condition, situation)), None)

    def _repeat(self, call: ToolCall, trail: Trail) -> Advice | None:
        if not (trail.failed and call.name in self._failures):
            return None
        if not (failed := trail.failed.get(identity(call.name, call.arguments))):
            return None
        rule = self._failures[call.name].get(_digest(failed.error, call))
        if rule is None or rule.repeats is None:
            return None
        if any(position > failed.position for position in trail.latest.values()):
            return None  # whatever has succeeded since may have mended it
        return _advice("repeat", rule, rule.repeats.text, rule.repeats)


class Outage:
    """Shared by the advisers of one stack, so that one wait serves all its users."""

    until = 0.0


class Adviser:
    """Asks at each call whether the lessons have changed, so a withdrawn one is never given.

    `fetch` takes the revision that is held, and returns None if that is still the latest.
    """

    def __init__(
        self, fetch: Callable[[str | None], Playbook | None], outage: Outage | None = None
    ) -> None:
        self._fetch = fetch
        self._held: tuple[str | None, Rulebook] = (None, Rulebook([]))
        self._outage = outage or Outage()

    def check(self, call: Call, history: Any = None) -> Advice | None:
        parsed, trail = as_call(call), Trail.of(history)
        rulebook = self.rulebook()
        return rulebook.check(parsed, trail) if rulebook else None

    def remedy(self, call: Call, history: Any = None) -> Advice | None:
        parsed, trail = as_call(call), Trail.of(history)
        rulebook = self.rulebook()
        return rulebook.remedy(parsed, trail) if rulebook else None

    def rulebook(self) -> Rulebook | None:
        """The lessons as they are now. None if the stack is out of reach."""
        if time.monotonic() < self._outage.until:
            return None
        try:
            if playbook := self._fetch(self._held[0]):
                self._held = (playbook.revision, Rulebook(playbook.rules))
        except ThenceError as error:
            log.warning("Carrying on without advice from Thence. %s", error)
            self._outage.until = time.monotonic() + REST_SECONDS
            return None
        return self._held[1]


def as_call(call: Call) -> ToolCall:
    if not isinstance(call, ToolCall | Mapping):
        raise InvalidInputError(
            f"call: must be a ToolCall, or a dict with its name and arguments, "
            f"not {type(call).__name__}"
        )
    return call if isinstance(call, ToolCall) else ToolCall.parse(dict(call))


def _digest(error: str, call: ToolCall) -> str:
    return digest(error_kind(error, call.arguments))


def _advice(
    kind: Literal["precondition", "repeat", "remedy"], rule: Rule, text: str, counts: Counts
) -> Advice:
    figures = {name: getattr(counts, name) for name in Counts.model_fields}
    return Advice(text=text, lesson_id=rule.lesson_id, kind=kind, tool=rule.tool, **figures)
