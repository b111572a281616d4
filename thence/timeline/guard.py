"""What a guarded run adds to a `Guard`: the words of a stop, the holdout, and its history."""

import threading
from collections.abc import Iterable

from thence.advice import Advice, Trail
from thence.schemas.base import digest
from thence.schemas.chat import content_text
from thence.schemas.errors import InvalidInputError, ThenceError
from thence.schemas.steps import ActionStep, AdviceStep, MemoryStep
from thence.timeline.memory import AgentMemory
from thence.timeline.recipient import AdvisingRecipient

STOPPED = "Thence stopped this call before it ran."
DENIED = "Thence stopped this call (lesson {}). "
"""Begins a hook's reason. A transcript shows that as the call's error, and is read for the id."""
REMEDY = "From earlier runs, by Thence:"
NOTE = "A rule, by way of Thence:"
_INSIST = "(If you are sure that it is right, repeat it unchanged and it will run.)"
_FINAL = "A rule blocks it, so it will not run however often it is made."


class CallStoppedError(ThenceError):
    """A guarded tool was not run, because the call is likely to fail. Show the agent its text."""

    def __init__(self, advice: Advice) -> None:
        super().__init__(advice)
        self.advice = advice

    def __str__(self) -> str:
        return f"{STOPPED} {self._why()}"

    def denial(self) -> dict[str, str]:
        """As a coding agent's hook gives it."""
        reason = DENIED.format(self.advice.lesson_id) + self._why()
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def _why(self) -> str:
        if self.advice.action == "block":
            return f"{self.advice.text} {_FINAL}"
        # A small model does whatever the last sentence says, so that must not be to insist.
        return f"{_INSIST} {self.advice.text} Go on with that in mind."


def holdout_share(client: AdvisingRecipient, given: float | None) -> float:
    share = client.settings.holdout if given is None else given
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
        raise InvalidInputError("holdout: must be a share of runs, from 0 to 1")
    return share


def is_held_out(run_id: str, share: float) -> bool | None:
    """As if at random, but always the same for one run. None if there is no trial."""
    return int(digest("holdout", run_id, size=6), 16) < share * 2**48 if share else None


class TimelineHistory:
    """Keeps a trail in step with a run's timeline. Calling it gives the trail."""

    def __init__(self, memory: AgentMemory) -> None:
        self._memory, self._lock = memory, threading.Lock()
        self.trail = Trail()
        """As it was when last brought up to date."""
        self._read = 0

    def __call__(self) -> Trail:
        with self._lock:
            if not self._read:
                self.trail.add(self._memory.system_prompt)
            for step in self._memory.steps[self._read :]:
                self.trail.add(step)
                self._read += 1
        return self.trail

    def recall(self, earlier: Iterable[MemoryStep]) -> None:
        """Take account of a conversation's earlier turns, which are not part of this run."""
        for step in earlier:
            calls = step.tool_calls if isinstance(step, ActionStep) else []
            stopped = [c for c in calls if STOPPED in (c.error or content_text(c.output))]
            for call in stopped:
                about = {"tool": call.name, "arguments": call.arguments}
                self.trail.add(AdviceStep(lesson_id="?", moment="check", stopped=True, **about))
            if not stopped:
                self.trail.add(step)
