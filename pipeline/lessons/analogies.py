"""Lessons about what sets the successful runs of a kind of task apart."""

import re
from collections import defaultdict
from collections.abc import Iterator

from thence.pipeline.language.dictionary import english
from thence.pipeline.language.english import STOP_WORDS
from thence.pipeline.lessons.drafting import lesson
from thence.pipeline.lessons.kinds_of_work import Done, KindsOfWork
from thence.pipeline.lessons.witnesses import ANYONE, Witness
from thence.pipeline.outcomes.analogy import analogy
from thence.pipeline.outcomes.contrast import as_precedent, contrast
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.base import digest

COMPARED = 100
"""The latest runs of a kind that an analogy compares."""

ANALOGY_STRENGTH = 0.8
"""That a trait goes with success does not show that it is the cause."""

_TOPIC_WORDS = 4
_TASK_CHARS = 300
_PLAIN_WORD = re.compile(r"^[A-Z][a-z]{2,}\b|(?<![\w@.-])[a-z]{3,}(?![\w@-])")


def analogy_lessons(work: KindsOfWork) -> Iterator[StoredConclusion]:
    for kind in work.kinds:
        latest = kind.runs[-COMPARED:]
        runs = [as_precedent(each.run, each.task.content) for each in latest]
        traits = contrast(runs).traits
        if traits and (topic := _topic(latest)):  # a rate alone teaches nothing
            callers = (
                [
                    _witness(done)
                    for done, run in zip(latest, runs, strict=True)
                    if t.tool in run.tools
                ]
                for t in traits
            )
            statement = analogy(runs, f"Runs on tasks that mention {topic}")
            run_of = {
                id_: each.run.id
                for each, run in zip(latest, runs, strict=True)
                for id_ in run.source_ids
            }
            yield lesson(
                ("analogy", digest(kind.key)),
                f"{statement.text}.",
                {id_: run_of[id_] for id_ in statement.source_ids},
                entities=statement.entities,
                basis=statement.basis,
                inference_type="analogy",
                strength=ANALOGY_STRENGTH,
                private=not all(map(ANYONE.may_hear, callers)),
            )


def _witness(done: Done) -> Witness:
    return Witness(done.task.user_id, done.task.content.casefold())


def _topic(runs: list[Done]) -> str:
    """The everyday words that most of the tasks share. A task itself is someone's own."""
    owners: defaultdict[str, list[Witness]] = defaultdict(list)
    for each in runs:
        words = map(str.lower, _PLAIN_WORD.findall(each.task.content[:_TASK_CHARS]))
        for word in dict.fromkeys(words):
            owners[word].append(_witness(each))
    shared = [
        word
        for word, some in sorted(owners.items(), key=lambda item: -len(item[1]))
        if 2 * len(some) > len(runs) and ANYONE.may_hear(some)
        if word not in STOP_WORDS and english(word)
    ]
    return ", ".join(f"“{word}”" for word in shared[:_TOPIC_WORDS])
