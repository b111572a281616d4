"""Names the mend: what the call that worked had, where the one that failed had the blamed word."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from thence.advice.parts import Part
from thence.advice.rulebook import NEAR
from thence.pipeline.lessons.attempts import Attempt, runs_of
from thence.pipeline.lessons.findings import Mend
from thence.pipeline.lessons.names import LOOKED_UP, Usage, criterion_of, place_of
from thence.schemas.lessons import Criterion

REACH = 15
"""A call further on is new work, and no retry."""
SAME_WORK = 0.3
"""The share of a failed call's other words that a retry keeps."""
ALIKE = 0.5
"""How alike two names must be, for one to be picked from among several new ones."""

_NAMED = {
    "table": "the table `{word}`",
    "column": "the column `{word}` of {within}",
    "function": "the function `{word}`",
    "database": "the database `{word}`",
    "argument": "the argument `{word}`",
    "value": "`{word}` as {argument}",
    "word": "`{word}` in {argument}",
    "operand": "`{within} {word}`",
    "flag": "`{within} {word}`",
}


class Replacement(NamedTuple):
    call: Attempt
    part: Part | None
    """None if the word was simply left out."""


def replacement(failure: Attempt, wrong: Part) -> Replacement | None:
    """From the run's first later success at the same thing."""
    old = failure.situation.parts
    for later in failure.later(REACH):
        if later.error or (later.tool != failure.tool and wrong.role != "tool"):
            continue
        new = later.situation.parts
        if wrong in new:
            return None
        kept = {p.word for p in old if p.role != "tool" and (p.role, p.word) != wrong[:2]}
        kept -= {p.word for p in old if p.role == "argument"} if failure.situation.code else set()
        is_same_work = len(kept & {p.word for p in new}) >= SAME_WORK * len(kept)
        part = _stand_in(wrong, old, new) if is_same_work else None
        if part := part or _other_command(failure, later, wrong):
            return Replacement(later, part)
        if wrong.role in ("flag", "argument", "word") and kept <= {p.word for p in new}:
            return Replacement(later, None)
    return None


def mend_of(wrong: Part, blamed: list[Attempt], usage: Usage) -> Mend:
    """What runs replaced it with; else what its error offers, or is nearly its name; else what
    has worked in its place."""
    tool, bad = blamed[0].tool, _named(wrong)
    for right, sources in _rights(wrong, blamed, usage):
        if right is None:
            return Mend(
                f"Leave `{wrong.word}` out of {_scope(wrong, tool)}", sources=sources, met="with it"
            )
        is_whole = right.role == "program" and " " in right.word
        instead = Criterion(kind="runs", values=[right.word]) if is_whole else criterion_of(right)
        same_place = place_of(right) == place_of(wrong) and wrong.role not in ("operand", "flag")
        advice = f"Use {_named(right)}, not {f'`{wrong.word}`' if same_place else bad}"
        brief = "" if right.role in LOOKED_UP else f"With {tool}, use {_named(right)}."
        return Mend(advice, brief, instead, sources)
    return Mend(f"Do not use {bad}", met="with it")


def _rights(
    wrong: Part, blamed: list[Attempt], usage: Usage
) -> Iterator[tuple[Part | None, list[Attempt]]]:
    votes: defaultdict[Part | None, list[Attempt]] = defaultdict(list)
    for failure in {each.run_id: each for each in blamed}.values():
        own = next((part for part in failure.blamed if part.word == wrong.word), wrong)
        if found := replacement(failure, own):
            votes[found.part].append(found.call)
    total = sum(map(len, votes.values()))
    for part, calls in sorted(votes.items(), key=lambda vote: -len(vote[1]))[:1]:
        is_sure = runs_of(calls) > 1 or (part and _likeness(wrong.word, part.word) >= ALIKE)
        # A tool or a whole command is no part of this tool's calls.
        is_told = part is None or (
            usage.worked(part) if usage.having(part) else usage.may_tell(part, calls)
        )
        if is_sure and is_told and 2 * len(calls) > total:
            yield part, calls
    working = usage.working(wrong)
    offers = defaultdict(list)
    for failure in blamed:
        for word in failure.offered:
            offers[word.rpartition(".")[2] if wrong.role == "column" else word].append(failure)
    told = [w for w, some in offers.items() if usage.may_tell(wrong._replace(word=w), some)]
    only = told if len(offers) == 1 and wrong.word not in told else []
    for word in only or get_close_matches(wrong.word, {*told, *working} - {wrong.word}, 1, NEAR):
        yield wrong._replace(word=word), working.get(word, [])[-1:]


def _stand_in(wrong: Part, old: dict[Part, str], new: dict[Part, str]) -> Part | None:
    """The new word in the same role. A column may also be the same word, of another table."""
    if wrong.role == "program":
        return None
    anywhere = wrong.role in ("column", "tool")

    def rivals(these: dict[Part, str], those: dict[Part, str]) -> list[Part]:
        here = (p for p in these if p.role == wrong.role and (anywhere or place_of(p) == place))
        return [
            p for p in here if p not in those and (p.word == wrong.word or p.word not in had(those))
        ]

    def had(parts: dict[Part, str]) -> set[str]:
        return {part.word for part in parts if part.role == wrong.role}

    place = place_of(wrong)
    added, dropped = rivals(new, old), rivals(old, new)
    if wrong.role == "column":  # unqualified in a join, it may be any table's
        added = [part for part in added if ", " not in part.within or part.word != wrong.word]
    if len(added) == len(dropped) == 1:
        return added[0]
    best = max(added, key=lambda part: _likeness(wrong.word, part.word), default=None)
    return best if best and _likeness(wrong.word, best.word) >= ALIKE else None


def _other_command(failure: Attempt, later: Attempt, wrong: Part) -> Part | None:
    """Another program for the same operands: `just lint` for `make lint`."""
    if wrong.role not in ("program", "operand"):
        return None
    for old in failure.situation.commands:
        if wrong.word != old.program and wrong.word not in old.words:
            continue
        for new in later.situation.commands:
            same = set(old.operands) & set(new.operands)
            is_next = not old.operands and later.index <= failure.index + 2
            if new not in failure.situation.commands and (same or is_next):
                own = [w for w in new.words if w == wrong.word or w not in old.words]
                lead = [w for at, w in enumerate(own) if at < len(new.words) and new.words[at] == w]
                if (new.program, *lead) != (old.program, *old.words[: len(lead)]):
                    return Part("program", " ".join([new.program, *lead[:3]]), wrong.argument)
    return None


def _named(part: Part) -> str:
    return (
        _NAMED.get(part.role, "`{word}`")
        .format(**part._asdict())
        .replace(", ", " or ", 9 * (part.role == "column"))
    )


def _scope(part: Part, tool: str) -> str:
    return f"`{part.within}`" if part.role == "flag" else tool


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
