"""Rules that people write, and their review of what was learned. All of it is the operator's."""

from collections.abc import Mapping, Sequence
from typing import Any

from thence import timeline
from thence.arguments import checked
from thence.client.connection import FLUSH_SECONDS, Connection
from thence.client.rule_sources import GivenRules, load_rules
from thence.schemas.lessons import Criterion, Lesson
from thence.schemas.rules import (
    ReviewMode,
    ReviewQueue,
    RulePreview,
    RulesChange,
    RulesFile,
    Verdict,
    WrittenRule,
)


class Ruling(Connection):
    def rules(self) -> RulesFile:
        """The written rules, with the lessons and approved examples that anyone may be told."""
        return self._backend.rules()

    def apply_rules(self, rules: GivenRules) -> RulesChange:
        """Make the namespace's rules those of a file, and add its examples. All or nothing."""
        change = self._backend.apply_rules(load_rules(rules))
        self.adviser.rulebook()  # so that this home's last copy has them
        return change

    def add_rule(self, rule: WrittenRule | Mapping[str, Any]) -> RulesChange:
        """Add one rule, in place of any with the same id."""
        change = self._backend.add_rule(WrittenRule.parse(rule))
        self.adviser.rulebook()
        return change

    def remove_rule(self, id: str) -> None:
        self._backend.remove_rule(checked(id=id).id)
        self.adviser.rulebook()

    def preview_rules(self, rules: GivenRules) -> list[RulePreview]:
        """What each rule would have done to the latest recorded runs. Nothing is changed."""
        file = load_rules(rules)
        timeline.flush(self, FLUSH_SECONDS)
        return self._backend.preview_rules(file)

    def hold_lessons(self, holding: bool = True) -> None:
        """Whether lessons that are drawn from now on wait, in shadow, until they are approved."""
        self._backend.hold_lessons(ReviewMode.parse({"holding": holding}).holding)

    def review(self) -> ReviewQueue:
        """The lessons that wait for a decision, each with what it would have stopped."""
        timeline.flush(self, FLUSH_SECONDS)
        return self._backend.review()

    def approve(
        self,
        id: str,
        *,
        text: str | None = None,
        when: Sequence[Criterion | Mapping[str, Any]] = (),
        everyone: bool = True,
    ) -> Lesson:
        """Put a lesson in force. `text` rewords it, and the tests in `when` narrow it.

        One user's lesson then binds all, and its words reach them, unless `everyone` is False.
        """
        return self._decide(id, decision="approved", text=text, when=when, everyone=everyone)

    def reject(self, id: str) -> Lesson:
        """Keep a lesson from every agent, however often it is drawn again."""
        return self._decide(id, decision="rejected")

    def reopen(self, id: str) -> Lesson:
        """Take back the decision on a lesson."""
        return self._decide(id, decision="undecided")

    def _decide(self, id: str, **verdict: Any) -> Lesson:
        return self._backend.decide(checked(id=id).id, Verdict.parse(verdict))
