"""A question about runs and calls, as a request that code can count."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self, get_args

from pydantic import ConfigDict, Field, model_validator
from pydantic.dataclasses import dataclass

from thence.schemas.base import FEW, Model, Share, Text, Time

Subject = Literal["runs", "calls"]
Amount = Literal["tokens", "seconds", "calls"]
"""What can be added up over runs or calls. Only a run has `calls`."""

Measure = Literal["count", "share", "variety", "first", "last"] | Amount
"""`variety` counts the groups. `first` and `last` ask when."""

AMOUNTS: tuple[Amount, ...] = get_args(Amount)

Calendar = Literal["hour", "day", "week", "month"]
CALENDAR: tuple[Calendar, ...] = get_args(Calendar)

Dimension = Literal["outcome", "status", "tool", "error", "actor", "user", "task", "run", "call"]
"""`outcome` is a run's and `status` a call's: success, failure or unknown. An `error` or a `task`
is given by some of its words. `call` takes no value, and is met by any call."""

Grouping = Dimension | Calendar | Literal["period", "each"]
"""`period` compares the request's windows, and `each` takes every run or call by itself."""

Comparison = Literal["more than", "at least", "less than", "at most", "exactly"]


_STRICT = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)
_RESULTS = ("success", "failure", "unknown")


@dataclass(frozen=True, order=True, config=_STRICT)
class Condition:
    """The run or call has one of `values`. A run meets a condition on calls if any call does.

    An `outcome` (of a run) or a `status` (of a call) is success, failure or unknown.
    """

    on: Dimension
    values: Annotated[tuple[Text, ...], FEW] = ()
    negated: bool = False
    clause: int = 0
    """Conditions on calls that share a clause must be met by one and the same call."""

    @property
    def on_calls(self) -> bool:
        return self.on in ("status", "tool", "error", "call")


@dataclass(frozen=True, config=_STRICT)
class Bound:
    """As in "more than 5 calls"."""

    amount: Amount
    relation: Comparison
    limit: Annotated[float, Field(ge=0)]


@dataclass(frozen=True, config=_STRICT)
class Window:
    start: Time | None = None
    end: Time | None = None
    """The first moment after it."""


class FigureRequest(Model):
    """For "What share of Ana's runs failed?": a `share` of `runs`, `among` those by Ana, in which
    those that failed are `counted`."""

    subject: Subject
    measure: Measure = "count"
    among: Annotated[list[Condition], FEW] = Field(default_factory=list)
    counted: Annotated[list[Condition], FEW] = Field(default_factory=list)
    bound: Bound | None = None
    tallied: Annotated[list[Condition], FEW] = Field(default_factory=list)
    """Which of a run's calls make up its amount of `calls`."""
    windows: Annotated[list[Window], FEW] = Field(default_factory=list)
    latest: int | None = Field(default=None, ge=1)
    """Only this many of the latest runs or calls."""
    statistic: Literal["total", "mean"] | Share = "total"
    """Of an amount. A number is a quantile: 0.5 is the median."""
    grouping: Grouping | None = None
    order: Literal["highest", "lowest", "none"] | None = None
    """`none` asks for the groups in which nothing is counted: "Which tools never failed?"."""
    top: int | None = Field(default=None, ge=1)
    proven: bool = False
    """Rank by the share that the record proves, so that 45 of 50 is "better" than 2 of 2."""
    trend: Literal["up", "down", "any"] | None = None

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        if problem := next(self._problems(), None):
            raise ValueError(problem)
        return self

    def _problems(self) -> Iterator[str]:
        for each in (*self.among, *self.counted, *self.tallied):
            ended = each.on in ("outcome", "status")
            if bool(each.values) == (each.on == "call"):
                yield "every condition needs `values`, except one on `call`, which takes none"
            if ended and not set(each.values) <= set(_RESULTS):
                yield f"the values of `{each.on}` are {', '.join(_RESULTS)}"
            if ended and each.negated and (each.on == "outcome" or self.subject == "calls"):
                yield f"`{each.on}` cannot be negated here: list its other values"
        if self.grouping in (None, "each") and (self.measure == "variety" or self.order == "none"):
            yield "`variety`, and the order `none`, need a `grouping` by name or by time"
        if self.grouping in ("task", "run", "call"):
            yield f"there is no grouping by {self.grouping}: `each` lists the runs or calls"
        if self.grouping == "period" and not self.windows:
            yield "a grouping by `period` needs `windows`"
        if self.trend and self.grouping in ("each", "period", *CALENDAR):
            yield "a `trend` can be grouped only by a name, such as `tool`"
        if self.measure in ("first", "last") and (self.has_part or self.grouping or self.trend):
            yield f"`{self.measure}` takes only `among`, `windows` and `latest`"

    @property
    def amount(self) -> Amount | None:
        return self.measure if self.measure in ("tokens", "seconds", "calls") else None

    @property
    def has_part(self) -> bool:
        """Whether only some of the runs or calls are counted."""
        return bool(self.counted or self.bound)

    def is_on_result(self, condition: Condition) -> bool:
        """Whether it says how the run or the call that is the subject ended."""
        return condition.on in (("outcome",) if self.subject == "runs" else ("status", "error"))


class FigureRow(Model):
    """A figure as numbers: the whole of what was asked, or one group, run or side of a trend."""

    name: str = ""
    value: float
    """The count, the share from 0 to 1, or the amount."""
    counted: int
    among: int
    """The runs or calls of which it is known whether they count."""
