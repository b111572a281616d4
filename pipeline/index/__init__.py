"""The search index: Qdrant Edge in this process, or a Qdrant server.

Redis is the record. The index holds only vectors, ids and hashes, and can be rebuilt from it.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # importing this package loads neither numpy nor Qdrant
    from thence.pipeline.index.points import IndexWrite
    from thence.pipeline.index.probes import Match, Probe
    from thence.pipeline.settings import Settings

# ONNX Runtime reports usage to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class Index(Protocol):
    """Every method may be called from any thread, and raises `UnavailableError` on failure."""

    def stamp(self) -> str | None:
        """What `reset` was last given. None if the index is missing or damaged: rebuild it."""

    def reset(self, stamp: str, size: int) -> None:
        """Start afresh, for vectors of `size` dimensions."""

    def write(self, write: "IndexWrite") -> None:
        """Apply a write. Once this returns, it is searchable and outlives the process."""

    def search(self, namespace: str, probes: "Sequence[Probe]") -> "list[list[Match]]":
        """The matches of each probe, best first."""

    def count(self, namespace: str) -> int:
        """How many memories a namespace has here, however many passages each was cut into."""

    def memory_ids(self, namespace: str) -> set[str]: ...

    def close(self) -> None: ...


def open_index(settings: "Settings") -> Index:
    """The server at `THENCE_QDRANT_URL`, else the embedded index in `THENCE_HOME`."""
    if settings.qdrant_url is None:
        from thence.pipeline.index.edge import EdgeIndex

        return EdgeIndex(settings.home / "index")

    from thence.pipeline.index.server import ServerIndex

    return ServerIndex(settings)
