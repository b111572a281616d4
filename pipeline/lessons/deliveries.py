"""Lessons about who delivers on a kind of task. They name actors, so they are the operator's."""

from collections import defaultdict
from collections.abc import Iterator

from thence.pipeline.language.phrasing import count_of, excerpt, percent
from thence.pipeline.lessons.drafting import lesson
from thence.pipeline.lessons.kinds_of_work import Done, KindsOfWork
from thence.pipeline.store import Store
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.values.normal import name_key
from thence.pipeline.values.proposals import actor_basis
from thence.pipeline.values.rates import wilson
from thence.schemas.base import digest

PROVEN_RATE = 0.4
DELIVERING_RATE = 0.7
"""To deliver is to succeed this often, on enough runs to prove `PROVEN_RATE`: 3 of 3 will do."""

MOST_ACTORS = 3
"""For one kind of task, the surest first."""
MOST_CITED = 200
EXAMPLE_CHARS = 100


def delivery_lessons(work: KindsOfWork, store: Store) -> Iterator[StoredConclusion]:
    keys = {name: name_key(name) for kind in work.kinds for d in kind.runs for name in d.run.actors}
    nodes = store.graph.nodes(keys.values())
    for kind in work.kinds:
        by_actor: dict[str, list[Done]] = defaultdict(list)
        for each in kind.runs:
            for name in {nodes[keys[a]].name for a in each.run.actors if keys[a] in nodes}:
                by_actor[name].append(each)
        ranked = sorted(by_actor.items(), key=lambda item: (-_proven(item[1]), item[0]))
        for name, own in ranked[:MOST_ACTORS]:
            if _proven(own) >= PROVEN_RATE and _successes(own) >= DELIVERING_RATE * len(own):
                yield _delivery(name, digest(kind.key), own, work.complete)


def _successes(runs: list[Done]) -> float:
    return sum(bool(each.run.success) for each in runs)


def _proven(runs: list[Done]) -> float:
    return wilson(_successes(runs), len(runs))[0]


def _delivery(name: str, key: str, runs: list[Done], complete: bool) -> StoredConclusion:
    example = min((each.task for each in runs), key=lambda task: (task.time, task.id))
    figures = _successes(runs), len(runs)
    content = (
        f"{name} delivers on tasks like “{excerpt(example.content, EXAMPLE_CHARS)}”: "
        f"{count_of(*figures)} {'' if complete else 'recent '}runs succeeded ({percent(*figures)})."
    )
    deciding = [(id_, each.run.id) for each in runs for id_ in each.run.deciding_ids]
    cited = dict([(example.id, example.run_id or ""), *deciding[:MOST_CITED]])
    basis = sorted({actor_basis(name_key(actor)) for each in runs for actor in each.run.actors})
    claim = "delivers", name_key(name), key
    return lesson(claim, content, cited, entities=[name], basis=basis, private=True)
