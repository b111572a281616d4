"""Counts how often each lesson is given, by all processes, to tell when its trial is due."""

from thence.pipeline.store import scripts
from thence.pipeline.store.part import Part
from thence.schemas.base import digest
from thence.schemas.lessons import FIRST_TRIAL_GAP, LONGEST_TRIAL_GAP, TrialMoment

OPEN_SECONDS = 120
"""After a trial's call has worked, nobody is stopped for this long, while reflection catches up."""
_RUN_SECONDS = 86_400


class Trials(Part):
    def is_due(self, lesson_id: str, run_id: str, moment: TrialMoment) -> bool:
        """Count the moment, and say whether this run is to go without the lesson."""
        run = self.keys.trial_run(digest(self.user_id or "", run_id))
        names = [self.keys.trials(lesson_id), run, self.keys.lessons, self.keys.carried]
        gaps = FIRST_TRIAL_GAP, LONGEST_TRIAL_GAP
        arguments = [lesson_id, moment, *gaps, OPEN_SECONDS, _RUN_SECONDS]
        # The record is a few bytes, and a full store must not turn a lesson into a law.
        return bool(scripts.run(self.redis, "trial", names, arguments, flags="allow-oom"))
