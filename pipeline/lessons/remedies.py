"""Lessons about a way in which a tool keeps failing, and what mended it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from thence.pipeline.language.phrasing import excerpt
from thence.pipeline.lessons.attempts import Attempt, read_attempts
from thence.pipeline.lessons.drafting import BRIEF_ERROR_CHARS, cite, ruled
from thence.pipeline.lessons.episodes import stored_episodes
from thence.pipeline.lessons.generality import shown_error
from thence.pipeline.lessons.retries import Difference, Retry, describe, retries
from thence.pipeline.store import Store
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.values.chance import log_chance
from thence.schemas.base import digest
from thence.schemas.lessons import Counts, Repeats, Rule

RECURRING = 3
"""Failures of a kind, and runs in which a change mended it. Twice may be chance."""
LEAST_REPEATS = 4
"""Before "never": a tool that fails half the time fails three retries in one case of eight."""
MOST_KINDS = 25
LUCK = math.log(0.05)
USUALLY = 0.5
SELDOM = 0.25
NEARLY_ALWAYS = 0.85

_CALLS_READ = 500
"""To answer a question about one tool on the spot."""


def failure_lessons(
    tool: str, attempts: Sequence[Attempt], foreseen: Sequence[StoredConclusion] = ()
) -> Iterator[StoredConclusion]:
    """That an error recurs is no news beside a precondition, among `foreseen`, that explains it."""
    explained = {each.rule.error_digest for each in foreseen if each.rule}
    kinds: defaultdict[str, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        if attempt.error:
            kinds[attempt.error].append(attempt)
    for kind in sorted(kinds, key=lambda kind: (-len(kinds[kind]), kind))[:MOST_KINDS]:
        if len(kinds[kind]) >= RECURRING:
            lesson = _lesson(tool, kind, kinds[kind], attempts)
            bare = lesson.rule and lesson.rule.kind == "failure" and not lesson.rule.repeats
            if not (bare and digest(kind) in explained):
                yield lesson


def advice_for(tool: str, store: Store) -> dict[str, tuple[str, dict[str, str]]]:
    """For each kind of error that has a remedy, its text and the run of each call that it cites."""
    runs = list({call.run_id: None for call in islice(store.tools.calls(tool), _CALLS_READ)})
    attempts = read_attempts(stored_episodes(store, runs[::-1]), {tool}).get(tool, [])
    run_of = {each.id: each.run_id for each in attempts}
    kinds = {digest(each.error): each.error for each in attempts if each.error}
    return {
        kinds[rule.error_digest]: (
            rule.text,
            {id_: run_of[id_] for id_ in lesson.derived.source_memory_ids},
        )
        for lesson in failure_lessons(tool, attempts)
        if (rule := lesson.rule) and rule.kind == "remedy"
    }


def claim_of(tool: str, kind: str) -> tuple[str, ...]:
    return "fails", tool, kind


def recurring(tool: str, kind: str, failures: int, calls: int) -> str:
    return f"{tool} fails with “{kind}”: {failures} of its {calls} calls."


def what_mended(tries: list[Retry]) -> list[Difference]:
    """The change that goes most with recovery, and whatever else it needs."""
    changes = Counter(change for each in tries if each.worked for change in each.changes)
    common = sorted(change for change, count in changes.items() if count >= RECURRING)
    telling = [change for change in common if _mends(change, tries, len(common))]
    if not telling:
        return []
    best = min(telling, key=lambda change: _rank(change, tries))
    having = [each for each in tries if best in each.changes]
    also = (
        change
        for change in common
        if change != best
        if changes[change] >= NEARLY_ALWAYS * sum(each.worked for each in having)
        if _luck(change, having) + math.log(len(common)) <= LUCK
        or (change in telling and change.kind == best.kind == "argument")
    )
    return [best, *islice(also, 2)]


def _lesson(
    tool: str, kind: str, failures: list[Attempt], attempts: Sequence[Attempt]
) -> StoredConclusion:
    every = [retry for failure in failures for retry in retries(failure)]
    tries = [each for each in every if each.call.error in (None, kind)]
    fix = what_mended(tries)
    followed = [each for each in tries if fix and each.changes.keys() >= set(fix)]
    same = [each for each in every if each.identical and not each.changes.keys() & set(fix)]
    if failures[0].situation.line:  # any command in between may have changed the files
        same = [each for each in same if not each.changes]
    error = shown_error(failures, kind)
    repeats = _futile(tool, same, every)

    if fix:
        advice, cited = describe(fix, followed), followed
        rest = [each for each in tries if not each.changes.keys() >= set(fix)]
        evidence = f"that worked {_worked(followed)} times"
        evidence += f", against {_worked(rest)} otherwise" if rest else ""
        evidence += f". An identical retry never worked ({_worked(same)})" * _never(same)
    elif _runs(same) >= RECURRING and _share(same) >= USUALLY:
        advice, cited = "try again", same
        evidence = f"an identical retry worked {_worked(same)} times"
    elif names := _either_argument(tries):
        advice = f"change {' or '.join(change.name for change in names)}"
        cited = [each for each in tries if each.changes.keys() & names]
        evidence = f"that worked {_worked(cited)} times, and nothing else did"
    elif _never(same):
        advice, cited = "change something", same
        evidence = f"an identical retry never worked ({_worked(same)})"
    else:
        advice, cited, evidence = "", [], ""

    if cited:
        counts = _counts(cited, tries)
        text = f"{_when(tool, error)}, {advice}: {evidence}."
        brief = f"{_when(tool, error and excerpt(error, BRIEF_ERROR_CHARS))}, {advice}: "
        brief += f"{re.split('[,.]', evidence)[0]}."
    else:
        counts = Counts(failures=len(failures), calls=len(attempts))
        text = brief = recurring(tool, kind, len(failures), len(attempts))
    rule = Rule(
        kind="remedy" if cited else "failure",
        tool=tool,
        error_digest=digest(kind),
        text=text,
        brief=brief,
        repeats=repeats,
        **dict(counts),
    )
    sources = cite(failures) | cite([each.call for each in cited])
    return ruled(claim_of(tool, kind), rule, sources, private=not (cited or error))


def _either_argument(tries: list[Retry]) -> list[Difference]:
    """Where no one change stands out, two arguments of which every recovery changed one."""
    worked = [each for each in tries if each.worked]
    changed = Counter(c for each in worked for c in each.changes if c.kind == "argument")
    common = sorted(change for change, count in changed.most_common(2) if count > 1)
    covered = all(each.changes.keys() & common for each in worked)
    return common if len(common) == 2 and covered and _runs(worked) >= RECURRING else []


def _when(tool: str, error: str | None) -> str:
    return f"When {tool} fails {f'with “{error}”' if error else 'in this way'}"


def _futile(tool: str, same: list[Retry], every: list[Retry]) -> Repeats | None:
    straight = [each for each in same if not each.changes]
    known = same if _never(same) else straight
    if not _never(known):
        return None
    text = (
        f"This {tool} call has just failed, and repeating it unchanged after that error never "
        f"worked ({_worked(known)} times). Change something first."
    )
    return Repeats(text=text, **dict(_counts(known, every)))


def _mends(change: Difference, tries: list[Retry], tried: int) -> bool:
    having = [each for each in tries if change in each.changes]
    lacking = [each for each in tries if change not in each.changes]
    if _runs(having) < RECURRING or _share(having) < USUALLY:
        return False
    if _luck(change, tries) + math.log(tried) <= LUCK:
        return True
    # Agents seldom retry without the fix, so there may be little to compare with.
    if sum(each.worked for each in lacking) > SELDOM * sum(each.worked for each in tries):
        return False
    if len(lacking) >= RECURRING and _share(lacking) >= USUALLY:
        return False
    if change.kind != "step":
        return True
    alone = [each for each in having if each.identical]
    return (
        len(alone) >= USUALLY * len(having)
        and _share(alone) >= NEARLY_ALWAYS
        and _habit(change, having) < USUALLY
    )


def _habit(step: Difference, having: list[Retry]) -> float:
    """How often the step had also just been taken before the failure, to no avail."""
    return sum(step in each.before for each in having) / len(having)


def _rank(change: Difference, tries: list[Retry]) -> tuple[float, bool, float, Difference]:
    having = [each for each in tries if change in each.changes]
    coverage = sum(each.worked for each in having)
    return (
        _luck(change, tries) - coverage / len(tries),
        change.kind == "step",
        _habit(change, having),
        change,
    )


def _luck(change: Difference, tries: list[Retry]) -> float:
    cells = Counter((change in each.changes, each.worked) for each in tries)
    return log_chance(
        cells[True, True], cells[True, False], cells[False, True], cells[False, False]
    )


def _never(tries: list[Retry]) -> bool:
    return len(tries) >= LEAST_REPEATS and not any(each.worked for each in tries)


def _runs(tries: list[Retry]) -> int:
    """In which one of these worked."""
    return len({each.call.run_id for each in tries if each.worked})


def _share(tries: list[Retry]) -> float:
    return sum(each.worked for each in tries) / max(len(tries), 1)


def _worked(tries: list[Retry]) -> str:
    return f"{sum(each.worked for each in tries)} of {len(tries)}"


def _counts(some: list[Retry], tries: list[Retry]) -> Counts:
    chosen = set(some)
    rest = [each for each in tries if each not in chosen]
    return Counts(
        failures=sum(not each.worked for each in some),
        calls=len(some),
        other_failures=sum(not each.worked for each in rest),
        other_calls=len(rest),
    )
