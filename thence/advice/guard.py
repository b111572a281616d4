"""The advice of one run: what is stopped, what is let through, and the record of both.

All that it remembers is in the run's trail, so a guard can be made anew for each call.
"""

import re
from collections.abc import Callable
from typing import Literal

from thence.advice.adviser import Adviser, Call, as_call
from thence.advice.arguments import identity
from thence.advice.rulebook import advice_of
from thence.advice.situation import Situation
from thence.advice.trail import Trail
from thence.schemas.lessons import Advice, Rule, TrialMoment
from thence.schemas.steps import AdviceStep, ToolCall

MOST_BRIEFS = 3
"""In a tool's description, which a model reads on every turn."""

_FRESH_NAME = re.compile(
    r"(?i)idempoten|nonce|dedup|(?:request|trace|correlation)\W?_?id|timestamp"
)
_FRESH_VALUE = re.compile(r"(?i)[\da-f]{8}-?[\da-f]{4}-?[\da-f-]{4,}")


class Guard:
    """A run that is `held_out` meets only the rules that block. With no adviser, it meets none."""

    def __init__(
        self,
        adviser: Adviser | None,
        run_id: str,
        history: Callable[[], Trail],
        record: Callable[[AdviceStep], object],
        *,
        held_out: bool = False,
    ) -> None:
        self._adviser, self._run_id, self._held_out = adviser, run_id, held_out
        self.history, self._record = history, record

    def check(self, call: Call) -> Advice | None:
        """Advice for an agent that decides for itself whether to make the call."""
        parsed, trail = as_call(call), self.history()
        rules = self._past_trial(self._broken(parsed, trail), parsed, trail)
        return self._given(advice_of(rules, parsed), "check", parsed, trail)

    def stop(self, call: ToolCall, *, approved: bool = False) -> Advice | None:
        """Why the call is not to be made. If the action is `advise` it is made all the same, and
        the text goes with its result.

        Only a block stops the same call twice, or one that a person has `approved`.
        """
        trail = self.history()
        # A call that has reached a guard has a tool to run it.
        broken = self._broken(call, trail, loops=True)
        rules = [r for r in broken if r.tool != "*" or r.kind == "written"]
        if rules and (approved or _was_stopped(call, rules, trail)):
            rules = [rule for rule in rules if rule.action != "stop"]
        advice = advice_of(self._past_trial(rules, call, trail), call)
        return self._given(advice, "check", call, trail, bool(advice and advice.action != "advise"))

    def remedy(self, call: Call) -> Advice | None:
        parsed, trail = as_call(call), self.history()
        rulebook = self._adviser.rulebook() if self._adviser and not self._held_out else None
        advice = rulebook.remedy(parsed, trail) if rulebook else None
        return self._given(advice, "remedy", parsed, trail)

    def briefs(self, tools: list[str]) -> dict[str, list[str]]:
        """For each tool, what to add to its description for the length of this run."""
        rulebook = self._adviser.rulebook() if self._adviser and not self._held_out else None
        return {
            tool: [
                rule.brief
                for rule in (rulebook.briefs(tool) if rulebook else [])[:MOST_BRIEFS]
                if rule.kind != "precondition" or not self._on_trial(rule.lesson_id, "told")
            ]
            for tool in tools
        }

    def ended(self, call: ToolCall, trail: Trail) -> None:
        """If this was a trial's call, say how it went, so that others need not wait to hear."""
        if trail.trials:
            lesson_id = trail.trials.get(identity(call.name, call.arguments))
            trail.trials.clear()
            if lesson_id and call.status != "unknown":
                self._on_trial(lesson_id, "worked" if call.status == "success" else "failed")

    def _broken(self, call: ToolCall, trail: Trail, *, loops: bool = False) -> list[Rule]:
        rulebook = self._adviser.rulebook() if self._adviser else None
        rules = rulebook.broken(call, trail, loops=loops) if rulebook else []
        return [rule for rule in rules if rule.action == "block" or not self._held_out]

    def _past_trial(self, rules: list[Rule], call: ToolCall, trail: Trail) -> list[Rule]:
        """Without the learned rules, if this call is to test them. Asking twice counts once."""
        if not rules or not rules[0].has_trials:
            return rules
        about = {"lesson_id": rules[0].lesson_id, "tool": call.name, "arguments": call.arguments}
        step = AdviceStep(moment="check", trial=True, **about)
        if identity(call.name, call.arguments) not in trail.trials:
            is_asked_again = trail.last_advice == Trail.advice_key(step, trail.calls)
            if is_asked_again or not self._on_trial(step.lesson_id, "stopped"):
                return rules
            self._note(step, trail)
        return [rule for rule in rules if not rule.has_trials]

    def _on_trial(self, lesson_id: str, moment: TrialMoment) -> bool:
        return bool(self._adviser and self._adviser.on_trial(lesson_id, self._run_id, moment))

    def _given(
        self,
        advice: Advice | None,
        moment: Literal["check", "remedy"],
        call: ToolCall,
        trail: Trail,
        stopped: bool = False,
    ) -> Advice | None:
        """Record it, unless the same was asked and given with no call in between."""
        if advice is not None:
            about = {"lesson_id": advice.lesson_id, "tool": call.name, "arguments": call.arguments}
            step = AdviceStep(moment=moment, stopped=stopped, **about)
            if stopped or trail.last_advice != Trail.advice_key(step, trail.calls):
                self._note(step, trail)
        return advice

    def _note(self, step: AdviceStep, trail: Trail) -> None:
        self._record(step)
        trail.add(step)


def _was_stopped(call: ToolCall, rules: list[Rule], trail: Trail) -> bool:
    now = Situation(call.name, call.arguments, trail)
    tested = {name for rule in rules for t in rule.condition for name in (t.argument, t.other)}
    earlier = (Situation(call.name, each, trail) for each in trail.stopped(call.name))
    return any(_is_same(then, now, tested) for then in earlier)


def _is_same(then: Situation, now: Situation, tested: set[str | None]) -> bool:
    """Apart from what an agent makes afresh for each try: a key, or a command's description."""
    if now.line:
        return then.typed == now.typed
    names = {*then.values, *now.values}
    leaves = (n for n in names if not any(o.startswith((f"{n}.", f"{n}[")) for o in names))
    return all(
        name not in tested and _is_fresh(name, now)
        for name in leaves
        if then.values.get(name) != now.values.get(name)
    )


def _is_fresh(name: str, call: Situation) -> bool:
    """A UUID that the run has been shown names a record, so a call with it is another call."""
    is_made_up = None in call.sources.get(name, ())
    looks_random = _FRESH_VALUE.search(" ".join(call.spelt.get(name, ())))
    return bool(_FRESH_NAME.search(name) or (is_made_up and looks_random))
