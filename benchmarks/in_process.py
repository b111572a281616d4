"""A client that runs the stages in its own process, for measures that look between them."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from benchmarks.rig import fresh_rig
from thence import Client, ReasoningQuery
from thence.pipeline.index.edge import EdgeIndex
from thence.pipeline.index.embedder import Embedder
from thence.pipeline.index.feeding import index_next
from thence.pipeline.index.resources import Resources
from thence.pipeline.ingest.applying import apply_next
from thence.pipeline.stages.filter import apply_filters
from thence.pipeline.stages.retrieve import retrieve
from thence.pipeline.stages.score import score
from thence.pipeline.stages.traverse import traverse
from thence.pipeline.store import Store
from thence.pipeline.store.connection import redis_url
from thence.pipeline.values.evidence import Evidence


class LoneClient(Client):
    index: EdgeIndex
    embedder: Embedder

    @property
    def whole(self) -> Store:
        return self._store.for_user(None)

    def sync(self, *_: object, **__: object) -> None:
        while apply_next(self.whole):
            pass
        while index_next(self.whole, self.embedder, self.index.write, lambda _: nullcontext()):
            pass

    def evidence(self, query: ReasoningQuery) -> Evidence:
        """What the first four stages hand to INFER."""
        query = self._store.confined(query)
        resources = Resources(self.whole.for_query(query), self.index, self.embedder)
        traversed = traverse(retrieve(query, resources), resources)
        return score(apply_filters(traversed, resources.store))


@contextmanager
def lone_clients() -> Iterator[Callable[[str], LoneClient]]:
    with fresh_rig(lasting_redis=True) as rig, tempfile.TemporaryDirectory() as folder:
        embedder = Embedder(rig.settings)
        with closing(EdgeIndex(Path(folder) / "index")) as index:
            index.reset("benchmark", embedder.size)

            def client(namespace: str) -> LoneClient:
                made = LoneClient(namespace, url=redis_url(rig.settings), settings=rig.settings)
                made.index, made.embedder = index, embedder
                return made

            yield client
