"""The broad sorts of thing that a noun, a type or a name can show."""

from thence.pipeline.language.questions.relations import SENSES, root
from thence.pipeline.language.thesaurus import sort_of

_CLASSES = {
    "person": """person people human individual employee user agent engineer developer colleague
        expert specialist staff worker teammate someone who whom whoever""",
    "group": "team squad crew group department division unit committee band club board",
    "organization": "organization organisation org company firm business employer",
    "place": "place location city town country nation region office site where",
    "time": "time date year month day when",
}
_CLASS_OF = {root(word): name for name, words in _CLASSES.items() for word in words.split()}
_ANYWHERE = frozenset(map(root, ["place", "location", "where"]))
_DOER_ENDINGS = ("er", "or", "ist", "yst", "ant", "ian", "bot")
_PERSONAL = frozenset({"parent", "spouse", "sibling", "friend", "colleague", "supervise", "mentor"})


def class_of(word: str) -> str | None:
    return _CLASS_OF.get(root(word))


def names_a_person(noun: str) -> bool:
    return (class_of(noun) or sort_of(noun)) == "person"


def is_anywhere(noun: str) -> bool:
    """Whether it stands for a place of any size."""
    return root(noun) in _ANYWHERE


def is_doer(noun: str) -> bool:
    """Whether a noun names someone by what they do: a reviewer, an analyst."""
    return sort_of(noun) in ("person", None) and noun.removesuffix("s").endswith(_DOER_ENDINGS)


def is_kin(noun: str) -> bool:
    """Whether a noun names someone by their tie to another person: a sister, a boss."""
    return any(sense.noun and sense.family in _PERSONAL for sense in SENSES.get((root(noun),), ()))


def is_figure(name: str) -> bool:
    return name.lstrip("$€£¥-+")[:1].isdigit()
