"""A question as the roles of its words."""

from typing import Any, NamedTuple

RESULTS = ("success", "failure", "unknown")
_OF_CALLS = ("calls", "tool", "errors", "error", "kinds")


class UnreadError(Exception):
    """Some part of the question has no place in a request."""


class Tag(NamedTuple):
    role: str = ""
    """One of the vocabulary's; or tool, actor, user, run, task, error, window, bound or number."""
    value: Any = ""
    text: str = ""


class Sentence:
    """Tags by their place. Past either end there is one with no role and no text."""

    def __init__(self, tags: list[Tag]) -> None:
        self.tags = tags

    def __getitem__(self, at: int) -> Tag:
        return self.tags[at] if 0 <= at < len(self.tags) else Tag()

    def places(self, *roles: str) -> list[int]:
        return [at for at, each in enumerate(self.tags) if each.role in roles]

    def values(self, *roles: str) -> list[Any]:
        return [self[at].value for at in self.places(*roles)]

    def has_word(self, *words: str) -> bool:
        return any(each.text in words for each in self.tags)

    @property
    def is_of_money(self) -> bool:
        return self.has_word("cost", "costs")

    def before(self, at: int, *skipped: str) -> Tag:
        """The tag before `at`, past any with the roles `skipped`."""
        return next((each for each in self.tags[:at][::-1] if each.role not in skipped), Tag())

    def beside(self, at: int) -> set[str]:
        return {self[at - 1].role, self[at + 1].role}

    def is_of_calls(self, at: int) -> bool:
        return self[at].role in _OF_CALLS or self[at][:2] == ("group", "tool")

    def is_failure_noun(self, at: int) -> bool:
        return self[at].role == "errors" or self[at].text in ("failure", "failures")

    @property
    def degree(self) -> str | None:
        """`most` if the question has a superlative, and `more` if it has a comparative."""
        graded = [self[at].text for at in self.places("adjective")]
        if self.places("most") or any(each.endswith(("est", "worst")) for each in graded):
            return "most"
        more = self.places("more") or any(each.endswith(("er", "worse")) for each in graded)
        return "more" if more else None
