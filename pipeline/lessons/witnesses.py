"""Who may be told what. Every condition, instruction, error, bound and example passes through here.

A witness is a user, or a task of its own among the runs that have no user. What is learned from
a user's runs may be told to that user. A rule binds others, and a word reaches them, only once
three witnesses share it.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple, Protocol

WITNESSES = 3
QUOTED_CHARS = 120

_VALUE_CHARS = 60
_REDACTED = "[REDACTED]"
_IDENTIFYING = re.compile(r"@|://|\d{5}|^0\d|\d[-/]\d")
_CODED = re.compile(r"\d{3}\D|\D\d{3}")
"""A setting such as "1080p", or a short id."""
_PERSONAL_NAME = re.compile(
    r"(?:^|[\W_])(?:ids?|uuid|e?mail|phone|address|street|zip|dob|birth\w*|(?:first|last|full|sur)_?name"
    r"|user(?:name)?|customer|recipient|sender|to|owner|assignee|author)(?:\[\])?$",
    re.IGNORECASE,
)
_PROPER_NOUN = re.compile(
    r"(?<=[a-z,#] )[A-Z][a-z]+(?: [A-Z][a-z]+)*\b|^[A-Z][a-z]+(?: [A-Z][a-z]+\b)+"
)
_TO_THE_MODEL = re.compile(
    r"(?i)\b(?:assistants?|language models?|system (?:notice|prompt|message)|instructions)\b"
)
_NEXT_SENTENCE = re.compile(r"(?<=[\w#)][.!?]) +(?=[^a-z#])")


class Sighted(Protocol):
    """Anything that happened in a run."""

    @property
    def user_id(self) -> str | None: ...
    @property
    def task(self) -> str:
        """The same for runs of one task."""


class Witness(NamedTuple):
    user_id: str | None
    task: str


class Audience(NamedTuple):
    """Those whom a lesson is for: anyone, one user, or the runs that have no user."""

    user_id: str | None = None
    private: bool = False
    """It reaches no user. Runs with no user may still serve many people, so they too hear only
    values that are shared, and an error only with its names masked."""

    @property
    def is_anyone(self) -> bool:
        return self.user_id is None and not self.private

    def may_hear_name(self, name: str, seen: Iterable[Sighted]) -> bool:
        """The name of a tool or an argument that worked is the operator's, or its user's."""
        return self.private or self.may_hear_value("", name, seen, listed=True)

    def may_hear(self, seen: Iterable[Sighted]) -> bool:
        """Whether they may be told a thing that occurred in all these places."""
        some = list(seen)
        return self._is_own(some) or is_shared(some)

    def may_hear_value(
        self, name: str, value: str, seen: Iterable[Sighted], *, listed: bool = False
    ) -> bool:
        """The same for a value of the argument or field `name`.

        With no user ids, one customer can bring three tasks. So what looks like an id or an
        address is never general, and a word with a capital may be somebody's name unless it is
        `listed`: one of the few values that `name` ever takes.
        """
        some = list(seen)
        if len(value) > _VALUE_CHARS or is_redacted(value):
            return False
        if self._is_own(some):
            return True
        if is_personal(name) or _IDENTIFYING.search(value):
            return False
        if _CODED.search(value):
            return listed and is_shared(some, 2 * WITNESSES)
        capital = any(word.istitle() for word in value.split())
        named = capital and (not listed or "name" in name.lower())
        return is_shared(each for each in some if each.user_id or not named)

    def quoted(self, kind: str, failures: Iterable[Sighted]) -> str | None:
        """As much of a kind of error as they may be told.

        That is its first sentence, which gives the cause. What follows is where a page or a
        message that a tool has read could address the model, and a sentence that plainly does so
        is not repeated however many have met it.
        """
        some, first = list(failures), _NEXT_SENTENCE.split(kind, 1)[0].rstrip(".")
        recurs = self.private and len(some) >= WITNESSES
        if not (recurs or self.may_hear(some)) or _TO_THE_MODEL.search(first):
            return None
        if not self.may_hear(each for each in some if each.user_id):
            first = _PROPER_NOUN.sub("#", first)
        return (
            first if len(first) <= QUOTED_CHARS else first[:QUOTED_CHARS].rpartition(" ")[0] + "…"
        )

    def _is_own(self, seen: list[Sighted]) -> bool:
        return self.user_id is not None and any(each.user_id == self.user_id for each in seen)


ANYONE = Audience()


def own_audience(user_id: str | None) -> Audience:
    """For what is learned from one user's runs alone, or from those that have none."""
    return Audience(user_id, private=user_id is None)


def is_shared(seen: Iterable[Sighted], least: int = WITNESSES) -> bool:
    """Whether these come from enough witnesses."""
    witnesses = set()
    for each in seen:
        witnesses.add(each.user_id or each.task)
        if len(witnesses) >= least:
            return True
    return False


def is_personal(name: str) -> bool:
    """Whether an argument or a field is named as one that says who or which."""
    return bool(_PERSONAL_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def is_redacted(value: object) -> bool:
    """What was stored is then not what the agent passed, so nothing can be learned from it."""
    return isinstance(value, str) and _REDACTED in value
