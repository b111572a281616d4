"""The rules that a process checks calls against: a stack's, kept fresh, and those of a file."""

import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from thence.advice.rulebook import Rulebook
from thence.advice.trials import LocalTrials
from thence.schemas.errors import InvalidInputError, ThenceError, UnavailableError
from thence.schemas.lessons import Playbook, Rule, TrialMoment
from thence.schemas.rules import RulesFile
from thence.schemas.steps import ToolCall

REST_SECONDS = 2
"""After the stack has failed to answer, so that an agent does not wait for it at every call."""

log = logging.getLogger("thence")

Call = ToolCall | Mapping[str, Any]


class RuleSource(Protocol):
    """The part of a back end that an adviser uses."""

    def playbook(self, known: str | None) -> Playbook | None: ...
    def trial(self, id: str, run_id: str, moment: TrialMoment) -> bool: ...


class BlockKeeper(Protocol):
    """Keeps a namespace's blocks for when its stack is down."""

    def keep(self, blocks: list[Rule]) -> None: ...
    def kept(self) -> list[Rule]: ...


class Outage:
    """Shared by the advisers of one stack, so that one wait and one warning serve all its users."""

    def __init__(self) -> None:
        self._until = 0.0

    def is_on(self) -> bool:
        return time.monotonic() < self._until

    def begin(self, error: ThenceError) -> None:
        if not self._until:
            log.warning("Carrying on without advice from Thence's stack. %s", error)
        self._until = time.monotonic() + REST_SECONDS

    def end(self) -> None:
        self._until = 0.0


class OwnRules:
    """Those of a client's file. All its namespaces and users share them, and their trials."""

    def __init__(self, file: RulesFile | None = None) -> None:
        self.file = file
        self.by_id = {each.id: each.as_rule() for each in file.rules} if file else {}
        self.trials = LocalTrials()

    def beside(self, others: Sequence[Rule]) -> Rulebook:
        """The file's form of a lesson takes the place of the stack's. It lifts no written rule."""
        kept = (
            rule
            for rule in others
            if (own := self.by_id.get(rule.lesson_id)) is None
            or (rule.kind == "written" and rule != own)
        )
        return Rulebook([*self.by_id.values(), *kept])


class Adviser:
    """Asks at each call whether the rules have changed, so a withdrawn lesson is never given.

    With no `source` there is no stack, and only the file's rules.
    """

    def __init__(
        self,
        source: RuleSource | None,
        outage: Outage | None = None,
        own: OwnRules | None = None,
        keeper: BlockKeeper | None = None,
    ) -> None:
        self._source, self._outage = source, outage or Outage()
        self.own, self._keeper = own or OwnRules(), keeper
        self._fetched: tuple[str | None, Rulebook] = (None, self.own.beside([]))
        self._meanwhile: tuple[list[Rule], Rulebook] = ([], self._fetched[1])

    def rulebook(self, *, strict: bool = False) -> Rulebook:
        """The rules as they are now. With the stack out of reach: the file's, and the last known
        blocks; or, if `strict`, an error."""
        if self._source is None or (not self._outage.is_on() and self._refresh(self._source)):
            return self._fetched[1]
        if strict:
            raise UnavailableError("The lessons could not be fetched. See `thence status`.")
        blocks = self._keeper.kept() if self._keeper else []
        if blocks != self._meanwhile[0]:
            self._meanwhile = (blocks, self.own.beside(blocks))
        return self._meanwhile[1]

    @property
    def reaches_stack(self) -> bool:
        """As far as is known."""
        return self._source is not None and not self._outage.is_on()

    def _refresh(self, source: RuleSource) -> bool:
        try:
            playbook = source.playbook(self._fetched[0])
        except ThenceError as error:
            self._outage.begin(error)
            return False
        self._outage.end()
        if playbook:
            if self._keeper:
                self._keeper.keep([rule for rule in playbook.rules if rule.action == "block"])
            self._fetched = (playbook.revision, self.own.beside(playbook.rules))
        return True

    def on_trial(self, lesson_id: str, run_id: str, moment: TrialMoment) -> bool:
        """Whether the run is to go without the lesson. It is, if the stack cannot say."""
        if moment == "worked" and lesson_id in self._fetched[1].correlations:
            return False  # such calls do work: it is their runs that fail
        if self._source is None or lesson_id in self.own.by_id:
            return self.own.trials.is_due(lesson_id, run_id, moment)
        try:
            return self._outage.is_on() or self._source.trial(lesson_id, run_id, moment)
        except ThenceError as error:
            self._outage.begin(error)
            return True


def as_call(call: Call) -> ToolCall:
    if not isinstance(call, ToolCall | Mapping):
        raise InvalidInputError(
            f"call: must be a ToolCall, or a dict with its name and arguments, "
            f"not {type(call).__name__}"
        )
    return call if isinstance(call, ToolCall) else ToolCall.parse(dict(call))
