"""Looking after a namespace and its stack."""

from collections.abc import Iterable, Iterator

from thence.arguments import checked, page
from thence.client.connection import Connection
from thence.schemas import reports
from thence.schemas.errors import UnavailableError


class Operating(Connection):
    def status(self) -> reports.Status:
        """The health of the stack. One that cannot be reached is reported, not raised."""
        try:
            return self._backend.status()
        except UnavailableError as error:
            return reports.Status.unreachable(self.namespace, str(error))

    def backlog(self) -> reports.Backlog:
        return self._backend.backlog()

    def metrics(self) -> dict[str, dict[str, int]]:
        """What `/metrics` shows of calls, advice, lessons, answers and tokens, each by label."""
        return self._backend.metrics()

    def namespaces(self, *, limit: int | None = None, offset: int = 0) -> list[str]:
        """Every namespace of the stack that holds anything."""
        return self._backend.namespaces(*page(limit, offset))

    def dead_letters(
        self, *, limit: int | None = None, offset: int = 0
    ) -> list[reports.DeadLetter]:
        """What could not be processed, the latest first."""
        return self._backend.dead_letters(*page(limit, offset))

    def retry_dead_letter(self, id: str) -> None:
        """Send it round again. If it fails again, it comes back under the same id."""
        self._backend.retry_dead_letter(checked(id=id).id)

    def drop_dead_letter(self, id: str) -> None:
        self._backend.drop_dead_letter(checked(id=id).id)

    def export(self) -> Iterator[str]:
        """The whole namespace, as lines of JSON, each with its line break."""
        return self._backend.export()

    def restore(self, lines: Iterable[str | bytes]) -> int:
        """Add an export to this namespace, and return its number of records."""
        return self._backend.restore(lines)

    def reindex(self, timeout: float | None = None) -> None:
        """Rebuild the index of every namespace with the workers' embedding model."""
        self._backend.reindex(timeout)
