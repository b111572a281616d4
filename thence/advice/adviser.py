"""A copy of the rules that is kept fresh, and the way to ask whether a run is on trial."""

import logging
import time
from collections.abc import Mapping
from typing import Any, Protocol

from thence.advice.rulebook import Rulebook
from thence.schemas.errors import InvalidInputError, ThenceError
from thence.schemas.lessons import Playbook, TrialMoment
from thence.schemas.steps import ToolCall

REST_SECONDS = 2
"""After the stack has failed to answer, so that an agent does not wait for it at every call."""

log = logging.getLogger("thence")

Call = ToolCall | Mapping[str, Any]


class RuleSource(Protocol):
    """The part of a back end that an adviser uses."""

    def playbook(self, known: str | None) -> Playbook | None: ...
    def trial(self, id: str, run_id: str, moment: TrialMoment) -> bool: ...


class Outage:
    """Shared by the advisers of one stack, so that one wait serves all its users."""

    def __init__(self) -> None:
        self._until = 0.0

    def is_on(self) -> bool:
        return time.monotonic() < self._until

    def begin(self, error: ThenceError) -> None:
        log.warning("Carrying on without advice from Thence. %s", error)
        self._until = time.monotonic() + REST_SECONDS


class Adviser:
    """Asks at each call whether the lessons have changed, so a withdrawn one is never given."""

    def __init__(self, source: RuleSource, outage: Outage | None = None) -> None:
        self._source, self._outage = source, outage or Outage()
        self._held: tuple[str | None, Rulebook] = (None, Rulebook([]))

    @property
    def held(self) -> Rulebook:
        """The rules as they were when last fetched."""
        return self._held[1]

    def rulebook(self) -> Rulebook | None:
        """The rules as they are now. None if the stack is out of reach."""
        if self._outage.is_on():
            return None
        try:
            if playbook := self._source.playbook(self._held[0]):
                self._held = (playbook.revision, Rulebook(playbook.rules))
        except ThenceError as error:
            self._outage.begin(error)
            return None
        return self.held

    def on_trial(self, lesson_id: str, run_id: str, moment: TrialMoment) -> bool:
        """Whether the run is to go without the lesson. It is, if the stack cannot say."""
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
