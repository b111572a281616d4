"""Names the mend: what the call that worked had, where the one that failed had the blamed word."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

from thence.advice.names import nearest
from thence.advice.parts import CallPart, Parts
from thence.advice.situation import Situation
from thence.pipeline.lessons.attempts import Attempt, runs_of
from thence.pipeline.lessons.findings import Mend
from thence.pipeline.lessons.names import LOOKED_UP, OF_A_SCHEMA, Usage, criterion_of, place_of
from thence.pipeline.lessons.witnesses import is_personal
from thence.schemas.lessons import Criterion

REACH = 15
"""A call further on is new work, and no retry."""
SAME_WORK = 0.8
"""How alike a retry is to the failed call. Much less will do if the two names are alike."""
ALIKE = 0.5
"""How alike two names must be, for one to be picked from among several new ones."""

_MOST_TOKENS = 200
_TOKEN = re.compile(r"[\w*]+")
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


_Rights = dict[CallPart | None, list[Attempt]]
"""What to use, or None to leave the word out, with calls that show it to work."""


class Replacement(NamedTuple):
    call: Attempt
    part: CallPart | None
    """None if the word was simply left out."""


def replacement(failure: Attempt, wrong: CallPart) -> Replacement | None:
    """From the later success that is most like the failed call. A look at the schema is not."""
    found = []
    for later in failure.later(REACH):
        if later.error or (later.tool != failure.tool and wrong.role != "tool"):
            continue
        if wrong in later.situation.parts:
            break
        part = _stand_in(wrong, failure.situation.parts, later.situation.parts)
        kept = _kept(failure, later, wrong.word, part.word if part else "")
        likeness = _likeness(wrong.word, part.word) if part else 0
        if part and (kept >= SAME_WORK or (likeness >= ALIKE and kept >= SAME_WORK / 3)):
            found.append((kept + likeness, Replacement(later, part)))
        elif not part and kept == 1 and wrong.role in ("flag", "argument", "word"):
            found.append((kept, Replacement(later, None)))
        elif part := _other_command(failure, later, wrong):
            found.append((SAME_WORK, Replacement(later, part)))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _kept(failure: Attempt, later: Attempt, wrong: str, right: str) -> float:
    """How alike two calls are, from 0 to 1, apart from the word that changed."""
    changed = {*_TOKEN.findall(f"{wrong} {right}".casefold())}
    old, new = (
        [token for token in _tokens(each.situation) if token not in changed]
        for each in (failure, later)
    )
    if not right and set(new) <= set(old) and len(new) >= len(old) - 1:  # with a flag's value
        return 1
    return SequenceMatcher(None, old, new).ratio()


def _tokens(call: Situation) -> list[str]:
    names = [call.line] if call.line else sorted(call.values)
    texts = (each for name in names for each in call.texts(name))
    return sorted(_TOKEN.findall(" ".join(texts).casefold())[:_MOST_TOKENS])


def mend_of(wrong: CallPart, blamed: list[Attempt], usage: Usage) -> Mend:
    """What runs replaced it with; else what its error offers, or is nearly its name; else what
    has worked in its place."""
    # `git push main` would be a wrong command, where the word came after `git push origin`.
    together = f"{wrong.within} {wrong.word}"
    is_apart = wrong.role == "operand" and any(together not in a.situation.typed for a in blamed)
    named = partial(_named, is_apart=is_apart)
    tool, bad = blamed[0].tool, named(wrong)
    rights = _as_replaced(wrong, blamed, usage) or _as_offered(wrong, blamed, usage)
    sources = [call for calls in rights.values() for call in calls]
    parts = [part for part in rights if part]
    if not parts:
        advice = (
            f"Leave `{wrong.word}` out of {_scope(wrong, tool)}" if rights else f"Do not use {bad}"
        )
        return Mend(advice, sources=sources, met="with it")
    right, good = parts[0], named(parts[0])
    for other in parts[1:]:
        is_word = place_of(other) == place_of(right) and right.role in ("value", "word")
        both = right._replace(word=f"{right.word}` or `{other.word}")
        good = named(both) if is_word else f"{good} or {named(other)}"
    is_whole = right.role == "program" and " " in right.word
    instead = Criterion(kind="runs", values=[right.word]) if is_whole else criterion_of(right)
    same_place = place_of(right) == place_of(wrong) and (
        is_apart or wrong.role not in ("operand", "flag")
    )
    advice = f"Use {good}, not {f'`{wrong.word}`' if same_place else bad}"
    brief = "" if right.role in LOOKED_UP else f"With {tool}, use {good}."
    return Mend(advice, brief, instead, sources)


def _as_replaced(wrong: CallPart, blamed: list[Attempt], usage: Usage) -> _Rights:
    """The one or two replacements that most runs made. In a schema, a like name needs one run."""
    votes: _Rights = defaultdict(list)
    for failure in {each.run_id: each for each in blamed}.values():
        own = wrong if wrong in failure.situation.parts else next(iter(failure.blamed), wrong)
        if found := replacement(failure, own):
            votes[found.part].append(found.call)
    chosen: _Rights = {}
    for part, calls in sorted(votes.items(), key=lambda vote: -len(vote[1]))[:2]:
        is_alike = part and wrong.role in OF_A_SCHEMA and _likeness(wrong.word, part.word) >= ALIKE
        is_sure = runs_of(calls) > 1 or is_alike
        if is_sure and (part is None or _may_recommend(part, calls, blamed[-1], usage)):
            chosen[part] = calls
        if 2 * sum(map(len, chosen.values())) > sum(map(len, votes.values())):
            return chosen
    return {}


def _may_recommend(part: CallPart, calls: list[Attempt], latest: Attempt, usage: Usage) -> bool:
    """One that has been blamed since the `latest` failure is still named, since that is what
    suspends the rule."""
    if part.role == "value" and is_personal(part.argument):
        return False
    if part.role in ("program", "tool"):  # it may work in one project only, or be another tool
        return usage.may_tell(part, calls)
    return bool(usage.worked(part, until=latest))


def _as_offered(wrong: CallPart, blamed: list[Attempt], usage: Usage) -> _Rights:
    working, offers = usage.working(wrong), defaultdict(list)
    for failure in blamed:
        for word in failure.offered:
            offers[word.rpartition(".")[2] if wrong.role == "column" else word].append(failure)
    told = [w for w, some in offers.items() if usage.may_tell(wrong._replace(word=w), some)]
    only = told if len(offers) == 1 and wrong.word not in told else []
    # A record or a file with nearly the same name is another one, and must not be acted on.
    is_choice = wrong.role in OF_A_SCHEMA or usage.listing(wrong)[0]
    if words := only or nearest(wrong.word, [*told, *(working if is_choice else ())]):
        return {wrong._replace(word=word): working.get(word, [])[-1:] for word in words}
    owners = usage.elsewhere(wrong) if wrong.role == "column" else {}
    return {part: calls for part, calls in owners.items() if len(owners) <= 2}


def _stand_in(wrong: CallPart, old: Parts, new: Parts) -> CallPart | None:
    """The new word in the same role. A column may also be the same word, of another table."""
    if wrong.role == "program":
        return None
    added, dropped = _only_in(new, old, wrong), _only_in(old, new, wrong)
    if wrong.role == "column":  # unqualified in a join, it may be any table's
        added = [part for part in added if ", " not in part.within or part.word != wrong.word]
    if len(added) == len(dropped) == 1:
        return added[0]
    best = max(added, key=lambda part: _likeness(wrong.word, part.word), default=None)
    return best if best and _likeness(wrong.word, best.word) >= ALIKE else None


def _only_in(these: Parts, those: Parts, wrong: CallPart) -> list[CallPart]:
    """The parts that could take the wrong one's place, and that the other call lacks."""
    anywhere = wrong.role in ("column", "tool")
    had = {part.word for part in those if part.role == wrong.role} - {wrong.word}
    return [
        part
        for part in these
        if part.role == wrong.role and (anywhere or place_of(part) == place_of(wrong))
        if part not in those and part.word not in had
    ]


def _other_command(failure: Attempt, later: Attempt, wrong: CallPart) -> CallPart | None:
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
                    return CallPart("program", " ".join([new.program, *lead[:3]]), wrong.argument)
    return None


def _named(part: CallPart, *, is_apart: bool) -> str:
    if is_apart and part.role == "operand":
        return f"`{part.word}` with `{part.within}`"
    within = part.within.replace(", ", " or ") if part.role == "column" else part.within
    return _NAMED.get(part.role, "`{word}`").format(**part._replace(within=within)._asdict())


def _scope(part: CallPart, tool: str) -> str:
    return f"`{part.within}`" if part.role == "flag" else tool


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
