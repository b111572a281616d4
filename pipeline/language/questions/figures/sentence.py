"""A question's tags, and the roles that can be told only from their neighbours."""

from collections.abc import Iterable
from typing import Any

from thence.pipeline.language import terms
from thence.pipeline.language.questions.figures.tags import Glossary, Tag, error_words
from thence.pipeline.language.questions.figures.vocabulary import LINKING
from thence.pipeline.values.normal import predicate_key

RESULTS = ("success", "failure", "unknown")
_OF_CALLS = ("calls", "tool", "errors", "error", "kinds")
_NO_TAG = Tag("", "", "", 0)


class UnreadError(Exception):
    """Some part of the question has no place in a request."""


class Sentence:
    """Tags by their place. Past either end there is a tag with no role and no text."""

    def __init__(self, tags: Iterable[Tag]) -> None:
        self.tags = list(tags)

    def __getitem__(self, at: int) -> Tag:
        return self.tags[at] if 0 <= at < len(self.tags) else _NO_TAG

    def retag(self, at: int, role: str, value: Any = "") -> None:
        self.tags[at] = self[at]._replace(role=role, value=value)

    def places(self, *roles: str) -> list[int]:
        return [at for at, each in enumerate(self.tags) if each.role in roles]

    def values(self, *roles: str) -> list[Any]:
        return [self[at].value for at in self.places(*roles)]

    def has_word(self, *words: str) -> bool:
        return any(each.text in words for each in self.tags)

    def before(self, at: int, *skipped: str) -> Tag:
        """The tag before `at`, past words such as "the" and "of", and past the roles `skipped`."""
        at -= 1
        while self[at].text in LINKING or self[at].role in skipped:
            at -= 1
        return self[at]

    def has_between(self, one: int, other: int, words: Iterable[str]) -> bool:
        first, last = sorted((one, other))
        return any(each.text in words for each in self.tags[first + 1 : last])

    def is_of_calls(self, at: int) -> bool:
        return self[at].role in _OF_CALLS or self[at][:2] == ("group", "tool")

    def is_failure_noun(self, at: int) -> bool:
        role, _, text, _ = self[at]
        return role == "errors" or (role == "failure" and text.startswith("failure"))

    @property
    def degree(self) -> str | None:
        """`most` if the question has a superlative, and `more` if it has a comparative."""
        adjectives = [self[at].text for at in self.places("adjective")]
        if self.places("most") or any(
            each.endswith("st") and each != "fast" for each in adjectives
        ):
            return "most"
        more = self.places("more") or any(each.endswith(("er", "worse")) for each in adjectives)
        return "more" if more else None


def resolved(tags: Iterable[Tag], glossary: Glossary) -> Sentence:
    sentence = Sentence(tags)
    for at in sentence.places("number"):  # "the top 3" and "the last 20"; else the 429 of an error
        beside = {sentence[at - 1].role, sentence[at + 1].role}
        if beside.isdisjoint(("most", "when", "adjective", "group", "runs")):
            sentence.retag(at, "words", sentence[at].text)
    for at in sentence.places("tool"):
        sentence.retag(at, "tool", (sentence[at].value,))
    for at in sentence.places("words"):
        sentence.retag(at, *_meaning(sentence, at, glossary))
    for at in sentence.places("attempts"):
        sentence.retag(at, "calls" if sentence.places("tool") else "runs")
    for at in sentence.places("runs", "calls"):
        if _is_a_verb(sentence, at):
            sentence.retag(at, "use")
    for at, each in enumerate(sentence.tags):
        beside = {sentence[at - 1].role, sentence[at + 1].role}
        # "A timeout error" is one thing, as are "the search tool" and "run r-17".
        named = {"group": each.value, "runs": "run"}.get(each.role)
        if named in beside or ("error" in beside and sentence.is_failure_noun(at)):
            sentence.retag(at, "filler")
        elif each.text == "time" and sentence.before(at).role in ("share", "most"):
            sentence.retag(at, "filler" if sentence[at - 1].text == "the" else "seconds", "total")
    return sentence


def _meaning(sentence: Sentence, at: int, glossary: Glossary) -> tuple[str, Any]:
    """What words outside the vocabulary stand for: a user, a run, a task, tools or an error."""
    words = sentence[at].value
    if glossary.is_user(words):
        return "user", words
    if glossary.is_run(words) and not words.isalpha():
        return "run", words
    wanted = set(terms(error_words(words)))
    if not wanted:
        raise UnreadError
    if sentence[at + 1].role == "runs":
        return "task", words
    kinds = [own for kind in glossary.errors if wanted <= (own := set(terms(error_words(kind))))]
    failing = sentence.places("errors", "failure", "kinds")
    if sentence.before(at).role == "about":
        return "task" if sentence.places("runs") or not (kinds and failing) else "error", words
    # "Searches" are calls of the tools that search. But `get_user` is not `get_user_details`.
    spoken = {tool: terms(predicate_key(tool).replace("_", " ")) for tool in glossary.tools}
    tools = [tool for tool, own in spoken.items() if own and own[0] in wanted <= set(own)]
    whole_name = any(wanted == set(spoken[tool]) for tool in tools)
    of_calls = failing or sentence.places("calls", "use", "success", "group", "seconds", "share")
    if tools and (whole_name or of_calls) and words.replace(" ", "").isalpha():
        return "tool", tuple(tools)
    # With no word of failing, they must be most of an error: "gift card" alone is none.
    if kinds and (failing or "timeout" in wanted or 2 * len(wanted) > min(map(len, kinds))):
        return "error", words
    raise UnreadError


def _is_a_verb(sentence: Sentence, at: int) -> bool:
    """True for "call" in "did we call it", and for "run" in "how often does search run"."""
    word, previous = sentence[at].text, sentence[at - 1]
    if word not in ("call", "calls", "run", "runs"):
        return False
    if sentence[at + 1].role == "tool" and previous.role not in RESULTS:
        return True
    if word.endswith("s"):
        return False
    acts = previous.role in ("actor", "group", "runs") or (previous.role, word) == ("tool", "run")
    if acts and sentence.has_word("do", "does", "did"):
        return True
    return previous.text in ("we", "i", "they", "you", "it", "was", "were", "been", "not", "never")
