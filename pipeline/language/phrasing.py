"""The wording that statements and lessons share."""

import re

from thence.pipeline.language.english import AUXILIARIES, PREPOSITIONS
from thence.pipeline.language.names import is_verb_form
from thence.pipeline.language.questions.relations import SENSES, root
from thence.pipeline.language.questions.wording import is_participle, path_of, read_predicate
from thence.pipeline.values.evidence import Step

EXCERPT_CHARS = 160
_TASK_CHARS = 400
_NUMBERED = re.compile(r"\S*\d\S*")


def count_of(part: float, whole: int) -> str:
    return f"{round(part, 1):.10g} of {whole}"


def percent(part: float, whole: float) -> str:
    """Rounded, but never to 0% or 100% unless it is so."""
    share = round(100 * part / whole)
    return f"{min(max(share, 1), 99) if 0 < part < whole else share}%"


def excerpt(text: str, limit: int = EXCERPT_CHARS) -> str:
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    return f"{text[:limit].rpartition(' ')[0] or text[:limit]}..."


def wording_of(task: str) -> str:
    """A task without its ids and numbers, which differ between runs of it."""
    return " ".join(_NUMBERED.sub("", task[:_TASK_CHARS]).casefold().split())


def edge(step: Step, *, about: str | None = None) -> str:
    """An edge as a clause, without its subject if that is `about`."""
    predicate = path_of(step.predicate)[-1]
    words, link = predicate.replace("_", " "), _link(predicate)
    if step.subject == about:
        return f"{'' if link == 'is ' else link}{words} {step.object}"
    return f"{step.subject} {link}{words} {step.object}"


def _link(predicate: str) -> str:
    """The verb that a predicate needs before it, if it has none of its own."""
    words, roles = predicate.split("_"), read_predicate(predicate).key.roles
    first, particle = words[0], words[-1] if words[-1] in PREPOSITIONS else ""
    senses = SENSES.get((root(first),), [])
    only_a_noun = bool(senses) and all(sense.noun for sense in senses)
    if first in AUXILIARIES or first in ("no", "never", "formerly", "previously", "once"):
        return ""
    if is_participle(first):
        active = (
            not particle
            or first in ("moved", "relocated")
            or any(role.first for role in roles if role.family != "place")
        )
        return "" if active and first not in ("born", "written", "married") else "is "
    if is_verb_form(first) and (particle not in ("", "of") or not only_a_noun):
        return ""
    described = particle not in ("", "by") or first in PREPOSITIONS or first.endswith("ing")
    return "is " if described else "has "
