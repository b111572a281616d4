"""What a format is, and what it may use while it reads a file."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from thence.logs.fields import Fields
from thence.logs.growth import EarlierEvents
from thence.logs.identity import Ids
from thence.logs.report import Report
from thence.schemas.events import Event


@dataclass(frozen=True)
class Options:
    format: str | None = None
    source: str | None = None
    error_pattern: re.Pattern[str] | None = None
    published: EarlierEvents = field(default_factory=EarlierEvents)


class FileReading:
    """The reading of one file."""

    def __init__(
        self, options: Options, report: Report, reject: Callable[[Fields, str], None]
    ) -> None:
        self.options = options
        self.ids = Ids(options.source)
        self.skip = report.skip
        self.saw = report.formats.add
        """Told the name of each format that is read."""
        self.reject = reject
        """Told which record is at fault and why, when the others can be read without it."""


class Recognition(Enum):
    """What a format makes of a JSON object."""

    WHOLE = auto()
    """It is read alone."""
    PART = auto()
    """It is read with the parts that stand beside it, as the lines of a transcript are."""
    GUESS = auto()
    """It is a part if another beside it is surely one. Much other JSON looks like this."""


@dataclass(frozen=True)
class Format:
    claim: Callable[[Fields, bool], Recognition | None]
    """Given an object, and whether this format is expected: named, or that of the one before."""
    read: Callable[[list[Fields], FileReading], Iterable[Event]]
    """Given one whole record, or a row of parts. It raises `InvalidInputError` to refuse them."""
    most_parts: int | None = None
    """How many parts to hold in memory, if a row of them can be cut anywhere."""
