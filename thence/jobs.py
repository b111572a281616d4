"""A handle on a reasoning job."""

from thence.pipeline.jobs import results
from thence.pipeline.store import Store
from thence.schemas.queries import JobStatus, ReasoningTrace


class Job:
    """The job lives in Redis, so any process can pick it up again with `client.job(id)`."""

    def __init__(self, store: Store, id: str) -> None:
        self._store = store
        self.id = id

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    @property
    def status(self) -> JobStatus:
        """As it is now: `queued`, `running`, `done`, `failed` or `cancelled`."""
        return results.require(self._store, self.id).status

    def result(self, timeout: float | None = 120) -> ReasoningTrace:
        """Wait for the trace. A job that failed or was cancelled raises `JobFailedError`."""
        return results.result(self._store, self.id, timeout)

    def cancel(self) -> bool:
        """Stop the job. False if it had already ended."""
        return self._store.jobs.cancel(self.id)
