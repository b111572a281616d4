"""The names that have worked in a place: a database's tables, a table's columns, a tool's
arguments. They are what an agent needs when nothing is known to replace the name that it tried."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from thence.advice.causes import rejects
from thence.advice.parts import CallPart
from thence.pipeline.lessons.attempts import Attempt, runs_of, tasks_of
from thence.pipeline.lessons.drafting import ruled
from thence.pipeline.lessons.witnesses import Audience, is_personal
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.lessons import Criterion, Rule

MOST_LISTED = {"table": 20, "column": 25, "argument": 15, "value": 12, "operand": 8, "flag": 8}
"""By role. Where more names have worked, a list of some would mislead."""
MOST_KEPT = 200
"""Names of one place, among which the nearest to a wrong one is looked for."""
LEAST_RUNS = 3
"""That used a wrong name in the role, before its right ones are a lesson."""

_REACH = 8

OF_A_SCHEMA = ("table", "column", "function", "database", "argument", "flag", "word")
"""The roles whose names do not come and go as files and records do."""
LOOKED_UP = ("table", "column")
"""The roles whose names are searched for a near one, however many there are. They stay out of
prompts, where a small model took a list of columns for a list to select."""
_SPEAKS = {
    "table": "the tables",
    "column": "the columns of {within}",
    "argument": "the arguments",
    "value": "the values of {argument}",
    "operand": "the operands of `{within}`",
    "flag": "the flags of `{within}`",
}


class Usage:
    """Which of a tool's calls had each part. It is read only if some error blames a word."""

    def __init__(self, attempts: Sequence[Attempt], audience: Audience) -> None:
        self.attempts, self.audience = attempts, audience

    @cached_property
    def _index(self) -> dict[CallPart, list[Attempt]]:
        index: defaultdict[CallPart, list[Attempt]] = defaultdict(list)
        for attempt in self.attempts:
            for part in attempt.situation.parts:
                index[part].append(attempt)
        return index

    @cached_property
    def _places(self) -> dict[CallPart, list[CallPart]]:
        places: defaultdict[CallPart, list[CallPart]] = defaultdict(list)
        for part in self._index:
            places[place_of(part)].append(part)
        return places

    def having(self, part: CallPart) -> list[Attempt]:
        return self._index.get(part, [])

    def worked(self, part: CallPart, until: Attempt | None = None) -> list[Attempt]:
        """The calls that succeeded with it, unless it has been blamed since or may not be told."""
        having = self.having(part)
        said = (a for a in reversed(having) if not a.error or part in a.blamed)
        latest = next((a for a in said if not (a.error and until and a.when > until.when)), None)
        worked = [each for each in having if each.error is None]
        return worked if latest and not latest.error and self.may_tell(part, worked) else []

    def may_tell(self, part: CallPart, seen: Sequence[Attempt]) -> bool:
        name = part.argument if part.role in ("value", "word") else ""
        return self.audience.may_hear_value(name, part.word, seen, listed=part.role != "value")

    def working(self, part: CallPart) -> dict[str, list[Attempt]]:
        """What works in its place, the most used first, with the calls that show it."""
        found = {each.word: self.worked(each) for each in self._places.get(place_of(part), ())}
        ranked = sorted(filter(found.get, found), key=lambda word: (-tasks_of(found[word]), word))
        return {word: found[word] for word in ranked}

    def elsewhere(self, column: CallPart) -> dict[CallPart, list[Attempt]]:
        """The same column in each table where it has worked, with a call that shows that."""
        same = (column._replace(within=table) for table in self.tables(column))
        return {part: worked[-1:] for part in same if (worked := self.worked(part))}

    def tables(self, column: CallPart) -> list[str]:
        """All whose columns have been used in the same argument."""
        places = (p for p in self._places if (p.role, p.argument) == ("column", column.argument))
        return sorted(place.within for place in places if ", " not in place.within)

    def listing(self, part: CallPart) -> tuple[str, list[Attempt]]:
        """A sentence that lists those, unless they are too many, and a call that shows each."""
        working, others = self.working(part), self._places.get(place_of(part), ())
        in_all = sum(any(not a.error for a in self.having(each)) for each in others)
        count = len(working) if part.role in LOOKED_UP else in_all
        if len(working) < (1 if part.role in LOOKED_UP else 2) or count > MOST_LISTED.get(
            part.role, 0
        ):
            return "", []
        # Paths and ids are new each time. Only values that recur are a choice from a list.
        recurring = sum(runs_of(some) > 1 for some in working.values())
        is_open = is_personal(part.argument) or any("/" in word for word in working)
        if part.role not in OF_A_SCHEMA and (is_open or 2 * recurring <= count):
            return "", []
        subject = _SPEAKS[part.role].format(**part._asdict())
        names = ", ".join(f"`{word}`" for word in working)
        sentence = f"{subject[0].upper()}{subject[1:]} that have worked include {names}."
        return sentence, [some[-1] for some in working.values()]


def place_of(part: CallPart) -> CallPart:
    return part._replace(word="", argument="" if part.role == "argument" else part.argument)


def criterion_of(part: CallPart) -> Criterion:
    """The test that a call has this part."""
    return Criterion(
        kind="uses",
        argument=part.argument or None,
        field=part.role,
        other=part.within or None,
        values=[part.word],
    )


def name_lessons(tool: str, usage: Usage) -> Iterator[StoredConclusion]:
    """For each place in which wrong names are tried."""
    blaming: defaultdict[str, list[Attempt]] = defaultdict(list)
    places: set[CallPart] = set()
    for failure in (each for each in usage.attempts if each.nature == "mistake"):
        for part in (each for each in failure.blamed if each.role in MOST_LISTED):
            if not rejects(failure.cause, part) or is_personal(part.argument):
                continue
            if any(not a.error and part in a.situation.parts for a in failure.later(_REACH)):
                continue  # the name was right, and something else was wanting
            blaming[part.role].append(failure)
            places.add(place_of(part))
    columns = {place._replace(within="") for place in places if place.role == "column"}
    places = {place for place in places if place.role != "column"}
    places.update(each._replace(within=name) for each in columns for name in usage.tables(each))
    for place in sorted(places):
        working = dict(list(usage.working(place).items())[:MOST_KEPT])
        sentence, _ = usage.listing(place)
        if runs_of(blaming[place.role]) < LEAST_RUNS or not (
            sentence or (working and place.role in LOOKED_UP)
        ):
            continue
        subject = _SPEAKS[place.role].format(**place._asdict())
        told = f"With {tool}, {sentence[0].lower()}{sentence[1:]}" if sentence else ""
        rule = Rule(
            kind="names",
            tool=tool,
            text=told or f"With {tool}, {len(working)} names have worked among {subject}.",
            advice=sentence,
            condition=[criterion_of(place).model_copy(update={"values": list(working)})],
            calls=len({each for some in working.values() for each in some}),
        )
        sources = {each.id: each.run_id for some in working.values() for each in some[-3:]}
        yield ruled(("names", tool, *place), rule, sources, usage.audience)
