"""Lessons about a way in which a tool keeps failing, and what mended it."""

import math
import statistics
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from thence.pipeline.lessons.agreement import speaks_of
from thence.pipeline.lessons.attempts import Attempt, by_kind, read_attempts
from thence.pipeline.lessons.drafting import cite, lesson_id, ruled
from thence.pipeline.lessons.episodes import stored_episodes
from thence.pipeline.lessons.natures import judge_natures
from thence.pipeline.lessons.retries import NEARLY_ALWAYS, Difference, Retry, describe, retries
from thence.pipeline.lessons.witnesses import Audience, own_audience
from thence.pipeline.store import Store
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.values.chance import log_chance
from thence.schemas.base import digest
from thence.schemas.lessons import Counts, Repeats, Rule

RECURRING = 3
"""Failures of a kind, and calls that a change mended. Twice may be chance."""
LEAST_REPEATS = 4
"""Before "never": a tool that fails half the time fails three retries in one case of eight."""
MOST_KINDS = 25
LUCK = math.log(0.05)
USUALLY = 0.5
SELDOM = 0.25
LONGEST_WAIT = 3_600
"""Seconds. After longer, the agent had not been waiting."""

_CALLS_READ = 500
"""To answer a question about one tool on the spot."""


class _Remedy(NamedTuple):
    advice: str
    evidence: str
    cited: list[Retry]


def failure_lessons(
    tool: str,
    attempts: Sequence[Attempt],
    audience: Audience,
    foreseen: Container[tuple[str, str]] = (),
) -> Iterator[StoredConclusion]:
    """That an error recurs is no news if a precondition explains it: `foreseen` has the tool and
    the digest of those. Nor is it that tests are sometimes red."""
    kinds = by_kind(each for each in attempts if each.nature != "report")
    for kind, failures in islice(kinds.items(), MOST_KINDS):
        if len(failures) < RECURRING or (audience.is_anyone and not audience.may_hear(failures)):
            continue
        rule, sources = _rule(tool, kind, failures, len(attempts), list(kinds), audience)
        if rule.kind == "remedy" or rule.repeats or (tool, digest(kind)) not in foreseen:
            yield ruled(claim_of(tool, kind), rule, sources, audience)


def advice_for(tool: str, store: Store) -> dict[str, tuple[str, dict[str, str]]]:
    """For each kind of error that has a remedy, its text and the run of each call that it cites."""
    runs = list({call.run_id: None for call in islice(store.tools.calls(tool), _CALLS_READ)})
    attempts = read_attempts(stored_episodes(store, runs[::-1]), {tool}).get(tool, [])
    judge_natures(attempts)
    run_of, muted = {each.id: each.run_id for each in attempts}, store.lessons.muted()
    kinds = {digest(each.error): each.error for each in attempts if each.error}
    return {
        kinds[rule.error_digest]: (
            rule.text,
            {id_: run_of[id_] for id_ in lesson.derived.source_memory_ids},
        )
        for lesson in failure_lessons(tool, attempts, own_audience(store.user_id))
        if (rule := lesson.rule) and rule.kind == "remedy"
        if muted.isdisjoint([lesson.id, lesson_id(claim_of(tool, kinds[rule.error_digest]))])
    }


def claim_of(tool: str, kind: str) -> tuple[str, ...]:
    return "fails", tool, kind


def _rule(
    tool: str, kind: str, failures: list[Attempt], calls: int, kinds: list[str], audience: Audience
) -> tuple[Rule, dict[str, str]]:
    every = [retry for failure in failures for retry in retries(failure)]
    tries = [each for each in every if each.call.error in (None, kind)]
    is_outage = failures[-1].nature == "outage"
    fix = [] if is_outage else _what_mended(_about_this(tries, tool, kind, kinds), tool, kind)
    same = [each for each in every if each.identical and not each.changes.keys() & set(fix)]
    if failures[0].situation.line:  # any command in between may have changed the files
        same = [each for each in same if not each.changes]
    remedy = _changing(fix, tries, same, audience) or _retrying(same)
    if not (remedy or is_outage):
        remedy = _either_argument(tries, audience)
    error = audience.quoted(kind, failures)
    repeats = None if is_outage else _futile(tool, same, every, remedy)
    # A prompt is no place for an error that holds a wrong name, or that any code may meet.
    for_a_prompt = error and not any(each.situation.code for each in failures)
    # Without a brief, only its owner reads it, and an agent that has just met this very error.
    shown = error if audience.is_anyone else error or kind
    fails = f"{tool} fails with “{shown}”" if shown else f"{tool} fails in this way"
    about = {"tool": tool, "error_digest": digest(kind), "repeats": repeats}
    if remedy is None:
        text = f"{fails}: {len(failures)} of its {calls} calls."
        fields = {"kind": "failure", "text": text, "failures": len(failures), "calls": calls}
        brief = {"brief": text if for_a_prompt and not is_outage else ""}
        return Rule.model_validate(about | fields | brief), cite(failures)
    advice = f"When {fails}, {remedy.advice}"
    fields = {
        "kind": "remedy",
        "text": f"{advice}: {remedy.evidence}.",
        "advice": f"{advice}.",
        "brief": f"{advice}." if for_a_prompt else "",
        **dict(_counts(remedy.cited, tries)),
    }
    sources = cite(failures) | cite([each.call for each in remedy.cited])
    return Rule.model_validate(about | fields), sources


def _about_this(tries: list[Retry], tool: str, kind: str, kinds: list[str]) -> list[Retry]:
    """Without the steps that another of the tool's errors asks for. An agent that meets locked
    doors may press the brake as well, but not for that reason."""
    steps = {change for each in tries for change in each.changes if change.kind == "step"}
    others = {
        step
        for step in steps
        if not speaks_of(kind, step.name, tool)
        and any(speaks_of(other, step.name, tool) for other in kinds)
    }
    return [
        replace(each, changes={c: how for c, how in each.changes.items() if c not in others})
        for each in tries
    ]


def _what_mended(tries: list[Retry], tool: str, kind: str) -> list[Difference]:
    """The change that goes most with recovery, and whatever else it needs."""
    changes = Counter(change for each in tries if each.worked for change in each.changes)
    common = sorted(change for change, count in changes.items() if count >= RECURRING)
    if asked := {c for c in common if c.kind == "step" and speaks_of(kind, c.name, tool)}:
        common = [change for change in common if change.kind != "step" or change in asked]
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


def _changing(
    fix: list[Difference], tries: list[Retry], same: list[Retry], audience: Audience
) -> _Remedy | None:
    followed = [each for each in tries if each.changes.keys() >= set(fix)]
    if not (advice := describe(fix, followed, audience)):
        return None
    rest = [each for each in tries if not each.changes.keys() >= set(fix)]
    evidence = f"that worked {_worked(followed)} times"
    evidence += f", against {_worked(rest)} otherwise" if rest else ""
    evidence += f". An identical retry never worked ({_worked(same)})" * _never(same)
    return _Remedy(advice, evidence, followed)


def _retrying(same: list[Retry]) -> _Remedy | None:
    worked = [each for each in same if each.worked]
    # A job that is polled fails many times before it works once.
    if _mended(same) < max(RECURRING, USUALLY * len({each.call.run_id for each in same})):
        return None
    seconds = round(statistics.median(each.seconds for each in worked))
    wait = f" in about {seconds} s" if 1 < seconds <= LONGEST_WAIT else ""
    return _Remedy(f"try again{wait}", f"an identical retry worked {_worked(same)} times", same)


def _either_argument(tries: list[Retry], audience: Audience) -> _Remedy | None:
    """Where no one change stands out, two arguments of which every recovery changed one."""
    worked = [each for each in tries if each.worked]
    changed = Counter(c for each in worked for c in each.changes if c.kind == "argument")
    common = sorted(change for change, count in changed.most_common(2) if count > 1)
    if len(common) < 2 or _mended(worked) < RECURRING:
        return None
    cited = [each for each in tries if each.changes.keys() & common]
    names = [change.name for change in common]
    is_plain = all(name in each.call.situation.spelt for name in names for each in worked)
    calls = [each.call for each in worked]
    if set(worked) <= set(cited) and is_plain and audience.may_hear(calls):
        evidence = f"that worked {_worked(cited)} times, and nothing else did"
        return _Remedy(f"use another {' or '.join(names)}", evidence, cited)
    return None


def _futile(
    tool: str, same: list[Retry], every: list[Retry], remedy: _Remedy | None
) -> Repeats | None:
    straight = [each for each in same if not each.changes]
    known = same if _never(same) else straight
    if not _never(known):
        return None
    advice = remedy.advice if remedy else "put right what its error says"
    text = (
        f"This {tool} call has just failed, and repeating it unchanged after that error never "
        f"worked ({_worked(known)} times). {advice[0].upper()}{advice[1:]}."
    )
    return Repeats(text=text, **dict(_counts(known, every)))


def _mends(change: Difference, tries: list[Retry], tried: int) -> bool:
    having = [each for each in tries if change in each.changes]
    lacking = [each for each in tries if change not in each.changes]
    if _mended(having) < RECURRING or _share(having) < USUALLY:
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


def _mended(tries: list[Retry]) -> int:
    """How many different calls worked, over all runs. A connection to a server is one long run."""
    return len({(each.call.run_id, each.call.identity) for each in tries if each.worked})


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
