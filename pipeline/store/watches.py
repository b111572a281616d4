"""Standing questions."""

from thence.pipeline.store import keys
from thence.pipeline.store.part import Part
from thence.schemas import limits
from thence.schemas.queries import ReasoningQuery


class Watches(Part):
    def add(self, query: ReasoningQuery) -> None:
        if not self.redis.hexists(self.keys.watches, query.key()):
            count = self.redis.hlen(self.keys.watches) + 1
            limits.enforce("the list of standing questions", count, limits.WATCHES, "questions")
        change = self.change()
        change.do("HSET", self.keys.watches, query.key(), query.compact())
        change.do("SADD", keys.NAMESPACES, self.namespace)
        self.mark_busy(change)
        change.commit()

    def remove(self, query: ReasoningQuery) -> bool:
        return bool(self.redis.hdel(self.keys.watches, query.key()))

    def all(self) -> list[ReasoningQuery]:
        queries = map(ReasoningQuery.model_validate_json, self.redis.hvals(self.keys.watches))
        return sorted(queries, key=lambda query: (query.goal, query.key()))
