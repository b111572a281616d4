"""Reads dates: those written out, such as "8 May 2023", and relative ones such as "yesterday".

Patterns find the words, and `dateutil` does the calendar. Days are those of the zone of the moment
that the words are read against.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from dateutil.relativedelta import MO, SA, relativedelta, weekday

from thence.pipeline.language.english import MONTHS, WEEKDAYS
from thence.pipeline.language.figures import SMALL_NUMBERS

_MONTH_NUMBERS = {month[:3]: number for number, month in enumerate(MONTHS, 1)}
_MONTH = rf"(?:{'|'.join(MONTHS)}|{'|'.join(_MONTH_NUMBERS)}|sept)\b"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?\b"
_YEAR = r"(?:19|20)\d\d\b"
_WRITTEN = re.compile(
    rf"(?<![\w-])(?:(?P<iso>{_YEAR}-(?:0[1-9]|1[0-2])(?:-[0-3]\d)?)(?:T|(?![\w-]))"
    rf"|(?:(?<![.:])(?P<day_first>{_DAY}) (?:of )?)?(?P<month>{_MONTH})"
    rf"(?(day_first)|(?:\.? (?P<day>{_DAY}))?)(?:(?:, ?|\.? | of )(?P<year>{_YEAR}))?"
    rf"|(?:in|during) (?P<whole_year>{_YEAR})(?!-))",
    re.IGNORECASE | re.ASCII,
)
_BEFORE_A_MONTH = re.compile(
    r"(?i)\b(?:in|of|during|since|before|after|until|between|than|vs\.?|versus|early|late|mid|last"
    rf"|this|{_MONTH}(?: {_YEAR})? (?:and|to|or|with))[ -]$"
)
_LEAD_CHARS = 24
_BARE_WEEKDAY = re.compile(rf"(?ia)(?<!last )(?<!this )(?<!next )\b(?:{'|'.join(WEEKDAYS)})\b")

_NEARBY_DAYS = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
}
_COUNTS = {**SMALL_NUMBERS, "a": 1, "an": 1, "a couple of": 2, "a couple": 2}
_COUNT = rf"\d{{1,4}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))}"
_UNIT = "minute|hour|day|weekend|week|month|quarter|year"
_WEEKDAY = rf"{'|'.join(WEEKDAYS)}|mon|tues?|wed|thur?s?|fri"
_RELATIVE = re.compile(
    rf"(?<![\w-])(?:(?P<nearby>{'|'.join(_NEARBY_DAYS)})"
    rf"|(?P<ago>{_COUNT}) (?P<ago_unit>{_UNIT})s? ago"
    rf"|(?:(?:last|past) (?P<span>{_COUNT})|past|(?<=the )last(?! \w+ of)) (?P<span_unit>{_UNIT})s?"
    rf"|(?<!the )(?P<which>last|this|next) (?P<unit>{_UNIT}|{_WEEKDAY}))(?![\w-])",
    re.IGNORECASE | re.ASCII,
)
_WHEN = re.compile(rf"(?i)^\W*when\b|\b(?:what|which) (?:date|{_UNIT})\b|\bhow long ago\b")
_CUES = ("day", "night", "tomorrow", "ago", "last ", "past ", "this ", "next ")
"""Every relative date has one. Most texts have none, and are spared the pattern."""

_STEPS = {
    "minute": relativedelta(minutes=1),
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "weekend": relativedelta(weeks=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_MIDNIGHT = relativedelta(hour=0, minute=0, second=0, microsecond=0)
_A_DAY = timedelta(days=1)
_TICK = timedelta(seconds=1)
_MOST_PERIODS = 4


class Day(NamedTuple):
    """A date, of which the year or the day may be unsaid."""

    year: int | None
    month: int
    day: int | None

    def within(self, other: "Day") -> bool:
        """Whether it says nothing that `other` does not."""
        return all(mine in (None, theirs) for mine, theirs in zip(self, other, strict=True))


class Period(NamedTuple):
    start: datetime
    end: datetime
    """The first moment after it."""
    yearly: bool = False
    """No year was named, so it stands for the same days of any year."""

    @property
    def spelled(self) -> str:
        """As in "7 May 2023", "April 2023", "2022" or "1 May 2023 to 7 May 2023"."""
        first, last = self.start, self.end - _TICK
        if first.day == 1 and self.end == first + _STEPS["month"]:
            return spell_day(first).partition(" ")[2]
        if (first.month, first.day) == (1, 1) and self.end == first + _STEPS["year"]:
            return str(first.year)
        return " to ".join(dict.fromkeys(map(spell_day, (first, last))))

    @property
    def months(self) -> list[str]:
        """Those that it touches, as in "2023-05"."""
        first, last = (12 * time.year + time.month - 1 for time in (self.start, self.end - _TICK))
        return [f"{month // 12}-{month % 12 + 1:02}" for month in range(first, last + 1)]

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def overlaps(self, other: "Period") -> bool:
        return self.days_outside(other.start + _TICK) <= 0 <= self.days_outside(other.end - _TICK)

    def days_outside(self, time: datetime) -> float:
        """0 within the period; else how many days after its end, or (negative) before its start."""
        shifts = [0]
        if self.yearly:
            shifts = [time.year - self.start.year + offset for offset in (-1, 0)]
        gaps = []
        for years in shifts:
            shift = round(years * 365.2425)
            early = (time - self.start) / _A_DAY - shift
            late = (time - self.end) / _A_DAY - shift
            gaps.append(min(early, 0) + max(late, 0))
        return min(gaps, key=abs)


class Dated(NamedTuple):
    """A period, and where in a text the words for it start and end."""

    period: Period
    start: int
    end: int


def find_periods(text: str, today: datetime) -> list[Dated]:
    """The first few periods that `text` names, in its order."""
    found = [*_written(text, today), *told_of(text, today)]
    return sorted(found, key=lambda each: each.start)[:_MOST_PERIODS]


def told_of(text: str, said_at: datetime) -> list[Dated]:
    """The relative dates in a text, as they were meant when it was said."""
    folded, found = text.lower(), []
    for match in _RELATIVE.finditer(text) if any(cue in folded for cue in _CUES) else ():
        with suppress(ValueError, OverflowError):  # before the year 1
            found.append(Dated(_relative(match, said_at), *match.span()))
    return found


def months_told(text: str, said_at: datetime) -> list[str]:
    """The month in which a text was said, and those that its first few relative dates touch."""
    told = told_of(text, said_at)[:_MOST_PERIODS]
    months = {month for each in told for month in each.period.months[-12:]}
    return sorted({f"{said_at.year}-{said_at.month:02}", *months})


def with_dates(text: str, said_at: datetime) -> str:
    """`text` with each relative date spelled out: "Yesterday [7 May 2023] I went"."""
    for period, _, end in reversed(told_of(text, said_at)):
        if not text.startswith(("'s", "’s"), end):
            text = f"{text[:end]} [{period.spelled}]{text[end:]}"
    return text


def asks_when(question: str) -> bool:
    return _WHEN.search(question) is not None


def spell_day(time: datetime) -> str:
    return f"{time.day} {MONTHS[time.month - 1].title()} {time.year}"


def take_dates(text: str) -> tuple[str, dict[Day, str]]:
    """The text with its written dates blanked out, and each with the way it was written."""
    found: dict[Day, str] = {}

    def take(match: re.Match[str]) -> str:
        day = _day(match)
        # In prose, "3 may fail" and "12 march on" are not dates.
        if not (day and (day.year or day.day)) or (match["month"] or "").islower():
            return match[0]
        found[day] = match[0]
        return " ~ "

    return _WRITTEN.sub(take, text), found


def _day(match: re.Match[str]) -> Day | None:
    if match["iso"]:
        year, month, *rest = map(int, match["iso"].split("-"))
        return Day(year, month, rest[0] if rest else None)
    if not match["month"]:
        return None
    day = match["day_first"] or match["day"]
    return Day(
        int(match["year"]) if match["year"] else None,
        _MONTH_NUMBERS[match["month"][:3].lower()],
        int(re.sub(r"\D", "", day)) if day else None,
    )


def _written(text: str, today: datetime) -> Iterator[Dated]:
    for match in _BARE_WEEKDAY.finditer(text):  # the latest such day
        latest = relativedelta(weekday=weekday(WEEKDAYS.index(match[0].casefold()), -1))
        with suppress(ValueError, OverflowError):
            yield Dated(around(today + latest, "day"), *match.span())
    for match in _WRITTEN.finditer(text):
        day, unit = _day(match), "year"
        if day is None:
            day = Day(int(match["whole_year"]), 1, None)
        elif day.year or day.day or _BEFORE_A_MONTH.search(text[: match.start()][-_LEAD_CHARS:]):
            unit = "day" if day.day else "month"
        else:
            continue  # "May I ...", or a person called April
        year = day.year or today.year - ((day.month, day.day or 1) > (today.month, today.day))
        with suppress(ValueError, OverflowError):  # the 31st of June
            start = datetime(year, day.month, day.day or 1, tzinfo=today.tzinfo)
            yield Dated(Period(start, start + _STEPS[unit], not day.year), *match.span())


def _relative(match: re.Match[str], now: datetime) -> Period:
    said = {name: words.lower() for name, words in match.groupdict().items() if words}
    number = said.get("ago") or said.get("span", "a")
    count = int(number) if number.isdigit() else _COUNTS[number]
    if "nearby" in said:
        return shifted(now, _NEARBY_DAYS[said["nearby"]], "day")
    if unit := said.get("ago_unit"):
        return shifted(now, -count, unit)
    if unit := said.get("span_unit"):  # "the past week" runs up to now
        return Period(now - _STEPS[unit] * count, now)
    unit, shift = said["unit"], ("last", "this", "next").index(said["which"]) - 1
    if unit in _STEPS:
        return shifted(now, shift, unit)
    wanted = weekday([name[:3] for name in WEEKDAYS].index(unit[:3]))
    if not shift:
        return around(around(now, "week").start + relativedelta(weekday=wanted), "day")
    return around(now + relativedelta(days=shift, weekday=wanted(shift)), "day")


def shifted(time: datetime, amount: int, unit: str) -> Period:
    """The unit of the calendar that is `amount` of them after `time`."""
    return around(time + _STEPS[unit] * amount, unit)


def around(time: datetime, unit: str) -> Period:
    """The hour, day, week or other unit of the calendar in which `time` falls."""
    start = time + _MIDNIGHT
    if unit == "weekend":
        start += relativedelta(weekday=MO(-1))
        return Period(start + relativedelta(weekday=SA), start + _STEPS["week"])
    start += {
        "minute": relativedelta(hour=time.hour, minute=time.minute),
        "hour": relativedelta(hour=time.hour),
        "day": relativedelta(),
        "week": relativedelta(weekday=MO(-1)),
        "month": relativedelta(day=1),
        "quarter": relativedelta(month=time.month - (time.month - 1) % 3, day=1),
        "year": relativedelta(month=1, day=1),
    }[unit]
    return Period(start, start + _STEPS[unit])
