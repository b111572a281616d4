"""Withdraws a conclusion once someone plainly says that what it rests on has changed.

"Odile no longer owns billing" replaces no stored relation, as an exclusive one would. But a
conclusion drawn from "Odile owns billing" goes stale at once, and reflection asks its question
again.
"""

from collections.abc import Sequence

from thence.pipeline.constraints import Constraints
from thence.pipeline.language.changes import News, find_news
from thence.pipeline.language.passages import sentences
from thence.pipeline.language.revisions import Said, force_of
from thence.pipeline.language.voices import is_statement
from thence.pipeline.store import Store, keeping
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Memory

_LATEST = 100
"""Conclusions that are compared with news by their sources' wording. Those that rest on a relation
are found through the graph, however old."""
_ASSERTIONS = 500
"""Of one entity."""
_SENTENCES = 6
"""Of one text. A longer one is a document, and not someone's word on how things stand."""


def review_news(store: Store, change: Change, turn: int, memory_ids: Sequence[str]) -> None:
    by_user: dict[str | None, list[_Update]] = {}
    for memory in store.memories.get(memory_ids).values():
        if not memory.lapse():
            by_user.setdefault(memory.user_id, []).append(_Update(memory))
    overtaken = {}
    for user_id, updates in by_user.items():
        conclusions = _at_stake(store, user_id, updates)
        sources = store.memories.get(i for c in conclusions for i in c.derived.source_memory_ids)
        said = [_Statement(m) for m in sources.values() if m.user_id == user_id and is_statement(m)]
        for earlier in said:
            for update in (each for each in updates if each.may_follow(earlier)):
                for old in (c for c in conclusions if update.overtakes(c, earlier)):
                    reason = f"its source {earlier.memory.id} was overtaken by {update.memory.id}"
                    overtaken[old.id] = old, reason
    for old, reason in overtaken.values():
        keeping.retire(store, change, turn, old, "stale", reason)


def _at_stake(
    store: Store, user_id: str | None, updates: list["_Update"]
) -> list[StoredConclusion]:
    view = store.for_user(user_id)
    relations = (news.relation for update in updates for news in update.news)
    names = {name_key(name) for each in relations for name in (each.subject, each.object)}
    resting = store.conclusions.resting_on(view.graph.asserting(names, _ASSERTIONS))
    found = store.conclusions.get({i for ids in resting.values() for i in ids})
    found |= {each.id: each for each in view.conclusions.latest(["active"], _LATEST)}
    active = (each for each in found.values() if each.derived.status == "active")
    return [each for each in active if each.origin not in ("lesson", "example")]


class _Statement:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.sentences = [Said(memory, each) for each in sentences(memory.content)[:_SENTENCES]]
        names = {name_key(end) for f in memory.relations for end in (f.subject, f.object)}
        self.words = names | {word for said in self.sentences for word in said.words}


class _Update(_Statement):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        speaker = memory.speaker or memory.user_id
        self.news: list[News] = list(find_news(memory.content, speaker, memory.relations))

    def may_follow(self, earlier: _Statement) -> bool:
        related = self.memory.user_id is not None or not self.words.isdisjoint(earlier.words)
        return related and self.memory.time > earlier.memory.time

    def overtakes(self, conclusion: StoredConclusion, earlier: _Statement) -> bool:
        cited, query = conclusion.derived.source_memory_ids, conclusion.query
        if earlier.memory.id not in cited or self.memory.id in cited:
            return False
        refused = query is not None and Constraints(query.constraints).refuses_memory(self.memory)
        if refused or not self.memory.visible_to(conclusion.user_id):
            return False
        # A source may say several things, and the conclusion rest on just one of them.
        facts, text = earlier.memory.relations, conclusion.derived.content.casefold()
        used = [fact for fact in facts if name_key(fact.object) in text] or facts
        if any(news.ends(fact) for news in self.news for fact in used):
            return True
        ended = (
            any(force_of(said, later) == "replaces" for later in self.sentences)
            for said in earlier.sentences
        )
        return bool(earlier.sentences) and all(ended)
