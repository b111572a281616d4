"""Lessons about the conditions under which a call fails, worded as advice."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from thence.advice.results import TEXT, WORD
from thence.advice.trail import PASSED, RUNS
from thence.pipeline.language.phrasing import excerpt
from thence.pipeline.lessons.candidates import DATE, PREFERENCE
from thence.pipeline.lessons.drafting import BRIEF_ERROR_CHARS, cite, ruled
from thence.pipeline.lessons.generality import shown_error
from thence.pipeline.lessons.induction import Induced, Search
from thence.pipeline.lessons.remedies import what_mended
from thence.pipeline.lessons.retries import MOSTLY, describe, retries
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.base import digest
from thence.schemas.lessons import Counts, Criterion, CriterionKind, Rule


class _Wording(NamedTuple):
    advice: str
    clause: str
    """For when it is the first of two tests."""
    met: str = "that way"
    unmet: str = "otherwise"


_WORDINGS: dict[CriterionKind, _Wording] = {
    "always": _Wording("Expect {this} to fail", "it is called", ""),
    "missing": _Wording("Pass {name} to {this}", "{name} is missing", "without it", "with it"),
    "given": _Wording("Leave {name} out of {this}", "{name} is given", "with it", "without it"),
    "is": _Wording("Do not call {this} with {name} {values}", "{name} is {values}"),
    "has_word": _Wording("Do not use {values} in the {name} of {this}", "the {name} has {values}"),
    "outside": _Wording(
        "Call {this} with {name} set to {values}", "{name} is not {values}", "with another value"
    ),
    "above": _Wording(
        "Keep the {name} of {this} at or below {bound}", "{name} is above {bound}", "above that"
    ),
    "below": _Wording(
        "Keep the {name} of {this} at or above {bound}", "{name} is below {bound}", "below that"
    ),
    "longer": _Wording(
        "Keep the {name} of {this} to a length of {bound}",
        "{name} is longer than {bound}",
        "when longer",
    ),
    "exceeds": _Wording(
        "Keep the {name} of {this} at or below its {other}", "{name} exceeds {other}", "above it"
    ),
    "shape": _Wording(
        "Call {this} with {name} shaped like {values}",
        "{name} is not shaped like {values}",
        "with another shape",
    ),
    "unseen": _Wording(
        "Look up {name}{source} before {this}, and do not make it up",
        "{name} appeared nowhere earlier in the run",
        "with a value that appeared nowhere earlier in the run",
    ),
    "taken": _Wording(
        "Call {this} with a new {name}, and not one that an earlier result showed",
        "an earlier result showed {name}",
        "with such a value",
    ),
    "runs": _Wording(
        "Do not run {values} with {this}", "it runs {values}", "", "for other commands"
    ),
    "before": _Wording(
        "{Call} {deed} before {this}", "{deed} has not succeeded", "without it", "with it"
    ),
    "after": _Wording("Do not call {this} after {deed}", "{deed} has succeeded", "after it"),
    "since": _Wording(
        "Call {other} again between {tool} and {this}",
        "{tool} has succeeded since {other}",
        "without that",
    ),
    "last_used_by": _Wording(
        "Do not call {this} on a {name} that {tool} was last to act on",
        "{tool} was last to act on {name}",
    ),
    "shown": _Wording("Do not call {this} when {thing} {field}{values}", "{thing} {field}{values}"),
    "shown_otherwise": _Wording(
        "Call {this} only when {thing} {field}{values}",
        "{thing} {field}other than {values}",
        "in another state",
    ),
    "exceeds_shown": _Wording(
        "Keep the {other} of {this} within the {field}that {shower}",
        "{other} exceeds the {field}that {shower}",
        "beyond it",
    ),
}


def precondition_lessons(tool: str, search: Search) -> Iterator[StoredConclusion]:
    return (precondition(tool, induced) for induced in search.induce())


def precondition(tool: str, induced: Induced, *, proposed: str | None = None) -> StoredConclusion:
    """A `proposed` wording replaces the computed one. The figures are always computed."""
    failed = [each for each in induced.met if each.error]
    others = [each for each in induced.others if each.error in (None, induced.error)]
    worked = [each for each in others if each.error is None]
    counts = Counts(
        failures=len(failed),
        calls=len(induced.met),
        other_failures=len(others) - len(worked),
        other_calls=len(others),
    )
    wording = (
        _Wording(proposed, "", "otherwise", "that way") if proposed else _worded(tool, induced)
    )
    text = f"{wording.advice}: {'lately ' * induced.lately}it failed "
    text += f"{counts.failures} of {counts.calls} times {wording.met}".strip()
    if others:
        text += f", and {counts.other_failures} of {counts.other_calls} {wording.unmet}"
        text += " (other errors aside)" * (len(others) < len(induced.others))
    error = shown_error((each for each in failed if each.error == induced.error), induced.error)
    text += f". The error is “{error}”." if error else "."
    stand_in = _stand_in(induced)
    cause = f": “{excerpt(error, BRIEF_ERROR_CHARS)}”" if error else ""
    figures = f"{counts.failures} of {counts.calls} such calls failed{cause}"
    rule = Rule(
        kind="precondition",
        tool=tool,
        error_digest=digest(induced.error),
        text=text + stand_in,
        brief=f"{wording.advice} ({figures}).{stand_in}",
        advice=f"{wording.advice}.",
        condition=induced.condition,
        proposed=proposed,
        **dict(counts),
    )
    claim = claim_of(tool, induced.condition)
    return ruled(claim, rule, cite(failed) | cite(worked), strength=len(failed) / counts.calls)


def claim_of(tool: str, condition: list[Criterion]) -> tuple[str, ...]:
    return "precondition", tool, *sorted(map(_identity, condition))


def _identity(test: Criterion) -> str:
    """What a test is about, apart from the values and bounds that further calls move."""
    fitted = test.kind in ("outside", "shown_otherwise", "shape")
    return test.model_dump_json(
        exclude={"bound", "digests", *["values"] * fitted, *["field"] * (test.kind == "shape")}
    )


def _worded(tool: str, induced: Induced) -> _Wording:
    main, *more = sorted(induced.condition, key=lambda test: PREFERENCE.index(test.kind))
    wording = _filled(main, tool, induced)
    if not more:
        return wording
    advice = f"{wording.advice} if {_filled(more[0], tool, induced).clause}"
    return _Wording(advice, "", "in that case", "otherwise")


def _filled(test: Criterion, tool: str, induced: Induced) -> _Wording:
    quoted = [v.strip("<>") if v.startswith("<") else _quoted(v, test) for v in test.values]
    quoted += ["another that has worked"] * bool(test.digests)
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
        "Call": "Run" if test.field == RUNS else "Call",
        "thing": f"its {test.argument} was last shown with" if test.argument else shower,
        "shower": shower,
        "field": {TEXT: "", WORD: "the word "}.get(test.field or "", f"{test.field} "),
        "source": _source(test, induced) if test.kind == "unseen" else "",
    }
    return _Wording(*(template.format(**parts) for template in _WORDINGS[test.kind]))


def _quoted(value: str, test: Criterion) -> str:
    return f"`{value}`" if test.kind == "runs" or test.field == RUNS else f"“{value}”"


def _bound(test: Criterion) -> str:
    if test.field == DATE:
        return (date(1970, 1, 1) + timedelta(days=test.bound or 0)).isoformat()
    return f"{test.bound or 0:.12g}"


def _source(test: Criterion, induced: Induced) -> str:
    """The tool from which the values that worked mostly came."""
    worked = [each.situation for each in induced.others if each.error is None]
    sources = Counter(each.sources.get(test.argument or "", [None])[0] for each in worked)
    found = [(count, tool) for tool, count in sources.items() if tool and tool != PASSED]
    count, tool = max(found, default=(0, ""))
    return f" with {tool}" if count and count >= MOSTLY * sum(n for n, _ in found) else ""


def _stand_in(induced: Induced) -> str:
    """A command that cannot work here usually has another in its place."""
    tries = [retry for each in induced.met if each.error for retry in retries(each)]
    fix = [change for change in what_mended(tries) if change.kind in ("program", "flag")][:1]
    followed = [each for each in tries if fix and fix[0] in each.changes]
    if not followed:
        return ""
    advice = describe(fix, followed)
    worked = sum(each.worked for each in followed)
    return f" {advice[0].upper()}{advice[1:]}: that worked {worked} of {len(followed)} times."
