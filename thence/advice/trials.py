"""Counts trials in this process, for lessons that came from a file. A stack counts its own."""

import threading
from collections import Counter, OrderedDict

from thence.schemas.lessons import FIRST_TRIAL_GAP, LONGEST_TRIAL_GAP, TrialMoment

_REMEMBERED_ANSWERS = 10_000


class LocalTrials:
    """Nothing here can retract a lesson. So once a trial's call has worked, every run goes without
    the lesson until such a call fails again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: Counter[tuple[str, str]] = Counter()
        self._disproved: set[str] = set()
        self._told: OrderedDict[tuple[str, str], str] = OrderedDict()
        """By lesson and run, as in the stack's `trial.lua`."""

    def is_due(self, lesson_id: str, run_id: str, moment: TrialMoment) -> bool:
        """Count the moment, and say whether this run is to go without the lesson."""
        with self._lock:
            if moment in ("worked", "failed"):
                (self._disproved.add if moment == "worked" else self._disproved.discard)(lesson_id)
                return False
            run = lesson_id, run_id
            if moment == "told" and run in self._told:
                return self._told[run] != "given"
            withheld = self._told.get(run) == "withheld"
            due = self._count(lesson_id, moment, withheld) or lesson_id in self._disproved
            if moment == "told" or withheld:
                self._told[run] = "tried" if withheld else "withheld" if due else "given"
                if len(self._told) > _REMEMBERED_ANSWERS:
                    self._told.popitem(last=False)
            return due

    def _count(self, lesson_id: str, moment: str, was_not_told: bool) -> bool:
        grown = FIRST_TRIAL_GAP + self._counts[lesson_id, "trials"]
        gap = min(grown, LONGEST_TRIAL_GAP) if moment == "stopped" else LONGEST_TRIAL_GAP
        self._counts[lesson_id, moment] += 1
        due = was_not_told or self._counts[lesson_id, moment] >= gap
        if due:
            self._counts[lesson_id, moment] = 0
            self._counts[lesson_id, "trials"] += moment == "stopped"
        return due
