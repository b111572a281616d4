"""The entities that a sentence names, and the part that each plays in it."""

import re
from typing import NamedTuple

from thence.pipeline.graph.entity_types import is_person, node_class
from thence.pipeline.graph.walker import Walker
from thence.pipeline.language.dictionary import only_a_word
from thence.pipeline.language.matching import aligned, occurrences
from thence.pipeline.language.names import TITLE
from thence.pipeline.language.questions.sorts import is_kin
from thence.pipeline.store.graph import Node
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Memory

_FIRST_PERSON = re.compile(
    r"\bI\b|(?i:^(?:i|just|finally|\w+ed (?:the|an?|my|our|more))\b"
    r"|\b(?:ask|ping|was|it['’]s) me\b)"
)
_POINTED_TO = re.compile(
    r"(?i)(?:\b(?:by|ask|contact|ping|call|see|is|was|are|were"
    r"|(?:talk|speak|go|out|kudos|thanks) to)|[:–—]) ?$"
)
_OPENS_CLAUSE = re.compile(r"(?i)(?:^|[,;:]|\b(?:and|but|so|that|when|after|today|yesterday)) ?$")
_OWNED = re.compile(r"['’]s (\w+)")
_ADDRESSED = re.compile(r"^[,!:] (?!(?:our|the|an?|who) )|^[,!.]?$")


class Mention(NamedTuple):
    node: Node
    at: int
    leads: bool
    """It is the subject of its clause."""
    pointed_to: bool

    @property
    def may_be_someone(self) -> bool:
        """A name of no known type is taken for someone's where it acts, or is pointed to."""
        node = self.node
        if is_person(node) or node_class(node) in ("group", "organization"):
            return True
        explained = self.at == 0 and only_a_word(node.key)  # the capital of "Boiler went out"
        unknown = node.name.istitle() and not (explained or node.typed or node_class(node))
        return unknown and (self.leads or self.pointed_to)


def mentions(memory: Memory, sentence: str, walker: Walker) -> list[Mention]:
    """Those in one sentence of `memory`. "I" is its speaker, and an addressee is left out."""
    text = aligned(sentence)
    keys = [name_key(entity.name) for entity in (*memory.entities, *memory.mentions)]
    names = []
    for key, node in walker.nodes(keys).items():
        if span := next(occurrences(text, key), None):
            before, after = TITLE.sub("", text[: span[0]]), text[span[1] :]
            opens, owned = bool(_OPENS_CLAUSE.search(before)), _OWNED.match(after)
            addressed = memory.speaker and opens and _ADDRESSED.match(after)
            if not (addressed or (owned and is_kin(owned[1]))):  # "Anouk's brother"
                pointed_to = bool(_POINTED_TO.search(before)) and not owned
                names.append(Mention(node, span[0], opens, pointed_to))
        elif key == name_key(memory.speaker or "") and (own := _FIRST_PERSON.search(text)):
            names.append(Mention(node, own.start(), True, False))
    return names
