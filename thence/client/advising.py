"""What an agent is told: as a task begins, before a call, and after one has failed.

None of those three raises or waits long when the stack is down or slow: the agent carries on.
With `strict` they raise instead, for a person who must not take silence for an all-clear.
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from thence import timeline
from thence.advice import Rulebook, Trail
from thence.advice.adviser import Call, as_call
from thence.arguments import Constraints, checked, page
from thence.client.briefing import briefing
from thence.client.connection import Connection
from thence.pipeline.values.deadline import Deadline, within
from thence.schemas import limits
from thence.schemas.errors import InvalidInputError, NotFoundError, ThenceError
from thence.schemas.events import Event
from thence.schemas.lessons import Advice, Holdout, Lesson
from thence.schemas.steps import ToolCall

History = Trail | Iterable[Event | Mapping[str, Any]] | None

_READ_RUN_SECONDS = 2
"""For a `check` that has to read its run from the stack."""

log = logging.getLogger("thence")


class Advising(Connection):
    def context(
        self,
        text: str,
        max_tokens: int = 1000,
        constraints: Constraints = None,
        *,
        lessons: bool = True,
        run_id: str | None = None,
        timeout: float | None = 3,
        strict: bool = False,
    ) -> str:
        """A block for a prompt: the lessons and the memories that bear on `text`, or "".

        With the `run_id` that it is for, a lesson is now and then left out, as a trial.
        """
        budget, deadline = checked(max_tokens=max_tokens).max_tokens, Deadline(timeout)
        goal = text.strip()[: limits.GOAL_CHARS] if isinstance(text, str) else text
        if goal == "":
            return ""
        query = self._query({"goal": goal, "constraints": constraints or {}})
        run_id = None if run_id is None else checked(run_id=run_id).run_id
        asked = query.goal, query.constraints, budget, bool(lessons), run_id, timeout
        remembered = ""
        try:
            if self.has_stack:
                remembered = within(deadline.left, lambda: self._backend.context(*asked))
        except ThenceError as error:
            if strict:
                raise
            log.warning("Carrying on without context from Thence. %s", error)
        if not (lessons and self.adviser.own.file):
            return remembered
        block = briefing(self.adviser, query.goal, budget, run_id, alone=not remembered)
        block.extend(remembered)
        return block.text()

    def check(
        self,
        call: Call,
        history: History = None,
        *,
        run_id: str | None = None,
        strict: bool = False,
    ) -> Advice | None:
        """Advice if the call is likely to fail, given its run so far.

        `history` is the run's earlier events. `run_id` reads them from the stack instead, and lets
        the run take part in trials.
        """
        advice = self._advise(Rulebook.check, call, history, run_id, strict)
        if advice and advice.kind != "written" and run_id is not None and not strict:
            return (
                None if self.adviser.on_trial(advice.lesson_id, str(run_id), "stopped") else advice
            )
        return advice

    def remedy(
        self,
        call: Call,
        history: History = None,
        *,
        run_id: str | None = None,
        strict: bool = False,
    ) -> Advice | None:
        """For a call that has failed, with its `error`: what mended that failure before."""
        return self._advise(Rulebook.remedy, call, history, run_id, strict)

    def _advise(
        self,
        consult: Callable[[Rulebook, ToolCall, Trail], Advice | None],
        call: Call,
        history: History,
        run_id: str | None,
        strict: bool,
    ) -> Advice | None:
        parsed, trail = as_call(call), Trail.of(history)
        if run_id is not None:
            if history is not None:
                raise InvalidInputError("give history or run_id, not both")
            run_id = checked(run_id=run_id).run_id
        rulebook = self.adviser.rulebook(strict=strict)
        if run_id is not None and not self.adviser.reaches_stack:
            trail.lose_history()
        elif run_id is not None:
            try:
                trail = Trail.of(within(_READ_RUN_SECONDS, lambda: self._so_far(run_id)))
            except ThenceError as error:
                if strict:
                    raise
                log.warning("Checking the call without its run. %s", error)
                trail.lose_history()
        return consult(rulebook, parsed, trail)

    def _so_far(self, run_id: str) -> list[Event]:
        timeline.flush(self, _READ_RUN_SECONDS)
        self._backend.sync(False, _READ_RUN_SECONDS)
        try:
            return self._backend.events(run_id, None, 0)
        except NotFoundError:  # this is its first call
            return []

    def lessons(self, *, limit: int | None = None, offset: int = 0) -> list[Lesson]:
        """What has been learned, with its counts and what followed when it was given."""
        return self._backend.lessons(*page(limit, offset))

    def holdout(self) -> Holdout | None:
        """Failed calls per run with advice and without. None if no run was held out."""
        return self._backend.holdout()

    def mute(self, id: str) -> None:
        """Stop giving a lesson to agents. It stays listed, and is still kept up to date."""
        self._backend.mute(checked(id=id).id)

    def unmute(self, id: str) -> None:
        self._backend.unmute(checked(id=id).id)
