"""Lets a model propose conditions for frequent failures that no rule explains.

A proposal is only data. It is kept if it passes the test that any other condition must, and for as
long as it does.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from thence.advice.arguments import WHOLE
from thence.advice.trail import RUNS
from thence.pipeline.language.dictionary import english
from thence.pipeline.lessons.attempts import Attempt
from thence.pipeline.lessons.findings import Finding
from thence.pipeline.lessons.induction import Search
from thence.pipeline.lessons.witnesses import ANYONE
from thence.pipeline.store import Store
from thence.schemas.base import digest
from thence.schemas.lessons import Criterion, Rule

FREQUENT = 5
"""Tasks with an unexplained failure of one kind, before a model is asked about it."""
MOST_ASKED = 2
"""Kinds of one tool in one pass."""
MOST_PROPOSALS = 5
EXAMPLES = 12
ADVICE_CHARS = 160

_WORD = re.compile(r"\w+")


class Specimen(NamedTuple):
    arguments: dict[str, Any]
    earlier: Sequence[str]
    """The last tools to have succeeded in its run, the most recent first."""
    shown: dict[str, dict[str, str]]
    """For each argument, the state in which the thing that it names was last shown."""


class Unexplained(NamedTuple):
    tool: str
    error: str
    failing: list[Specimen]
    succeeding: list[Specimen]


class ProposedCondition(NamedTuple):
    condition: list[Criterion]
    advice: str
    """An instruction with no figure in it, such as "Give size as a power of two"."""


Propose = Callable[[Unexplained], list[ProposedCondition] | None]
"""None if the model could not be asked, so that it is asked at a later pass."""


def proposed_conditions(
    earlier: Sequence[Rule], propose: Propose | None, store: Store, search: Search
) -> Iterator[tuple[Finding, str]]:
    """The earlier proposals that still pass, and any new ones that do, with their wordings."""
    if not search.calls.attempts:
        return
    tool = search.calls.attempts[0].tool
    kinds = {digest(each.error): each.error for each in search.calls.attempts if each.error}
    for rule in earlier:
        if (
            rule.proposed is not None
            and rule.tool == tool
            and (kind := kinds.get(rule.error_digest))
        ):
            yield from _kept(tool, search, kind, ProposedCondition(rule.condition, rule.proposed))
    if propose is None:
        return
    for kind, tasks in _unexplained(search)[:MOST_ASKED]:
        subject = digest(tool, kind)
        if tasks < 2 * store.lessons.asked(subject):  # too little is new to be worth the cost
            continue
        failing = search.calls.listed(search.failing_with(kind) & ~search.explained)
        working = search.calls.listed(search.calls.succeeded)
        proposals = propose(Unexplained(tool, kind, _examples(failing), _examples(working)))
        if proposals is not None:
            store.lessons.note_asked(subject, tasks)
            for proposal in proposals[:MOST_PROPOSALS]:
                yield from _kept(tool, search, kind, proposal)


def _unexplained(search: Search) -> list[tuple[str, int]]:
    left = search.calls.listed(search.calls.failed & ~search.explained)
    tasks = Counter(kind for kind, _ in sorted({(each.error or "", each.task) for each in left}))
    return [(kind, count) for kind, count in tasks.most_common() if count >= FREQUENT]


def _examples(attempts: list[Attempt]) -> list[Specimen]:
    latest = list({each.task: each.situation for each in attempts}.values())[-EXAMPLES:]
    return [
        Specimen(
            {
                name: found[0]
                for name, found in call.values.items()
                if not re.search(r"[.\[]", name)
            },
            [tool for tool, _, _ in call.recent],
            {name: things[0] for name, things in call.shown.items() if things[0]},
        )
        for call in latest
    ]


def _kept(
    tool: str, search: Search, kind: str, proposal: ProposedCondition
) -> Iterator[tuple[Finding, str]]:
    if not 1 <= len(proposal.condition) <= 2:
        return
    found = search.judge(proposal.condition, kind, MOST_PROPOSALS)
    if found and all(_is_general(test, search) for test in proposal.condition):
        yield found, _sound(proposal.advice, tool, found)


def _is_general(test: Criterion, search: Search) -> bool:
    """The model has read everyone's calls, so each of its words must be one that they share."""
    if test.digests or test.kind in ("uses", "unknown_tool"):
        return False
    attempts, name = search.calls.attempts, test.field or test.argument or WHOLE
    if test.kind in ("shape", "shaped", "like", "unlike"):
        words = {w for v in test.values for w in _WORD.findall(v)} - {
            "abc",
            "Abc",
            "ABC",
            "123",
            "x",
        }
    else:
        words = set(test.values)
    name = "" if test.kind == "runs" or test.field == RUNS else name
    names = {each for each in (test.tool, test.other) if each}
    is_round = test.bound is None or float(f"{test.bound:.2g}") == test.bound
    return is_round and all(
        ANYONE.may_hear_value(of, word, (a for a in attempts if _holds(a, word)), listed=True)
        for of, some in ((name, words), ("", names))
        for word in some
    )


def _holds(attempt: Attempt, value: str) -> bool:
    call = attempt.situation
    return (
        value.casefold()
        in f"{call.values} {call.shown} {call.results} {list(call.deeds)}".casefold()
    )


def _sound(advice: str, tool: str, found: Finding) -> str:
    """The model's wording, if it adds only plain English to the condition. Otherwise nothing."""
    advice = " ".join(advice.split()).rstrip(".:")
    stated = " ".join([tool, *(test.compact() for test in found.condition)])
    known = set(_WORD.findall(stated))
    plain = all(
        word in known or (english(word.lower()) and word.isalpha() and (not at or word.islower()))
        for at, word in enumerate(_WORD.findall(advice))
    )
    return advice if plain and len(advice) <= ADVICE_CHARS and "<" not in advice else ""
