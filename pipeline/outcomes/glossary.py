"""The names that a namespace has for its tools, actors, errors and users."""

from functools import cache

from thence.pipeline.language.questions.figures.tags import Glossary
from thence.pipeline.store import Store


def glossary_of(store: Store) -> Glossary:
    tools = store.tools.names()
    return Glossary(
        tools=tools,
        actors=store.work.actors(),
        errors=cache(lambda: list({e.kind for t in tools for e in store.tools.failure_kinds(t)})),
        is_user=lambda id_: store.user_id in (None, id_) and store.for_user(id_).work.total() > 0,
        is_run=lambda id_: bool(store.work.of([id_])),
    )
