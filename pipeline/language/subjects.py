"""What a memory is about, as opposed to what it merely mentions."""

import re

from thence.pipeline.language.changes import tells_of_change
from thence.pipeline.language.dates import months_told
from thence.pipeline.language.names import is_verb_form
from thence.pipeline.language.passages import assertions, heading
from thence.pipeline.language.voices import is_statement
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Memory

STATEMENT, NEWS = "statement", "news"
"""Facets of what a person states, and of what tells of a change. The value is the user."""

TOLD = "told"
"""The facet of a month in which a passage was said, or that it tells of, as by "last year"."""

_QUALIFIER = re.compile(r" \(.*\)$")
_MOST_SUBJECTS = 8
_OPENING_CHARS = 120


def subjects(memory: Memory) -> list[str]:
    """The keys of its title and of the name that it opens with, or of its facts' subjects."""
    names = [fact.subject for fact in memory.relations if fact.subject != memory.speaker]
    if memory.kind == "note":
        title = heading(memory.content)
        opening = _opening_name(memory, memory.content[len(title) : len(title) + _OPENING_CHARS])
        if title:  # a document's later sentences are about other things too
            names = [_QUALIFIER.sub("", title), "" if opening in title else opening]
        else:
            names.insert(0, opening)
    return list(dict.fromkeys(name_key(name) for name in names if name))[:_MOST_SUBJECTS]


def _opening_name(memory: Memory, start: str) -> str:
    start = start.lstrip().removeprefix("The ")
    for entity in memory.mentions:
        if start.startswith(entity.name):
            following = start[len(entity.name) :].split(maxsplit=1)
            if following and (following[0][0] in "(,:'’" or is_verb_form(following[0])):
                return entity.name
    return ""


def facets(memory: Memory, passage: str) -> list[tuple[str, str]]:
    """What the index can select a passage by, beyond its envelope: each a field and a value."""
    if not is_statement(memory):
        return []
    whose = memory.user_id or ""
    months = months_told(passage, memory.local_time)
    found = [(TOLD, month) for month in months]
    if assertions(passage):
        found.append((STATEMENT, whose))
    return [*found, (NEWS, whose)] if tells_of_change(passage) else found
