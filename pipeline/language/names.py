"""Picks new names out of plain text, by their capitals and their place in the sentence.

A missed name costs little, since keyword search still finds the text. A false one joins
unrelated memories, so every rule here leans towards missing.
"""

import re
from collections.abc import Iterator

from thence.pipeline.language.dictionary import english, may_open, only_a_word, ordinary
from thence.pipeline.language.english import (
    ADVERBS,
    AUXILIARIES,
    CALENDAR,
    DETERMINERS,
    GREETINGS,
    IRREGULAR,
    PREPOSITIONS,
    STOP_WORDS,
)
from thence.pipeline.language.passages import sentences
from thence.pipeline.language.verbs import is_lasting
from thence.pipeline.language.words import MARKS, UNSPACED
from thence.pipeline.values.normal import name_key
from thence.schemas.events import UNTYPED, Entity

MOST_NAMES = 32
"""For one text. The rest of a long document stays reachable through keyword search."""

_LONGEST_NAME_WORDS = 6
_LONGEST_NAME_CHARS = 80

_PART = rf"(?>(?:[^\W{UNSPACED}]+|[{MARKS}]+)+)"
_TOKEN = re.compile(
    rf"https?://\S+|['’](?:s|m|d|re|ve|ll)\b"
    rf"|{_PART}(?>(?:(?:[-.@&/]|['’](?!(?:s|m|d|re|ve|ll)\b)){_PART})*)(?:\+\+|#(?!\w))?|\S"
)
_IDENTIFIER = re.compile(r"[^\W\d_]{2,}(?:-[^\W\d_]+)*-\d{1,6}[a-z]?")
_LINKS = frozenset({"of", "de", "del", "da", "di", "van", "von", "der", "bin", "al", "la", "&"})
_TITLES = ("Mr", "Mrs", "Ms", "Dr", "Prof")
TITLE = re.compile(rf"\b(?:{'|'.join(_TITLES)})\.? ")
_OPENERS = frozenset(":;\"“‘'([{-–—*•>|=")
_MARKUP = "*`\"'”"
_NEVER_NAMES = (
    STOP_WORDS | CALENDAR | GREETINGS | {"ok", "okay", "lol", "omg", "fyi", "btw", "pm", "error"}
)
_ALSO_NAMES = frozenset({"Will", "IT", "US"})

_PERSON_AFTER = re.compile(
    r"(?:, who |(?:said|says|told|lives|knows|speaks|reports to|works (?:at|for)|was born"
    r"|is married|is an? (?:\w+ )?(?:expert|engineer|developer|designer|specialist|scientist))\b)"
)
_PLACE_BEFORE = re.compile(r"\b(?:(?:lives?|living|based|born|located) in)$")


def find_names(text: str) -> list[Entity]:
    """The names in `text`, in order. A name has a type only where the text gives a cue."""
    found: dict[str, Entity] = {}
    for sentence in sentences(text):
        tokens = tokenize(sentence)
        for start, end in name_runs(tokens):
            if _is_common_noun(tokens, start, end):
                continue
            name = spell(tokens[start:end])
            key, kind = name_key(name), _type(name, tokens, start, end)
            if key not in found or (found[key].type == UNTYPED and kind != UNTYPED):
                found[key] = Entity(name=name, type=kind)
            if len(found) == MOST_NAMES:
                return list(found.values())
    return list(found.values())


def tokenize(sentence: str) -> list[str]:
    """Words, clitics such as 's, and punctuation marks."""
    return _TOKEN.findall(sentence)


def spell(tokens: list[str]) -> str:
    """The text of some tokens."""
    return re.sub(r" (?=['’.](?:s\b| |$))", "", " ".join(tokens))


def name_runs(tokens: list[str]) -> Iterator[tuple[int, int]]:
    """Where each name starts and ends among a sentence's tokens."""
    at = 0
    while at < len(tokens):
        start, end = at, run_end(tokens, at)
        if end > at and (at == 0 or tokens[at - 1] in _OPENERS):
            start = _skip_opening_word(tokens, at, end)
        run = tokens[start:end]
        if 0 < len(run) <= _LONGEST_NAME_WORDS and sum(map(len, run)) <= _LONGEST_NAME_CHARS:
            yield start, end
        at = max(end, at + 1)


def run_end(tokens: list[str], start: int) -> int:
    """The end of the run of capitalised words at `start`; `start` itself if there is none."""
    if _IDENTIFIER.fullmatch(tokens[start]):
        return start + 1
    if not _is_capitalised(tokens[start]):
        return start
    end = start + 1
    while end < len(tokens):
        initial = tokens[end] == "." and len(tokens[end - 1].rpartition(".")[2]) == 1
        link = 2 if tokens[end : end + 2] == ["of", "the"] else tokens[end] in _LINKS or initial
        if not _is_capitalised("".join(tokens[end + link : end + link + 1])):
            break
        end += link + 1
    return end


def is_verb_form(word: str) -> bool:
    """Whether a word is shaped like a verb that follows a singular subject."""
    if word in AUXILIARIES or word in IRREGULAR or word.endswith(("n't", "n’t")):
        return True
    if not word.isalpha() or not word.islower() or word in STOP_WORDS:
        return False
    return word.endswith(("s", "ed")) and not word.endswith(("ss", "us", "is", "eed"))


def _is_common_noun(tokens: list[str], start: int, end: int) -> bool:
    """Whether dictionary words owe their capitals to a form or to habit, and name nothing.

    They label a value ("Payment Method: card"), are left over from such a label, or end a
    phrase that a determiner opens ("your user ID").
    """
    run = [token.lower() for token in tokens[start:end]]
    shouted = tokens[end - 1].removesuffix("s").isupper() and english(run[-1])
    if not (shouted or (all(map(english, run)) and only_a_word(run[-1]))):
        return False
    after = "".join(tokens[end : end + 3]).lstrip(_MARKUP)
    before = tokens[max(start - 2, 0) : start]
    left_over = any(each.istitle() and each.lower() not in _NEVER_NAMES for each in before[-1:])
    frequent = shouted or all(map(ordinary, run))
    last = shouted or (len(run) == 1 and STOP_WORDS.issuperset(tokens[end : end + 1]))
    opened = last and not DETERMINERS.isdisjoint(map(str.lower, before))
    return after.startswith((":", "=", "|")) or (frequent and (left_over or opened))


def _is_capitalised(token: str) -> bool:
    if token.islower() or not token[:1].isalpha() or token in _TITLES or "@" in token:
        return False
    if token.lower() in _NEVER_NAMES or token.endswith(("n't", "n’t")):
        return token in _ALSO_NAMES
    return token[0].isupper() or token[1:2].isupper()


def _skip_opening_word(tokens: list[str], start: int, end: int) -> int:
    """Where the name starts in a run that opens a sentence; `end` if it holds none."""
    word = tokens[start].lower()
    plain = may_open(word, takes_object=True)
    if end - start > 1:
        named = not plain or word in ("new", "team", "project") or _acts(tokens, end, plain=False)
        return start + (not named or word in ADVERBS)
    marked = not tokens[start][1:].islower() or _IDENTIFIER.fullmatch(word)
    return start if not may_open(word) and (marked or _acts(tokens, end, plain=plain)) else end


def _acts(tokens: list[str], at: int, *, plain: bool) -> bool:
    """Whether what follows a word shows it to be a subject or an owner.

    A `plain` word needs a lasting verb or an object: "Wen fixed the cache", not "Deploy failed".
    """
    first, second, third, *_ = [*(t for t in tokens[at : at + 4] if t not in ADVERBS), "", "", ""]
    if first in ("and", ","):  # "Ana and Bo", "Ana, Bo and Cy", "Ana, who"
        listed = first == "and" or third in ("and", ",")
        return second in ("who", "our") or (listed and second.istitle())
    does = second.istitle() or (second not in PREPOSITIONS and DETERMINERS & {second, third})
    singular = is_verb_form(first) and first not in ("are", "were", "have", "do")
    acts = singular and (not plain or is_lasting(first) or bool(does))
    return acts or first in ("'s", "’s", "no", "never")


def _type(name: str, tokens: list[str], start: int, end: int) -> str:
    before, after = tokens[max(start - 2, 0) : start], " ".join(tokens[end : end + 5])
    if name.startswith("Team ") or name.endswith(" Team") or tokens[end : end + 1] == ["team"]:
        return "Team"
    if _PLACE_BEFORE.search(" ".join(before)):
        return "Place"
    if set(_TITLES) & set(before) or (name.istitle() and _PERSON_AFTER.match(after)):
        return "Person"
    return UNTYPED
