"""The part of the Redis back end that is about rules and review. All of it is the operator's."""

from thence.backends.link import Linked
from thence.pipeline.service import review, rules
from thence.pipeline.store import Store
from thence.schemas.lessons import Lesson
from thence.schemas.rules import (
    ReviewQueue,
    RulePreview,
    RulesChange,
    RulesFile,
    Verdict,
    WrittenRule,
)


class RedisRuling(Linked):
    def _operators(self, action: str) -> Store:
        self._whole(action)
        return self._settled()

    def rules(self) -> RulesFile:
        return rules.exported(self._operators("export the rules"))

    def apply_rules(self, file: RulesFile) -> RulesChange:
        return rules.apply(self._whole("write rules"), file, self._settings)

    def add_rule(self, rule: WrittenRule) -> RulesChange:
        return rules.add(self._whole("write rules"), rule)

    def remove_rule(self, id: str) -> None:
        rules.remove(self._whole("write rules"), id)

    def preview_rules(self, file: RulesFile) -> list[RulePreview]:
        return rules.preview(self._operators("preview rules"), file)

    def hold_lessons(self, holding: bool) -> None:
        review.hold(self._whole("review lessons"), holding)

    def review(self) -> ReviewQueue:
        return review.queue(self._operators("review lessons"))

    def decide(self, id: str, verdict: Verdict) -> Lesson:
        return review.decide(self._whole("review lessons"), id, verdict)
