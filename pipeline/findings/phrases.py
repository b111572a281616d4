"""The wording that statements and lessons share."""

from thence.pipeline.evidence import Step
from thence.pipeline.questions.wording import is_participle, read_predicate
from thence.pipeline.text.english import AUXILIARIES
from thence.pipeline.text.names import is_verb_form

EXCERPT_CHARS = 160


def count_of(part: float, whole: int) -> str:
    return f"{round(part, 1):.10g} of {whole}"


def percent(part: float, whole: int) -> str:
    """Rounded, but never to 0% or 100% unless it is so."""
    share = round(100 * part / whole)
    return f"{min(max(share, 1), 99) if 0 < part < whole else share}%"


def excerpt(text: str, limit: int = EXCERPT_CHARS) -> str:
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    return f"{text[:limit].rpartition(' ')[0] or text[:limit]}..."


def edge(step: Step, *, about: str | None = None) -> str:
    """An edge as a clause, without its subject if that is `about`."""
    words = step.predicate.replace("_", " ")
    first = words.split()[0] if words.strip() else words
    if step.subject == about:
        return f"{words} {step.object}"
    wording = read_predicate(step.predicate)
    if first in AUXILIARIES:
        verb = ""
    elif is_participle(first):
        verb = "is " if wording.particle == "by" or "place" in wording.families else ""
    else:
        verb = "" if is_verb_form(first) else "is " if wording.particle else "has "
    return f"{step.subject} {verb}{words} {step.object}"
