"""Recognises a name that is shortened or respelled, where nothing else retrieved could be meant:
"the ledger" for the ledger service, "open line" for `open_line`, and "stouts" for Stout."""

import re
from collections import defaultdict
from collections.abc import Sequence

from thence.pipeline.graph.walker import Walker
from thence.pipeline.language.english import EVERYDAY, ORDINARY, STOP_WORDS
from thence.pipeline.language.matching import occurrences
from thence.pipeline.language.names import is_verb_form
from thence.pipeline.language.questions.relations import SENSES, root
from thence.pipeline.language.questions.spelling import aligned
from thence.pipeline.store.graph import Node
from thence.pipeline.values.normal import name_key

_JOINTS = re.compile(r"[_-]+")
_NEXT_WORD = re.compile(r" (\w+)( ?\w)?")


def named_loosely(goal: str, named: Sequence[Node], walker: Walker) -> list[Node]:
    """The further entities that the goal names. Each gains the goal's spelling of it."""
    text = aligned(goal)
    taken = [span for node in named for key in node.spellings for span in occurrences(text, key)]
    facts = (fact for memory in walker.memories.values() for fact in memory.relations)
    meanings: dict[str, set[str]] = defaultdict(set)
    for key in {name_key(name) for fact in facts for name in (fact.subject, fact.object)}:
        for spelling in _respellings(key):
            if any(not _is_within(span, taken) for span in occurrences(text, spelling)):
                meanings[spelling].add(key)
        short = _shortened(key)
        if short and any(_stands_for(text, span, taken) for span in occurrences(text, short)):
            meanings[short].add(key)
    meant = {min(keys): spelling for spelling, keys in sorted(meanings.items()) if len(keys) == 1}
    return [
        node.model_copy(update={"spellings": [*node.spellings, meant[key]]})
        for key, node in walker.nodes(sorted(meant)).items()
        if node not in named
    ]


def _respellings(key: str) -> set[str]:
    spaced = name_key(_JOINTS.sub(" ", key))
    plurals = {f"{each}{ending}" for each in (key, spaced) for ending in ("s", "es")}
    return {spaced, *(plurals if key[-1].isalpha() else ())} - {key} - EVERYDAY


def _shortened(key: str) -> str | None:
    """All but its last word. "shard 17" is not "shard", nor "the team" any Team retrieved."""
    short, _, last = key.rpartition(" ")
    telling = short not in STOP_WORDS and (root(short),) not in SENSES
    return short if short and telling and last.isalpha() else None


def _is_within(span: tuple[int, int], taken: list[tuple[int, int]]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in taken)


def _stands_for(text: str, span: tuple[int, int], taken: list[tuple[int, int]]) -> bool:
    """Not if it is part of another name, known or not: "the ledger archive", "Odile Marsh"."""
    start, end = span
    if any(start < other_end and other_start < end for other_start, other_end in taken):
        return False
    if text[start:end] in ORDINARY and not text[:start].endswith("the "):
        return False
    following = _NEXT_WORD.match(text, end)
    if following is None or following[1] in STOP_WORDS or is_verb_form(following[1]):
        return True
    return following[1].islower() and not {"do", "does", "did"}.isdisjoint(text[:start].split())
