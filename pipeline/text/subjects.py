"""What a memory is about, as opposed to what it merely mentions."""

import re

from thence.pipeline.text.normal import name_key
from thence.pipeline.text.passages import heading
from thence.schemas.memories import Memory

_QUALIFIER = re.compile(r" \(.*\)$")
_MOST_SUBJECTS = 8


def subjects(memory: Memory) -> list[str]:
    """The keys of its title, of the name that it opens with, and of its facts' subjects."""
    names = [fact.subject for fact in memory.relations if fact.subject != memory.speaker]
    if memory.kind == "note":
        title = heading(memory.content)
        opening = memory.content[len(title) : len(title) + 100].lstrip().removeprefix("The ")
        opens_with = [entity.name for entity in memory.mentions if opening.startswith(entity.name)]
        names = [_QUALIFIER.sub("", title), max(opens_with, key=len, default=""), *names]
    return list(dict.fromkeys(name_key(name) for name in names if name))[:_MOST_SUBJECTS]
