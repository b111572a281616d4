"""Lessons about the conditions under which a call fails, worded as advice."""

import re
from collections import Counter
from datetime import timedelta

from thence.advice.criteria import KINDS
from thence.advice.criteria.kind import Templates
from thence.advice.criteria.of_the_call import CLASSES
from thence.advice.results import TEXT, WORD
from thence.advice.trail import PASSED, RUNS
from thence.pipeline.lessons.attempts import Attempt
from thence.pipeline.lessons.bounds import EPOCH
from thence.pipeline.lessons.candidates import DATE, PREFERENCE
from thence.pipeline.lessons.drafting import cite, ruled
from thence.pipeline.lessons.findings import Finding, Mend
from thence.pipeline.lessons.names import Usage
from thence.pipeline.lessons.replacements import mend_of
from thence.pipeline.lessons.retries import MOSTLY, shape_in_words, usual_shape
from thence.pipeline.lessons.witnesses import Audience
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.base import digest
from thence.schemas.lessons import Counts, Criterion, Rule

_OF_FORM = ("like", "unlike", "shaped")


def precondition(
    tool: str, found: Finding, usage: Usage, proposed: str | None = None
) -> StoredConclusion:
    """A `proposed` wording replaces the computed one. The figures are always computed."""
    failed, audience = found.failures, usage.audience
    others = [each for each in found.others if each.error in (None, found.error)]
    worked = [each for each in others if each.error is None]
    counts = Counts(
        failures=len(failed),
        calls=len(found.met),
        other_failures=len(others) - len(worked),
        other_calls=len(others),
    )
    wording = (
        Templates(proposed, "", "otherwise", "that way")
        if proposed
        else _worded(tool, found, audience)
    )
    mend = found.mend or (None if proposed else _mend(tool, found, usage))
    if mend:
        wording = Templates(
            mend.advice, "", mend.met, "that way" if mend.met == "otherwise" else "otherwise"
        )
    text = f"{wording.advice}: {'lately ' * found.lately}it failed "
    text += f"{counts.failures} of {counts.calls} times {wording.met}".strip()
    if others:
        text += f", and {counts.other_failures} of {counts.other_calls} {wording.unmet}"
        text += " (other errors aside)" * (len(others) < len(found.others))
    error = audience.quoted(found.error, (each for each in failed if each.error == found.error))
    text += f". The error is “{error}”." if error else "."
    listing, shown = ("", []) if mend and mend.instead else _what_works(found, usage)
    rule = Rule(
        kind="precondition",
        tool=tool,
        error_digest=digest(found.error),
        text=f"{text} {listing}".strip(),
        advice=f"{wording.advice}. {listing}".strip(),
        brief=mend.brief if mend else f"{wording.advice}." * (wording.positive or bool(proposed)),
        condition=found.condition,
        instead=mend.instead if mend else _alternative(found.condition),
        proposed=proposed,
        **dict(counts),
    )
    sources = cite(failed) | cite(mend.sources if mend and mend.sources else worked) | cite(shown)
    claim, strength = claim_of(tool, found.condition), len(failed) / counts.calls
    return ruled(claim, rule, sources, audience, strength=strength)


def _mend(tool: str, found: Finding, usage: Usage) -> Mend | None:
    """What to do, where the condition alone says only what not to."""
    (test, *more), banned = found.condition, found.banned
    if banned and (mend := mend_of(banned, found.failures, usage)).instead:
        return mend
    if (test.kind, test.tool) == ("after", tool) and test.argument and not more:
        return Mend(
            f"Do not call {tool} twice with the same {test.argument}", met="the second time"
        )
    if test.kind in _OF_FORM and not more:
        worked = [each for each in found.others if each.error is None]
        if shape := usual_shape(test.argument or "", found.failures, worked, usage.audience):
            advice = f"Give {tool} its {test.argument} {shape_in_words(shape)}"
            if test.kind == "shaped":
                return Mend(f"{advice}, not {shape_in_words(test.values[0])}", f"{advice}.")
            lacks = "with no" if test.kind == "like" else "with"
            return Mend(
                f"{advice}, {lacks} {_quoted(test.values[0], test)}", f"{advice}.", met="otherwise"
            )
    return None


def _what_works(found: Finding, usage: Usage) -> tuple[str, list[Attempt]]:
    banned = found.banned
    places = [banned._replace(within=each) for each in banned.within.split(", ")] if banned else []
    listings = [usage.listing(place) for place in places]
    return " ".join(text for text, _ in listings if text), [a for _, some in listings for a in some]


def _alternative(condition: list[Criterion]) -> Criterion | None:
    (test, *more) = condition
    if test.kind == "outside" and not more:
        return Criterion(kind="is", argument=test.argument, values=test.values)
    return None


def claim_of(tool: str, condition: list[Criterion]) -> tuple[str, ...]:
    return "precondition", tool, *sorted(map(_identity, condition))


def _identity(test: Criterion) -> str:
    """What a test is about, apart from the values and bounds that further calls move."""
    fitted = test.kind in ("outside", "shown_otherwise", "shape", "unknown_tool")
    return test.model_dump_json(
        exclude={"bound", "digests", *["values"] * fitted, *["field"] * (test.kind == "shape")}
    )


def _worded(tool: str, found: Finding, audience: Audience) -> Templates:
    main, *more = sorted(found.condition, key=lambda test: PREFERENCE[test.kind])
    wording = _filled(main, tool, found, audience)
    if not more:
        return wording
    advice = f"{wording.advice} if {_filled(more[0], tool, found, audience).clause}"
    return Templates(advice, "", "in that case", "otherwise", wording.positive)


def _filled(test: Criterion, tool: str, found: Finding, audience: Audience) -> Templates:
    quoted = [v.strip("<>") if v.startswith("<") else _quoted(v, test) for v in test.values]
    quoted += ["another that has worked"] * bool(test.digests and test.kind != "unknown_tool")
    values = " or ".join([", ".join(quoted[:-1]), quoted[-1]]) if quoted[1:] else "".join(quoted)
    if (test.kind, test.field) == ("shape", "1"):
        values += next((f" ({mark} is a digit)" for mark in "0#" if mark in values), "")
    deed = values if test.field == RUNS else test.tool or ""
    if test.field != RUNS and (test.argument or test.field):
        deed += f" with {test.field} {values}" if test.field else f" for the same {test.argument}"
    shower = f"was last shown for {test.argument}" if test.argument else f"{test.tool} last showed"
    parts = {
        "this": tool,
        "name": test.argument,
        "tool": test.tool,
        "other": test.other,
        "values": values,
        "bound": _bound(test),
        "deed": deed,
        "undoer": values if test.field == RUNS else test.tool,
        "for_it": f" for the same {test.argument}" if test.argument else "",
        "Call": "Run" if test.field == RUNS else "Call",
        "thing": f"its {test.argument} was last shown with" if test.argument else shower,
        "shower": shower,
        "field": {TEXT: "", WORD: "the word "}.get(test.field or "", f"{test.field} "),
        "source": _source(test, found, audience) if test.kind == "unseen" else "",
    }
    *templates, positive = KINDS[test.kind].wording
    advice, clause, met, unmet = (str(each).format(**parts) for each in templates)
    return Templates(advice, clause, met, unmet, bool(positive))


def _quoted(value: str, test: Criterion) -> str:
    if test.kind in ("like", "unlike"):
        if value in CLASSES:
            return CLASSES[value]
        value = re.sub(r"\[(.)\]", r"\1", value.removeprefix("*").removesuffix("*"))
    return f"`{value}`" if test.kind == "runs" or test.field == RUNS else f"“{value}”"


def _bound(test: Criterion) -> str:
    if test.field == DATE:
        return (EPOCH + timedelta(days=test.bound or 0)).isoformat()
    return f"{test.bound or 0:.12g}"


def _source(test: Criterion, found: Finding, audience: Audience) -> str:
    """The tool from which the values that worked mostly came."""
    worked = [each.situation for each in found.others if each.error is None]
    sources = Counter(each.sources.get(test.argument or "", [None])[0] for each in worked)
    tools = [(count, tool) for tool, count in sources.items() if tool and tool != PASSED]
    count, tool = max(tools, default=(0, ""))
    using = (
        each for each in found.others if tool in each.situation.sources.get(test.argument or "", ())
    )
    is_usual = count and count >= MOSTLY * sum(n for n, _ in tools)
    return f" with {tool}" if is_usual and audience.may_hear(using) else ""
