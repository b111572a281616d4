"""Searches a tool's calls for the conditions under which they fail.

Thousands of tests are tried, so nonsense would fit. A condition is kept only if it agrees with its
error, is right about nearly every call that meets it, is too good to be luck given all that was
tried, and would have been found without the tasks on which it is then confirmed.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from thence.advice.criteria import KINDS, meets
from thence.advice.trail import RUNS
from thence.pipeline.lessons.agreement import hints_at, named_arguments, speaks_of
from thence.pipeline.lessons.attempts import Attempt
from thence.pipeline.lessons.bounds import placed
from thence.pipeline.lessons.call_sets import Calls
from thence.pipeline.lessons.candidates import LEAST_TASKS, Hypothesis, candidates, drifting
from thence.pipeline.lessons.findings import RIGHT_CALLS, Finding
from thence.pipeline.lessons.witnesses import Audience
from thence.pipeline.values.chance import log_chance
from thence.schemas.lessons import Criterion

RIGHT_TASKS = 0.7
"""The share of the tasks warned that must be rightly so. One wrong warning makes a task wrong."""
LUCK = math.log(0.02)
"""The most that the chance of a spurious rule may be, for one kind of error."""
FOLDS = 3
CONFIRMED = 0.7
"""The share of warnings that must be right on tasks that the search did not see."""
STREAK = 5
"""Successes in a row that end a condition which was never quite certain."""
LATELY = 12
"""A new requirement is looked for among the calls since this many failures ago."""

MOST_KINDS = 25
MOST_RULES = 4
"""For one kind of error."""
_GENERAL = ("missing", "unseen", "outside")
_OF_VALUES = (
    "is",
    "outside",
    "above",
    "below",
    "longer",
    "exceeds",
    "like",
    "unlike",
    "shaped",
    "shape",
)
_OF_STEPS = ("before", "since")
_SIZE = re.compile(r"(?i)long|length|char|byte|size|large|big|many|limit|max|exceed|most|41[34]")
_BEAM = 8
"""How many single tests are tried with a second."""
_MOST_CANDIDATES = 1_500
_AS_GOOD = math.log(10)


class _Found(NamedTuple):
    luck: float
    tests: tuple[Hypothesis, ...]
    calls: int


class Search:
    """Over the successes and the mistakes of one tool."""

    def __init__(self, attempts: Sequence[Attempt], audience: Audience) -> None:
        self.calls = calls = Calls(attempts)
        self.audience = audience
        self._loops = calls.where(lambda each: each.repeated and each.error)
        self.explained = 0
        """The calls that meet a condition that was found, even one that is suspended."""

    @cached_property
    def _candidates(self) -> list[Hypothesis]:
        return candidates(self.calls, self.audience) if self.calls.succeeded else []

    @cached_property
    def _tries(self) -> dict[tuple[str, bool], float]:
        sizes = Counter(each.family for each in self._candidates)
        return {family: math.log(size * len(sizes)) for family, size in sizes.items()}

    @cached_property
    def _drifting(self) -> set[str]:
        return drifting(self.calls.attempts)

    @cached_property
    def _naming(self) -> dict[str | None, int]:
        """For each argument, the failures whose error names it. Under None, those that name any."""
        naming: defaultdict[str | None, list[Attempt]] = defaultdict(list)
        for failure in self.calls.listed(self.calls.failed):
            if names := named_arguments(failure):
                hinted = (name for name in failure.situation.values if hints_at(failure, name))
                for name in {None, *names, *hinted}:
                    naming[name].append(failure)
        return {name: self.calls.of(some) for name, some in naming.items()}

    def induce(self, failures: Sequence[Attempt]) -> Iterator[Finding]:
        """Each kind of error has its own causes. Last, the failures that are left are pooled."""
        wanted = self.calls.of(failures)
        kinds = Counter(each.error or "" for each in failures if not each.repeated)
        for kind, _ in kinds.most_common(MOST_KINDS):
            failing = self.failing_with(kind) & wanted
            yield from self._cover(failing)
            yield from self._overlapping(failing)
        if len(kinds) > 1:  # code can fail in any way, so its errors have no cause in common
            yield from self._cover(self.calls.of(a for a in failures if not a.situation.code))

    def judge(self, condition: list[Criterion], kind: str, tried: int) -> Finding | None:
        """Hold a condition from elsewhere, one of `tried`, to the same standard."""
        failing = self.failing_with(kind) & ~self._loops
        among, met = failing | self.calls.succeeded, self._meeting(condition)
        luck = self._luck(met, among) + math.log(tried * max(len(self._candidates), 1))
        if self._is_right(met & among, LEAST_TASKS) and luck <= LUCK:
            return self._counted(condition, failing, self.calls.everything)
        return None

    def failing_with(self, kind: str) -> int:
        return self.calls.where(lambda each: each.error == kind)

    def _counted(self, condition: list[Criterion], failing: int, period: int) -> Finding:
        met = self._meeting(condition) & period
        errors = Counter(each.error or "" for each in self.calls.listed(met & failing))
        sides = self.calls.listed(met), self.calls.listed(period & ~met)
        lately = period != self.calls.everything
        return Finding(condition, *sides, errors.most_common(1)[0][0], lately)

    def _cover(self, failing: int) -> Iterator[Finding]:
        for _ in range(MOST_RULES):
            left = failing & ~self._loops & ~self.explained
            for period, penalty in self._periods(left):
                among = (left | self.calls.succeeded) & ~self.explained & period
                pool = self._pool(among)
                found = self._best(pool, among, LEAST_TASKS)
                if found and found.luck + penalty <= LUCK and self._confirmed(found, pool, among):
                    break
            else:
                return
            self.explained |= found.calls
            if not self._is_outdated(found, pool, among):
                condition = self._placed([each.criterion for each in found.tests], among)
                if self._is_right(self._meeting(condition) & among, LEAST_TASKS):
                    yield self._counted(condition, failing, period)

    def _overlapping(self, failing: int) -> Iterator[Finding]:
        """Causes often go together, so one may hide another: who skips the search makes up an id.

        A general test is kept too if it holds over all calls, and where it goes beyond the others.
        """
        among = (failing & ~self._loops) | self.calls.succeeded
        if not (failing & self.explained and among & failing & ~self.explained):
            return
        pool = self._pool(among)
        for test in (each for each in pool if each.criterion.kind in _GENERAL):
            found = _Found(
                self._luck(test.calls, among) + self._tries[test.family], (test,), test.calls
            )
            beyond = test.calls & among & ~self.explained
            if (
                found.luck <= LUCK
                and self._is_right(beyond, 1)
                and self._is_right(test.calls & among, LEAST_TASKS)
                and self._agrees(found, among)
                and not self._is_outdated(found, pool, among)
            ):
                self.explained |= test.calls
                yield self._counted([test.criterion], failing, self.calls.everything)

    def _periods(self, failing: int) -> Iterator[tuple[int, float]]:
        """All calls; then, as a tool may have changed, those since its failures began."""
        if self.calls.tasks(failing) < LEAST_TASKS:
            return
        yield self.calls.everything, 0
        failures = self.calls.listed(failing)
        for start in sorted({failures[0].when, failures[-LATELY:][0].when}):
            period = self.calls.of(each for each in self.calls.attempts if each.when >= start)
            # Unless failures have become much commoner, this would be one more try at luck.
            earlier = self.calls.everything & ~period & (failing | self.calls.succeeded)
            if self._luck(period, failing | self.calls.succeeded) < 2 * LUCK and earlier:
                yield period, -LUCK

    def _pool(self, among: int) -> list[Hypothesis]:
        """The tests that enough failures meet, and that could be the cause of their error."""
        failing = among & self.calls.failed
        tasks = [(self.calls.tasks(each.calls & failing), each) for each in self._candidates]
        enough = [(count, each) for count, each in tasks if count >= LEAST_TASKS]
        (*_, sample) = self.calls.listed(failing)
        enough = [(count, each) for count, each in enough if self._could_cause(each, sample)]
        asked = (each for _, each in enough if _is_asked_for(each.criterion, sample))
        if any(self._is_right(each.calls & among, LEAST_TASKS) for each in asked):
            enough = [
                (count, each)
                for count, each in enough
                if each.criterion.kind not in _OF_STEPS or _is_asked_for(each.criterion, sample)
            ]
        cut = sorted(count for count, _ in enough)[-_MOST_CANDIDATES:][:1]
        return [each for count, each in enough if count >= cut[0]][: 2 * _MOST_CANDIDATES]

    def _could_cause(self, test: Hypothesis, failure: Attempt) -> bool:
        kind, name = test.criterion.kind, test.criterion.argument or ""
        if kind == "longer" and not _SIZE.search(failure.error or ""):
            return False
        return not (kind in _OF_VALUES and name in self._drifting) or hints_at(failure, name)

    def _agrees(self, found: _Found, among: int) -> bool:
        """Where errors name a part of the call, no other part is the cause. Nor is a word banned
        alone if any call has worked with it."""
        tests, met = [each.criterion for each in found.tests], found.calls & among
        if all(test.kind in ("runs", "has_word") for test in tests) and met & self.calls.succeeded:
            return False
        failing = met & self.calls.failed
        sample = self.calls.listed(failing & -failing)[0]
        if sample.situation.line and not any(t.argument or _is_asked_for(t, sample) for t in tests):
            return False  # one shell runs every program, and they have no one precondition
        if any(KINDS[test.kind].historic and not test.argument for test in tests):
            return True
        elsewhere = failing & self._naming.get(None, 0)
        for name in (name for test in tests for name in (test.argument, test.other) if name):
            elsewhere &= ~self._naming.get(name.removesuffix("[]"), 0)
        return 2 * elsewhere.bit_count() <= failing.bit_count()

    def _best(self, pool: list[Hypothesis], among: int, least: int) -> _Found | None:
        singles = [
            _Found(self._luck(each.calls, among) + self._tries[each.family], (each,), each.calls)
            for each in pool
        ]
        found = [each for each in singles if self._is_right(each.calls & among, least)]
        for first in sorted(singles, key=lambda each: each.luck)[:_BEAM]:
            found += self._narrowed(first.tests[0], pool, among, least)
        found = [each for each in found if self._agrees(each, among)]
        if not found:
            return None
        # Evidence that is about as good does not outweigh the order of preference.
        least_luck = min(each.luck for each in found)
        level = max(min(least_luck + _AS_GOOD, LUCK), least_luck)
        return next(each for each in found if each.luck <= level)

    def _narrowed(
        self, first: Hypothesis, pool: list[Hypothesis], among: int, least: int
    ) -> Iterator[_Found]:
        """A second test has to earn its place: each of the two must tell within the other."""
        within = first.calls & among
        for second in pool if within & self.calls.succeeded else ():
            both, tries = within & second.calls, self._tries[second.family]
            if (
                self._is_right(both, least)
                and self._luck(both, within) + tries <= LUCK
                and self._luck(both, second.calls & among) <= LUCK
            ):
                luck = self._luck(both, among) + tries + self._tries[first.family]
                yield _Found(luck, (first, second), first.calls & second.calls)

    def _confirmed(self, found: _Found, pool: list[Hypothesis], among: int) -> bool:
        """Search again without each share of the tasks, and try what is found on that share."""
        attempts = self.calls.listed(among)
        hit = {each.task for each in self.calls.listed(found.calls & among & self.calls.failed)}
        tasks = sorted({each.task for each in attempts}, key=lambda task: (task not in hit, task))
        fold_of = {task: at % FOLDS for at, task in enumerate(tasks)}
        warned = 0
        for fold in range(FOLDS):
            unseen = self.calls.of(each for each in attempts if fold_of[each.task] == fold)
            if again := self._best(pool, among & ~unseen, LEAST_TASKS - 1):
                warned |= again.calls & unseen
        right = warned & self.calls.failed
        return (
            self.calls.tasks(right & found.calls) >= LEAST_TASKS - 1
            and right.bit_count() >= CONFIRMED * warned.bit_count()
        )

    def _is_outdated(self, found: _Found, pool: list[Hypothesis], among: int) -> bool:
        """Its latest call worked, or it is only a part of a wider condition that has ended."""
        met = found.calls & among
        return self._lapsed(met) or any(
            not met & self.calls.failed & ~wider.calls
            and self._luck(met, wider.calls & among) + self._tries[found.tests[-1].family] > LUCK
            and self._has_turned(wider.calls & among)
            for wider in pool
        )

    def _has_turned(self, met: int) -> bool:
        """Whether these calls work now: every one since the first did, or the last few."""
        worked = [each.error is None for each in self.calls.listed(met)]
        return worked[-1] and (worked == sorted(worked) or all(worked[-STREAK:]))

    def _lapsed(self, met: int) -> bool:
        return self.calls.listed(met)[-1].error is None

    def _is_right(self, met: int, least: int) -> bool:
        failed = met & self.calls.failed
        if failed.bit_count() < max(RIGHT_CALLS * met.bit_count(), least):
            return False
        right, wrong = self.calls.tasks(failed), self.calls.tasks(met ^ failed)
        return right >= max(RIGHT_TASKS * (right + wrong), least)

    def _luck(self, met: int, among: int) -> float:
        """The log of the chance of so many failures, by calls or by tasks, whichever is higher."""
        sides = (met & among, among & ~met)
        cells = [
            side & result for side in sides for result in (self.calls.failed, self.calls.succeeded)
        ]
        return max(
            log_chance(*map(int.bit_count, cells)), log_chance(*map(self.calls.tasks, cells))
        )

    def _meeting(self, condition: list[Criterion]) -> int:
        return self.calls.where(lambda each: meets(condition, each.situation))

    def _placed(self, condition: list[Criterion], among: int) -> list[Criterion]:
        for at, test in enumerate(condition):
            if test.bound is not None:
                rest = self._meeting([*condition[:at], *condition[at + 1 :]]) & among
                condition[at] = placed(test, self.calls.listed(rest), self.audience)
        return condition


def _is_asked_for(test: Criterion, failure: Attempt) -> bool:
    """Whether it is about a step that the error speaks of."""
    if test.kind not in _OF_STEPS:
        return False
    step = test.other or (test.values[0] if test.field == RUNS else test.tool)
    return speaks_of(failure.error or "", step or "", failure.tool)
