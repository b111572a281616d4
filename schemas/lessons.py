"""Lessons as data: what a call is checked against, and the advice that comes of it."""

import logging
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from thence.schemas.base import Model

log = logging.getLogger("thence")

CriterionKind = Literal[
    "always",  # every call
    "unknown_tool",  # the tool is none of `values` and `digests`
    "missing",  # `argument` is absent, null or empty
    "given",  # it is there
    "is",  # it is one of `values`
    "outside",  # it is there, and is none of `values` and `digests`
    "like",  # it matches one of the glob patterns in `values`, in any letter case
    "unlike",  # it is there, and matches none of them
    "has_word",  # it has one of the words in `values`
    "uses",  # the call has one of `values` in the role `field`, within `other`
    "relative",  # `argument` is not an absolute path
    "above",  # it is a number, or a date, above `bound`
    "below",
    "longer",  # it has more than `bound` characters or items
    "exceeds",  # it is above the argument `other`
    "same",  # it equals the argument `other`
    "shaped",  # it has one of the shapes in `values`
    "shape",  # it has none of them
    "unseen",  # its value appeared nowhere earlier in the run
    "taken",  # an earlier result held its value
    "runs",  # the command line runs one of `values`: a program, with any subcommand or flag
    "before",  # `tool` has not succeeded in the run
    "after",  # it has
    "since",  # it has, since the tool `other` last did
    "last_used_by",  # the last call that succeeded with the value of `argument` was of `tool`
    "shown",  # a result last showed `field` as one of `values`
    "shown_otherwise",  # it last showed `field` as none of them
    "exceeds_shown",  # the argument `other` is above what a result last showed as `field`
]

Action = Literal["advise", "stop", "block"]
"""The call runs and its result gains the text; it is stopped once; it never runs."""

ReviewState = Literal["pending", "approved", "rejected"]

TrialMoment = Literal["told", "stopped", "worked", "failed"]
"""A lesson is about to go in a run's context, or to stop its call; or a trial's call has ended."""

FIRST_TRIAL_GAP, LONGEST_TRIAL_GAP = 10, 15
"""One run in so many goes without a lesson. The gap grows by one with each trial, up to where a
lesson that has become false is still found out within 20 stops."""


class Criterion(Model):
    """One test on a call and its run so far. A nested argument is named as in `legs[].date`.

    For `before` and `after`, the earlier call may also have to hold this call's value of
    `argument`, or have had `values[0]` as its argument `field`. For the three kinds that read a
    result, it is one about the thing that `argument` names, or else the last result of `tool`.
    """

    kind: CriterionKind
    argument: str | None = None
    values: list[str] = Field(default_factory=list)
    digests: list[str] = Field(default_factory=list)
    """Of further values, which are too rare to be shown to everyone."""
    bound: float | None = None
    tool: str | None = None
    field: str | None = None
    other: str | None = None


class Counts(Model):
    """`failures` of `calls` failed, against `other_failures` of `other_calls`.

    For a precondition, `calls` met the condition and the others did not. For a remedy, `calls`
    are the retries that followed it and the others did not. For a repeat, they are identical
    retries and changed ones.
    """

    failures: int = 0
    calls: int = 0
    other_failures: int = 0
    other_calls: int = 0


class Advice(Counts):
    """What to tell an agent about one call, and the counts behind it."""

    text: str
    lesson_id: str
    kind: Literal["precondition", "correlation", "repeat", "remedy", "written", "loop"]
    tool: str
    action: Action = "stop"


class Repeats(Counts):
    """An identical retry after this failure is known not to work."""

    text: str


class Rule(Counts):
    """What the agent's process needs of a lesson about a tool, or of a rule that a person wrote."""

    lesson_id: str = ""
    kind: Literal["precondition", "correlation", "remedy", "names", "failure", "written", "loop"]
    """`names` are those that have worked in some place. A `failure` recurs, with no known mend.
    A `correlation` is about calls that work but whose runs fail, and its counts are of runs."""
    tool: str
    """In a written rule, a glob pattern."""
    action: Action = "stop"
    error_digest: str = ""
    """Of the kind of error, whose words may be one user's own."""
    text: str = ""
    advice: str = ""
    """The instruction alone."""
    brief: str = ""
    """For a prompt, if it says what to do. It holds no wrong name, which would invite its use."""
    condition: list[Criterion] = Field(default_factory=list)
    """A precondition's call is likely to fail if it meets all of these."""
    instead: Criterion | None = None
    """Met by a call that takes the advice. If that fails, the rule is suspended."""
    repeats: Repeats | None = None
    proposed: str | None = None
    """Set if a model proposed the condition: its wording, or "" if that was not accepted."""

    @property
    def has_trials(self) -> bool:
        return self.kind not in ("written", "loop")


class Playbook(Model):
    """The rules that are in force."""

    revision: str
    rules: list[Rule]

    @classmethod
    def read(cls, fields: Mapping[str, Any]) -> Self:
        """From a server that may be newer. A rule that cannot be checked here is passed over."""
        rules = []
        for rule in fields["rules"]:
            try:
                rules.append(Rule.model_validate(rule, extra="ignore"))
            except ValidationError:
                log.warning("This client cannot check one of the server's rules. Upgrade it.")
        return cls(revision=fields["revision"], rules=rules)


class Effect(Model):
    """What followed when a lesson was given to an agent."""

    given: int = 0
    stopped: int = 0
    heeded_succeeded: int = 0
    """The next call of the tool was made differently, or after another step, and succeeded."""
    heeded_failed: int = 0
    overridden_succeeded: int = 0
    """The very same call came next, and succeeded."""
    overridden_failed: int = 0
    dropped: int = 0
    """The tool has not been called again in that run."""
    trials: int = 0
    """Calls that were let through to test the lesson. They are not among those `given`."""
    trials_succeeded: int = 0
    trials_failed: int = 0


class Lesson(Counts):
    """A lesson, as an operator sees it. `explain(id)` gives the calls that it cites."""

    id: str
    kind: Literal["precondition", "correlation", "remedy", "names", "failure", "observation"]
    """An `observation` is about a trend, an actor or a kind of task, and checks no call."""
    text: str
    tool: str | None = None
    condition: list[Criterion] = Field(default_factory=list)
    advice: str = ""
    """What to do, without the counts."""
    confidence: float
    audience: Literal["everyone", "one user", "no user"] = "everyone"
    """Whose runs are told it. Until three witnesses share it, only those that taught it."""
    user_id: str | None = None
    muted: bool = False
    review: ReviewState | None = None
    """No agent is given one that is pending or rejected. None if it has needed no review."""
    effect: Effect = Field(default_factory=Effect)


class HoldoutGroup(Model):
    runs: int
    failed_calls: int
    failed_calls_per_run: float | None
    interval: tuple[float, float] | None
    """The 95% interval of that mean. None below two runs."""


class Gap(Model):
    """A mean per run with advice and without, and the 95% interval of the first less the second."""

    advised: float
    held_out: float
    difference: float
    interval: tuple[float, float] | None
    """None below two runs a side."""


class Holdout(Model):
    """Runs that got advice, against those that were chosen at random to get none."""

    advised: HoldoutGroup
    held_out: HoldoutGroup
    difference: float | None
    """Failed calls per run with advice, less those without. Below zero, the advice helps."""
    interval: tuple[float, float] | None
    success: Gap | None = None
    """The share that succeeded, of the runs with an outcome. None unless both groups have some."""
    calls: Gap | None = None
    tokens: Gap | None = None
    """Among the runs that report them."""
