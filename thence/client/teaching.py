"""Examples, and how people teach: by giving one, or by judging or correcting a run."""

from collections.abc import Mapping, Sequence
from typing import Any

from thence import timeline
from thence.arguments import checked, page
from thence.client.connection import FLUSH_SECONDS, Connection
from thence.schemas.chat import ToolCall
from thence.schemas.examples import (
    Example,
    ExampleCall,
    ExampleFilter,
    ExampleKind,
    NewExample,
    RunCorrection,
    RunMark,
)

GivenCalls = Sequence[ToolCall | ExampleCall | Mapping[str, Any]]


class Teaching(Connection):
    def add_example(self, task: str, calls: GivenCalls) -> Example:
        """Approve a way to do a task, in place of any earlier one for it. `forget` removes it.

        It is given to every agent, or through `for_user` to that user's alone.
        """
        return self._backend.add_example(NewExample.parse({"task": task, "calls": calls}))

    def examples(
        self, kind: ExampleKind | None = None, *, limit: int | None = None, offset: int = 0
    ) -> list[Example]:
        """The examples that agents are given: people's first, then the latest drawn from runs."""
        wanted = ExampleFilter.parse({"kind": kind})
        return self._backend.examples(wanted.kind, *page(limit, offset))

    def mark_run(self, run_id: str, success: bool) -> None:
        """Say whether a run did its task, whatever the run itself reported."""
        run, verdict = checked(run_id=run_id).run_id, RunMark.parse({"success": success})
        timeline.flush(self, FLUSH_SECONDS)
        self._backend.mark_run(run, verdict.success)

    def correct_run(
        self, run_id: str, calls: GivenCalls, *, task: str | None = None, everyone: bool = False
    ) -> Example:
        """Mark a run wrong, and approve the calls that it should have made. `task` rewords it.

        The example of a user's run is for that user, unless it is for `everyone`.
        """
        run = checked(run_id=run_id).run_id
        correction = RunCorrection.parse({"calls": calls, "task": task, "everyone": everyone})
        timeline.flush(self, FLUSH_SECONDS)
        return self._backend.correct_run(run, correction)
