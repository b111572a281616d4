"""Rules that an error spells out: "must be at most 50", "one of a, b", "zone is required".

They need no search, so they are learned from far fewer failures than a correlation is. Each must
still be borne out by every call of the tool.
"""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from thence.advice.criteria import KINDS, meets
from thence.advice.criteria.kind import Sketch, value_digest
from thence.pipeline.lessons.agreement import hints_at, stems
from thence.pipeline.lessons.attempts import Attempt, by_kind, runs_of, tasks_of
from thence.pipeline.lessons.candidates import PREFERENCE, made_up_values_work
from thence.pipeline.lessons.findings import Finding, Mend, finding
from thence.pipeline.lessons.witnesses import ANYONE, Audience, is_redacted
from thence.schemas.lessons import Criterion, CriterionKind

LEAST_RUNS = 3
CONTRAST = 3
"""Tasks that succeeded, none of them meeting the test. With those, one plain failure is enough."""
ONE_FORM = 20
"""Values that worked, all of one shape, before that shape is taken to be required."""

_NUMBER = re.compile(r"(?<![\w.-])-?\d[\d,]*(?:\.\d+)?(?![\w-])")
_LIMIT = re.compile(
    r"(?i)[<>≤≥]|\b(?:max|min|at most|at least|exceed|less|greater|more than|fewer|between|limit"
    r"|up to|too |over|under|above|below|range|longer|larger)"
)
_STRICT = re.compile(r"(?i)(?:be|is) (?:[<>](?!=)|(?:less|greater|fewer|more) than(?! or))")
_WANTED = re.compile(
    r"(\w+): \w+ required|required [\w ]*:? ?['\"`](\w+)"
    r"|['\"`](\w+)['\"`] is (?:a )?(?:required|missing)"
    r"|^(?:\w+: )?([a-z]\w*) is required"
)
_AFFIXES = {
    "start": ("{}*", "Begin {} with {}"),
    "begin": ("{}*", "Begin {} with {}"),
    "end": ("*{}", "End {} with {}"),
    "contain": ("*{}*", "Give {} as text that holds {}"),
}
_AFFIX = re.compile(rf"(?i)(?:must|should|has to) ({'|'.join(_AFFIXES)})(?: with)? (['\"`])(.+?)\2")
_POINTS_TO: dict[CriterionKind, re.Pattern[str]] = {
    "missing": re.compile(r"(?i)missing|required|not (?:been )?(?:provided|given|specified|set)"),
    "same": re.compile(r"(?i)\bsame\b|identical|equal|no change|must (?:be )?differ"),
    "relative": re.compile(r"(?i)absolute|relative"),
    "unseen": re.compile(r"(?i)not found|no such|unknown|not exist"),
    "shaped": re.compile(r"(?i)\b(?:type|array|list|object|integer|number|string|boolean)\b"),
    "like": re.compile(r"(?i)invalid|not (?:allowed|valid)|format|malformed|must not|not found"),
    "unlike": re.compile(r"(?i)invalid|not (?:a )?valid|format|malformed|must (?:contain|have)"),
}
"""The words by which an error points to a kind of test."""
_PLAIN = ("missing", "same", "relative")
"""For these, the words leave no doubt."""

Known = set[tuple[CriterionKind, str]]
"""Kinds of test, each with the words of an error that it explains for some tool."""


def spelt_out(
    failures: Sequence[Attempt], attempts: Sequence[Attempt], audience: Audience
) -> Iterator[Finding]:
    for kind, some in by_kind(failures).items():
        for test in (*_limits(some, audience), *_lists(some, attempts, audience)):
            if (found := finding([test], attempts, kind)).is_right:
                yield found
                break
        yield from _affixes(some, attempts, audience)


def plain_mistakes(
    failures: Sequence[Attempt], attempts: Sequence[Attempt], known: Known
) -> Iterator[Finding]:
    """Tests of the kind that the error's words point to, on the argument that it hints at."""
    worked = [each for each in attempts if each.error is None]
    for kind, some in by_kind(failures).items():
        tests = {
            t for name, _ in pointers(kind) for a in some[-5:] for t in _tests(name, a, worked)
        }
        met = {test: {a for a in some if meets([test], a.situation)} for test in tests}
        left = set(some)
        for test in sorted(tests, key=lambda t: (-len(met[t]), PREFERENCE[t.kind], repr(t))):
            is_known = any(name == test.kind for name, _ in pointers(kind) & known)
            least = _runs_needed(test, kind, worked, is_known)
            enough = least is not None and runs_of(met[test] & left) >= least
            if enough and not any(meets([test], each.situation) for each in worked):
                left -= met[test]
                yield finding([test.criterion()], attempts, kind)


def pointers(kind: str) -> Known:
    """The kinds of test that an error points to, each with the words that do."""
    found = ((name, words.search(kind)) for name, words in _POINTS_TO.items())
    return {(name, match[0].lower()) for name, match in found if match}


def _runs_needed(test: Sketch, kind: str, worked: list[Attempt], is_known: bool) -> int | None:
    """One is enough against a background of successes, if the error is plain, or has been
    explained in this way for another tool, or the argument always has one form, as an id does."""
    if tasks_of(worked) < CONTRAST:
        return LEAST_RUNS if test.kind in _PLAIN else None
    if test.kind not in ("like", "unlike"):
        return 1 if test.kind in _PLAIN or is_known else LEAST_RUNS
    forms = [each[2] for a in worked for each in a.situation.shapes.get(test.argument or "", ())]
    if len(set(forms)) == 1 and len(forms) >= ONE_FORM and not forms[0].isalpha():
        return 1
    return None if _POINTS_TO["unseen"].search(kind) else LEAST_RUNS


def unknown_tools(
    attempts: Mapping[str, Sequence[Attempt]], called: Iterable[str]
) -> Finding | None:
    """Where errors list the tools that there are, a call of any other will fail.

    Each made-up name is new, so no ban on one would stop the next. `called` are all that were.
    """
    refused = [
        each
        for some in attempts.values()
        for each in some
        if len(each.offered) > 1 and any(part.role == "tool" for part in each.blamed)
    ]
    offering: defaultdict[str, list[Attempt]] = defaultdict(list)
    for failure, name in ((each, name) for each in refused for name in each.offered):
        offering[name].append(failure)
    latest = {some[-1] for some in attempts.values()}
    gone = {each.tool for each in latest.intersection(refused)}
    shown = sorted(name for name, some in offering.items() if ANYONE.may_hear(some))
    rest = sorted(map(value_digest, {*offering, *(set(called) - gone)}.difference(shown)))
    test = Criterion(kind="unknown_tool", values=shown, digests=rest)
    met = sorted((a for a in refused if meets([test], a.situation)), key=lambda each: each.when)
    if not shown or len({each.tool for each in met}) < LEAST_RUNS:
        return None
    return Finding([test], met, [], met[-1].error or "")


def _tests(name: CriterionKind, failure: Attempt, worked: list[Attempt]) -> list[Sketch]:
    """Those that the error hints at; or the only one that there is."""
    kind, call = KINDS[name], failure.situation
    if kind.opposite_of:
        source = KINDS[kind.opposite_of]
        drafts = {d._replace(kind=name) for a in worked[-3:] for d in source.suggests(a.situation)}
    else:
        drafts = set(kind.suggests(call))
    if name == "missing" and (wanted := _WANTED.search(failure.cause)):
        drafts.add(Sketch(name, next(filter(None, wanted.groups()))))
    tests = [
        test
        for test in drafts
        if kind.holds(test, call) and test.field in (None, "0")
        if not any(kind.holds(test, each.situation) for each in worked[-20:])
        if not any(map(is_redacted, call.values.get(test.argument or "", ())))
        if name != "unseen" or not made_up_values_work(test.argument or "", worked)
    ]
    hinted = [test for test in tests if hints_at(failure, test.argument or "")]
    closest = max((_overlap(failure, test) for test in hinted), default=0)
    alone = tests if len(tests) == 1 and name in _PLAIN and worked else []
    return [test for test in hinted if _overlap(failure, test) == closest] or alone


def _overlap(failure: Attempt, test: Sketch) -> float:
    words = stems(test.argument or "")
    return len(words & stems(failure.cause)) / len(words) if words else 1


def _limits(failures: list[Attempt], audience: Audience) -> Iterator[Criterion]:
    """A number that every one of these errors gives, and that their calls went past."""
    if runs_of(failures) < LEAST_RUNS or not _LIMIT.search(failures[0].cause):
        return
    said = (set(_NUMBER.findall(each.cause)) for each in failures)
    numbers = sorted(float(text.replace(",", "")) for text in set.intersection(*said))
    latest, strict = failures[-1], bool(_STRICT.search(failures[0].cause))
    names = [n for n in latest.situation.values if n not in latest.situation.code]
    hinted = [name for name in names if hints_at(latest, name)]
    for kind in ("above", "below", "longer") if audience.may_hear(failures) else ():
        step = strict * (1 if kind == "below" else -1)
        for number in numbers if kind == "below" else reversed(numbers):
            bound = number + step * number.is_integer()
            tests = [Criterion(kind=kind, argument=name, bound=bound) for name in hinted or names]
            past = [
                t
                for t in tests
                if 2 * sum(meets([t], a.situation) for a in failures) > len(failures)
            ]
            if len(past) == 1 and (hinted or kind == "above"):
                yield past[0]


def _affixes(
    failures: list[Attempt], attempts: Sequence[Attempt], audience: Audience
) -> Iterator[Finding]:
    """Text that every one of these errors says an argument must begin with, end with or hold."""
    demands = {match and match.group(1, 3) for match in (_AFFIX.search(a.cause) for a in failures)}
    if len(demands) > 1 or not (demand := demands.pop()) or runs_of(failures) < LEAST_RUNS:
        return
    (verb, text), latest = demand, failures[-1]
    pattern, instruction = _AFFIXES[verb.lower()]
    names = latest.situation.spelt.keys() - latest.situation.code
    for name in sorted(n for n in names if len(names) == 1 or hints_at(latest, n)):
        lacks = Criterion(kind="unlike", argument=name, values=[pattern.format(glob.escape(text))])
        found = finding([lacks], attempts, latest.error or "")
        if found.is_right and audience.may_hear_value("", text, failures, listed=True):
            advice = instruction.format(f"the {name} of {latest.tool}", f"“{text}”")
            yield found._replace(mend=Mend(advice, f"{advice}.", met="without it"))


def _lists(
    failures: list[Attempt], attempts: Sequence[Attempt], audience: Audience
) -> Iterator[Criterion]:
    """The same list in every error, which has the values of some argument that work."""
    listed, latest = set(failures[-1].offered), failures[-1]
    same = all(set(each.offered) == listed for each in failures)
    if len(listed) < 2 or not same or any(part.role == "tool" for part in latest.blamed):
        return
    for name in sorted(latest.situation.spelt.keys() - latest.situation.code):
        good: defaultdict[str, list[Attempt]] = defaultdict(list)
        for attempt in (each for each in attempts if each.error is None):
            for text in attempt.situation.spelt.get(name, ()):
                good[text].append(attempt)
        fits = 2 * len(listed & good.keys()) > len(good) if good else hints_at(latest, name)
        enough = runs_of(failures) >= LEAST_RUNS or (good and tasks_of(attempts) > CONTRAST)
        if fits and enough and not listed.issuperset(latest.situation.spelt[name]):
            shown = sorted(
                value
                for value in listed
                if audience.may_hear_value("", value, failures + good[value], listed=True)
            )
            rest = sorted(value_digest(value) for value in {*listed, *good}.difference(shown))
            if shown:
                yield Criterion(kind="outside", argument=name, values=shown, digests=rest)
