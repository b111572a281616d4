"""Recognises a name that is shortened or respelled, where nothing else retrieved could be meant:
"the ledger" for the ledger service, and "open line" for `open_line`."""

import re
from collections import defaultdict
from collections.abc import Sequence

from thence.pipeline.graph.walker import Walker
from thence.pipeline.language.dictionary import english
from thence.pipeline.language.english import EVERYDAY, STOP_WORDS
from thence.pipeline.language.matching import aligned, occurrences
from thence.pipeline.language.names import is_verb_form
from thence.pipeline.language.questions.relations import SENSES, root
from thence.pipeline.store.graph import Node
from thence.pipeline.values.normal import name_key


def named_loosely(goal: str, named: Sequence[Node], walker: Walker) -> list[Node]:
    """The further entities that the goal names. Each gains the goal's spelling of it."""
    text = aligned(goal)
    taken = [span for node in named for key in node.spellings for span in occurrences(text, key)]
    facts = (fact for memory in walker.memories.values() for fact in memory.relations)
    meanings: dict[str, set[str]] = defaultdict(set)
    for key in {name_key(name) for fact in facts for name in (fact.subject, fact.object)}:
        for spelling in _spellings(key):
            for start, end in occurrences(text, spelling):
                free = all(end <= other[0] or other[1] <= start for other in taken)
                if free and (len(spelling) == len(key) or _is_whole(text, start, end)):
                    meanings[spelling].add(key)
    meant = {min(keys): spelling for spelling, keys in sorted(meanings.items()) if len(keys) == 1}
    return [
        node.model_copy(update={"spellings": [*node.spellings, meant[key]]})
        for key, node in walker.nodes(sorted(meant)).items()
        if node not in named
    ]


def _spellings(key: str) -> set[str]:
    """As words, and without the last. "shard 17" is not "shard", nor "the team" any Team."""
    short, _, last = key.rpartition(" ")
    telling = last.isalpha() and short not in STOP_WORDS and (root(short),) not in SENSES
    return {name_key(re.sub("[_-]+", " ", key)), short * telling} - {key, ""} - EVERYDAY


def _is_whole(text: str, start: int, end: int) -> bool:
    """Not if it is a mere word, or begins another name: "the ledger archive", "Odile Marsh"."""
    following = re.match(r" (\w+)", text[end:])
    ends = not following or following[1] in STOP_WORDS or is_verb_form(following[1])
    ends |= not {"do", "does", "did"}.isdisjoint(text[:start].split())
    return ends and (text[:start].endswith("the ") or not english(text[start:end]))
