"""Reading what a namespace holds."""

from thence.arguments import Moment, checked, page
from thence.client.connection import Connection
from thence.schemas import limits, reports
from thence.schemas.events import Event, MemoryType
from thence.schemas.memories import DerivedMemory, DerivedStatus, Explanation, Memory
from thence.schemas.overview import Overview, OverviewScope
from thence.schemas.selectors import RunFilter, RunOrder, RunOutcome
from thence.schemas.users import UserSummary


class Browsing(Connection):
    def get(self, id: str) -> Memory:
        """One memory. If it was replaced or has expired, its fields say so."""
        return self._backend.get(checked(id=id).id)

    def known(self, ids: list[str]) -> list[str]:
        """Those of these event ids that are stored or were forgotten, and so would add nothing."""
        asked, step = [checked(id=id_).id for id_ in ids], limits.PAGE_ITEMS
        pages = (asked[start : start + step] for start in range(0, len(asked), step))
        return [id_ for some in pages for id_ in self._backend.known(some)]

    def memories(
        self, memory_type: MemoryType | None = None, *, limit: int | None = None, offset: int = 0
    ) -> reports.Listing[Memory]:
        """The memories that still hold, the newest first."""
        wanted = checked(memory_type=memory_type).memory_type
        return self._backend.memories(wanted, *page(limit, offset))

    def users(self, *, limit: int | None = None, offset: int = 0) -> list[UserSummary]:
        """Everyone who has data here."""
        return self._backend.users(*page(limit, offset))

    def tool_stats(
        self,
        tool: str | None = None,
        actor: str | None = None,
        since: Moment = None,
        *,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[reports.ToolStats]:
        """One row for each tool, the most called first. `since` is an event time."""
        given = checked(tool=tool, actor=actor, since=since)
        return self._backend.tool_stats(given.tool, given.actor, given.since, *page(limit, offset))

    def tool_trend(self, tool: str, points: int = 20) -> list[reports.TrendPoint]:
        """A tool's latest calls in groups of equal size, earliest first."""
        given = checked(name=tool, points=points)
        return self._backend.tool_trend(given.name, given.points)

    def failed_calls(
        self, tool: str, kind: str | None = None, *, limit: int | None = None, offset: int = 0
    ) -> reports.Listing[Memory]:
        """A tool's failed calls, the latest first. `kind` is one of its `common_errors`."""
        given = checked(name=tool, kind=kind)
        return self._backend.failed_calls(given.name, given.kind, *page(limit, offset))

    def derived(
        self,
        status: DerivedStatus | None = "active",
        *,
        source: str | None = None,
        entity: str | None = None,
        lessons: bool = True,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[DerivedMemory]:
        """Conclusions, the latest first. A `status` of None lists all."""
        given = checked(status=status, source=source, entity=entity)
        return self._backend.derived(
            given.status or "all", given.source, given.entity, bool(lessons), *page(limit, offset)
        )

    def explain(self, id: str) -> Explanation:
        """The tree of evidence under a conclusion."""
        return self._backend.explain(checked(id=id).id)

    def runs(
        self,
        *,
        run_id: str | None = None,
        outcome: RunOutcome | None = None,
        tool: str | None = None,
        actor: str | None = None,
        error: str | None = None,
        failed_call: bool | None = None,
        user_id: str | None = None,
        text: str | None = None,
        since: Moment = None,
        until: Moment = None,
        sort: RunOrder = "started",
        reverse: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> reports.Listing[reports.RunSummary]:
        """The runs that pass every filter given, by default the most recently started first.

        `error` is a kind of error or words of one, and `text` is words in the run, or its id.
        """
        what = {"run_id": run_id, "outcome": outcome, "tool": tool, "error": error, "text": text}
        whose = {"actor": actor, "user": user_id, "since": since, "until": until}
        order = {"sort": sort, "reverse": reverse}
        wanted = RunFilter.parse({**what, "failed_call": failed_call, **whose, **order})
        return self._backend.runs(wanted, *page(limit, offset))

    def overview(
        self, days: int = 7, *, until: Moment = None, actor: str | None = None, causes: int = 10
    ) -> Overview:
        """The runs of the last `days` against those before, and what to fix first."""
        scope = {"days": days, "until": until, "actor": actor, "causes": causes}
        return self._backend.overview(OverviewScope.parse(scope))

    def events(self, run_id: str, *, limit: int | None = None, offset: int = 0) -> list[Event]:
        """A run's steps and outcomes, in order."""
        run = checked(run_id=run_id).run_id
        return self._backend.events(run, *page(limit, offset))

    def entities(self, *, limit: int | None = None, offset: int = 0) -> list[reports.EntitySummary]:
        """The most often named first."""
        return self._backend.entities(*page(limit, offset))

    def entity(self, name: str) -> reports.EntityDetail:
        """An entity, by its name or an alias, with the relations of it that hold now."""
        return self._backend.entity(checked(name=name).name)
