"""`Client`: everything that a program can ask of Thence. The CLI, HTTP and MCP all call it.

A call checks its arguments and hands them to a back end. Those that record, correct and forget
are here, and the others in the modules beside this one.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from thence import timeline
from thence.arguments import checked, require_matchable
from thence.client.advising import Advising
from thence.client.asking import Asking
from thence.client.browsing import Browsing
from thence.client.connection import FLUSH_SECONDS
from thence.client.operating import Operating
from thence.client.ruling import Ruling
from thence.client.teaching import Teaching
from thence.pipeline.values.deadline import Deadline
from thence.schemas import reports
from thence.schemas.events import Note
from thence.schemas.redaction import redact_text
from thence.schemas.selectors import Selector
from thence.schemas.users import RemovalPreview

if TYPE_CHECKING:
    from thence.timeline import AgentMemory, Run


class Client(Advising, Asking, Browsing, Operating, Ruling, Teaching):
    """One namespace of a Thence stack. It connects on first use, and threads may share it.

    The stack is the one at `url`, which is that of its HTTP server or of its Redis. Else it is
    at THENCE_URL, else at THENCE_REDIS_URL, else it is the local one in THENCE_HOME.

    With `rules`, the path of a rules file, runs are guarded from it, with or without a stack.
    """

    def run(self, task: str, **options: Any) -> "Run":
        """Record a run as it happens: `with client.run(task, agent_id=...) as run:`."""
        return timeline.start_run(self, task, **options)

    def sync(self, timeout: float | None = 60, *, searchable: bool = True) -> None:
        """Return once all that anyone has published here is applied and, if asked, searchable."""
        deadline = Deadline(timeout)
        if not timeline.flush(self, deadline.left):
            deadline.check("Captured steps are still waiting to be published")
        self._backend.sync(searchable, deadline.rest)

    def timeline(self, run_id: str, timeout: float | None = 60) -> "AgentMemory":
        """A run as an `AgentMemory`, with every step published so far. Append to resume it."""
        timeline.flush(self, FLUSH_SECONDS)
        self._backend.sync(False, timeout)
        return timeline.AgentMemory.from_events(run_id, self.events(run_id), self)

    def correct(self, id: str, content: str) -> str:
        """Put other words in the place of a note or a message, and return the new one's id.

        All else about it stays. What rested on the old words is withdrawn, and they never return.
        """
        words = Note.parse({"content": content}).content
        redacted = redact_text(words) if self.settings.redact else words
        timeline.flush(self, FLUSH_SECONDS)
        return self._backend.correct(checked(id=id).id, redacted)

    def forget(
        self,
        id: str | None = None,
        *,
        run_id: str | None = None,
        entity: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        user_id: str | None = None,
        unsure: bool = False,
        timeout: float | None = 300,
    ) -> reports.Removal:
        """Remove what one selector picks, and withdraw everything that rests on it.

        An entity's name may also be a word, as Mark is. Where it may be just that, an event is kept
        and listed, unless `unsure` is set.
        """
        selector = self._selector(id, run_id, entity, metadata, user_id, unsure)
        return self._backend.forget(selector, timeout)

    def preview_forget(
        self,
        id: str | None = None,
        *,
        run_id: str | None = None,
        entity: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        user_id: str | None = None,
        unsure: bool = False,
        timeout: float | None = 60,
    ) -> RemovalPreview:
        """What `forget` would remove and withdraw. Nothing is changed."""
        selector = self._selector(id, run_id, entity, metadata, user_id, unsure)
        return self._backend.preview_forget(selector, timeout)

    def _selector(self, *values: object) -> Selector:
        selector = Selector.parse(dict(zip(Selector.model_fields, values, strict=True)))
        if self.settings.redact:
            require_matchable(selector.metadata)
        timeline.flush(self, FLUSH_SECONDS)
        return selector

    def erase(self) -> reports.Removal:
        """Drop the whole namespace."""
        timeline.flush(self, FLUSH_SECONDS)
        return self._backend.erase()
