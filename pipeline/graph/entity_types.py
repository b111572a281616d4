"""What sort of thing an entity is. Types are free labels and often absent, but edges show it too:
whatever someone `plays_in_orchestra` is an orchestra."""

import re

from thence.pipeline.graph.walker import Walker
from thence.pipeline.language.questions.relations import HUMAN, are_apart, root
from thence.pipeline.language.questions.sorts import (
    class_of,
    is_anywhere,
    is_figure,
    names_a_person,
)
from thence.pipeline.language.questions.wording import Wording, agreement, read_predicate
from thence.pipeline.store.graph import Direction, Node
from thence.pipeline.values.normal import predicate_key
from thence.schemas.events import UNTYPED

_DATE = re.compile(r"\d{4}\b|\d+[-/:]\d|(?:\w+,? ){2}\d{4}\b")


def node_class(node: Node) -> str | None:
    if node.type == UNTYPED:
        return "time" if _DATE.match(node.name) else None
    return class_of(predicate_key(node.type).rpartition("_")[2])


def is_a(node: Node, noun: str) -> bool:
    """Whether an entity's type is what `noun` calls it. A city is a place, but is no country."""
    kind = class_of(noun)
    if node.type == UNTYPED:  # "East Wing" and "1998" say so themselves
        return kind == node_class(node) == "time" or root(noun) == root(node.key.split()[-1])
    theirs = predicate_key(node.type).split("_")
    if root(noun) in map(root, theirs):
        return True
    alike = kind != "place" or is_anywhere(noun) or not are_apart([noun], theirs)
    return kind is not None and kind == node_class(node) and alike


def is_person(node: Node) -> bool:
    """Whether it is a person or an agent, by its type or by what it does."""
    if node.speaks or node.acts or (node.typed and node_class(node)):
        return node_class(node) in ("person", None) or not node.typed
    return names_a_person(node.type.casefold()) or any(
        role.family in HUMAN and role.first == (direction == "out")
        for direction, predicate, _ in node.predicates
        for role in read_predicate(predicate).key.roles
    )


def shown_by(noun: Wording, direction: Direction, predicate: str) -> float:
    """How plainly having an edge of this kind makes an entity what `noun` calls it, from 0 to 1."""
    read = read_predicate(predicate)
    if noun.roots & read.subject:
        return float(direction == "out")
    # What a predicate calls its object outweighs what its verb suggests.
    named = [part for part in read.parts if part.noun and direction == "in"]
    found = (agreement(noun, part) for part in named or read.parts)
    leading = (a for a in found if a and a.towards_subject in (None, direction == "out"))
    return max((each.strength for each in leading), default=0.0)


def evidence_for(noun: Wording, node: Node) -> float:
    """How plainly its type, its name or any of its edges makes an entity what `noun` calls it."""
    if is_a(node, noun.head) or (class_of(noun.head) == "person" and is_person(node)):
        return 1.0
    return max((shown_by(noun, way, name) for way, name, _ in node.predicates), default=0.0)


def cannot_be(noun: Wording, node: Node) -> bool:
    """Whether an entity is plainly of another sort: a person is no team, and a date no place."""
    wanted, own = class_of(noun.head), "person" if is_person(node) else node_class(node)
    if wanted is None or wanted == own:
        return False
    if "time" in (wanted, own) or is_figure(node.name):
        return True
    if noun.head in ("who", "location"):  # a firm can sign a lease, and be where one works
        return own == "person"
    return own is not None and {wanted, own} != {"group", "organization"}


def is_of_other_sex(noun: Wording, node: Node, walker: Walker) -> bool:
    """Whether a "mother" is recorded as male."""
    kinds = (k for k in walker.kinds([node]) if "gender" in read_predicate(k[1]).key.families)
    sexes = [link.far.key for kind in kinds for link in walker.follow([node], *kind).links]
    return are_apart(noun.words, sexes)
