"""Every test that might tell a tool's failing calls from the rest, with the calls that meet it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from thence.advice.arguments import is_date, magnitude
from thence.advice.criteria import KINDS
from thence.advice.criteria.kind import Kind, Sketch, value_digest
from thence.advice.results import WORD
from thence.advice.trail import PASSED, RUNS
from thence.pipeline.lessons.attempts import Attempt, tasks_of
from thence.pipeline.lessons.call_sets import Calls
from thence.pipeline.lessons.witnesses import Audience, is_personal, is_redacted
from thence.schemas.lessons import Criterion

LEAST_TASKS = 3
"""Behind a correlation. Calls are not counted, since one task can loop on a mistake."""

MOST_VALUES = 12
"""That work. An argument with more is not a choice from a list."""
MOST_SHAPES = 3
LEAST_UNLISTED = 3
"""Different values or shapes must have failed, before any that has not worked is taken to fail."""
LEAST_OF_A_SHAPE = 10
"""Tasks that succeeded, for each shape, before no other is expected to work."""
MOST_CUTS = 24
"""Bounds that are tried on one argument. The one that is chosen is then placed exactly."""
MOST_DEEDS = 300

DATE = "date"
"""As the `field` of a bound, says that it is in days."""
PREFERENCE = {name: at for at, name in enumerate(KINDS)}

_SHORT_TEST = 100
_LEAST_DRIFT, _STEADILY = 6, 0.9
_OPPOSITES = {kind.opposite_of: kind for kind in KINDS.values() if kind.opposite_of}
_LISTS = {kind.none_of: kind for kind in KINDS.values() if kind.none_of}

Seen = dict[Sketch, list[Attempt]]
_Choices = dict[Sketch, dict[str, list[Attempt]]]
_Picked = Iterator[tuple[Sketch, int]]


class Hypothesis(NamedTuple):
    criterion: Criterion
    calls: int
    family: tuple[str, bool]
    """Chance is allowed for within each family, so a thousand words do not drown one missing
    argument."""


def candidates(calls: Calls, audience: Audience) -> list[Hypothesis]:
    """In order of preference. Of tests that pick the same calls, only the first is kept."""
    seen = _observed(calls.attempts)
    choices: _Choices = defaultdict(dict)
    for draft, having in seen.items():
        if draft.kind in _LISTS:
            choices[draft._replace(values=())][draft.values[0]] = having
    given = {d.argument: calls.of(having) for d, having in seen.items() if d.kind == "given"}
    names = {d.argument for d in seen if d.kind == "given" and audience.may_hear(seen[d])}
    hidden = {d.argument for d in seen if d.kind == "is" and is_redacted(d.values[0])}
    found = [
        *_plain(seen, choices, calls, audience),
        *(each for slot in choices for each in _unlisted(slot, choices[slot], calls, audience)),
        *(each for name in names if name for each in _bounds(name, calls)),
    ]
    distinct: dict[int, Sketch] = {}
    for draft, picked in sorted(found, key=lambda pair: _rank(pair[0])):
        about_presence = draft.kind in ("given", "missing")
        says_more = picked != given.get(draft.argument) and draft.argument not in hidden
        if (about_presence or says_more) and draft.argument in names | {None}:
            distinct.setdefault(picked, draft)
    return [
        Hypothesis(draft.criterion(), picked, (draft.kind, bool(draft.tool and draft.values)))
        for picked, draft in distinct.items()
        if picked != calls.everything and calls.tasks(picked) >= LEAST_TASKS
    ]


def drifting(attempts: Sequence[Attempt]) -> set[str]:
    """The arguments that move with time, as dates and serial numbers do.

    Whatever begins to fail at some moment fails above some value of theirs.
    """
    series: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
    for attempt in attempts:
        for name, (text, *_) in attempt.situation.spelt.items():
            series[name].append((magnitude(text) or len(text), text))
    found = set()
    for name, values in series.items():
        moves = Counter(then < now for then, now in pairwise(values) if then != now)
        if moves.total() >= _LEAST_DRIFT and max(moves.values()) >= _STEADILY * moves.total():
            found.add(name)
    return found


def _observed(attempts: Sequence[Attempt]) -> Seen:
    seen: Seen = defaultdict(list)
    last = {attempt.run_id: attempt.situation for attempt in attempts}
    by_run = {
        run_id: [draft for kind in KINDS.values() for draft in kind.suggests_for_run(call)]
        for run_id, call in last.items()
    }
    counts = Counter(draft for drafts in by_run.values() for draft in drafts)
    common = {draft for draft, count in counts.most_common(MOST_DEEDS) if count > 1}
    by_run = {run_id: [d for d in drafts if d in common] for run_id, drafts in by_run.items()}
    for attempt in attempts:
        call = attempt.situation
        drafts = {draft for kind in KINDS.values() for draft in kind.suggests(call)}
        for draft in drafts.union(by_run[attempt.run_id]):
            if KINDS[draft.kind].holds(draft, call):
                seen[draft].append(attempt)
    return seen


def _rank(test: Sketch) -> tuple[int, int, str]:
    """The simplest first. Of shapes that failed, the type; of those that work, the most exact."""
    text = repr(test)
    size = int(test.field or 0) if test.kind in ("shape", "shaped") else len(text)
    if test.kind in ("shown", "shown_otherwise", "exceeds_shown", "since") and test.argument:
        size -= _SHORT_TEST  # what is about the very thing is likelier to matter
    return PREFERENCE[test.kind], size, text


def _plain(seen: Seen, choices: _Choices, calls: Calls, audience: Audience) -> _Picked:
    possible: dict[tuple[str, str | None], int] = {}
    for draft, having in seen.items():
        opposite = _OPPOSITES.get(draft.kind)
        if len(having) < (2 if opposite else LEAST_TASKS):
            continue
        listed = len(choices.get(draft._replace(values=()), ())) <= MOST_VALUES
        if not _may_be_told(draft, having, audience, listed):
            continue
        if draft.kind == "unseen" and made_up_values_work(draft.argument or "", calls.attempts):
            continue
        picked = calls.of(having)
        yield draft, picked
        if opposite:
            if (key := (opposite.name, draft.argument)) not in possible:
                possible[key] = _could_meet(opposite, draft.argument, calls)
            yield draft._replace(kind=opposite.name), possible[key] & ~picked


def _could_meet(kind: Kind, argument: str | None, calls: Calls) -> int:
    """The calls that are without something which no call has."""
    nothing = Sketch(kind.name, argument, ("\0",), tool="\0")
    everything = kind.name == "missing"
    return calls.where(lambda each: everything or kind.holds(nothing, each.situation))


def made_up_values_work(name: str, attempts: Sequence[Attempt]) -> bool:
    """They do, if those that worked came from the agent too, by way of an earlier call."""
    worked = (each.situation for each in attempts if each.error is None)
    sources = [call.sources[name][0] for call in worked if name in call.sources]
    return 2 * sources.count(PASSED) > len(sources)


def _may_be_told(draft: Sketch, having: list[Attempt], audience: Audience, listed: bool) -> bool:
    name, value = draft.field or draft.argument or "", next(iter(draft.values), None)
    if draft.kind in ("exceeds", "exceeds_shown") and is_personal(draft.other or name):
        return False
    if value is None or draft.kind in ("shaped", "like"):
        return audience.may_hear(having)
    if draft.kind == "runs" or draft.field == RUNS:
        return audience.may_hear_value("", value, having, listed=True)
    if draft.kind == "has_word":
        lower = (each for each in having if value.title() not in str(each.situation.values[name]))
        return audience.may_hear_value(name, value, lower)
    told = audience.may_hear_value(name, value, having, listed=listed)
    return told and (listed or magnitude(value) is None)


def _unlisted(
    slot: Sketch, values: dict[str, list[Attempt]], calls: Calls, audience: Audience
) -> _Picked:
    """The test "none of the values that work", for when failures have nothing else in common.

    No success can meet that, so it would fit any argument perfectly. A success is therefore
    counted as meeting it if no other task succeeded with its value.
    """
    kind, is_shape = _LISTS[slot.kind].name, slot.kind == "shaped"
    tasks = {v: {a.task for a in having if a.error is None} for v, having in values.items()}
    working = sorted((v for v in tasks if tasks[v]), key=lambda v: (-len(tasks[v]), v))
    if slot.field == WORD or not 0 < len(working) <= (MOST_SHAPES if is_shape else MOST_VALUES):
        return
    if slot.kind != "shown" and not _is_a_choice(values, working, is_shape):
        return
    picked = calls.of(a for v, having in values.items() for a in having if tasks[v] <= {a.task})
    if is_shape:
        enough = sum(len(tasks[v]) for v in working) >= LEAST_OF_A_SHAPE * len(working)
        if enough and all(audience.may_hear(values[v]) for v in working):
            yield slot._replace(kind=kind, values=tuple(working)), picked
    elif all(magnitude(value) is None for value in working):  # numbers have bounds
        name = slot.field or slot.argument or ""
        shown = [v for v in working if audience.may_hear_value(name, v, values[v], listed=True)]
        rare = sorted(value_digest(value) for value in working if value not in shown)
        if len(shown) > len(rare):
            yield slot._replace(kind=kind, values=tuple(sorted(shown)), digests=tuple(rare)), picked


def _is_a_choice(values: dict[str, list[Attempt]], working: list[str], is_shape: bool) -> bool:
    """Whether what is new tends to fail. There are always more files. And if one value accounts
    for most failures, that says nothing against the others, unless the error itself has a list."""
    failing = [having for value, having in values.items() if value not in working]
    if len(failing) < LEAST_UNLISTED or any("/" in value for value in working):
        return False
    has_list = any(each.offered for having in failing for each in having)
    return is_shape or has_list or 2 * max(map(tasks_of, failing)) <= sum(map(tasks_of, failing))


def _bounds(name: str, calls: Calls) -> _Picked:
    plain = [each for each in calls.attempts if name not in each.situation.code]
    sizable = (v for each in plain for v in each.situation.items(name) if magnitude(v) is not None)
    sorts = set(map(is_date, sizable))
    dated, is_ordered = sorts == {True}, len(sorts) == 1 and not is_personal(name)
    for kind in KINDS.values():
        if kind.measure is None or not (is_ordered or kind.name == "longer"):
            continue
        test = Sketch(kind.name, name, field=DATE if dated and kind.name != "longer" else None)
        sized = [(kind.measure(name, each.situation), each) for each in plain]
        ranked = sorted(((m, a) for m, a in sized if m is not None), key=lambda pair: -pair[0])
        edges = [at for at in range(1, len(ranked)) if ranked[at][0] < ranked[at - 1][0]]
        first_success = next((m for m, a in ranked if a.error is None), None)
        cuts = {*edges[:: len(edges) // MOST_CUTS + 1]}
        cuts |= {at for at in edges if ranked[at][0] == first_success}
        picked = start = 0
        for cut in sorted(cuts):
            picked, start = picked | calls.of(a for _, a in ranked[start:cut]), cut
            yield test._replace(bound=ranked[cut][0] * (-1 if kind.name == "below" else 1)), picked
