"""Picks new names out of plain text, by their capitals and their place in the sentence.

A missed name costs little, since keyword search still finds the text. A false one joins
unrelated memories, so every rule here leans towards missing.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from thence.pipeline.language.dictionary import english, only_a_word, ordinary
from thence.pipeline.language.english import (
    ADVERBS,
    AUXILIARIES,
    CALENDAR,
    COPULAS,
    DETERMINERS,
    GREETINGS,
    IRREGULAR,
    ORDINARY,
    STOP_WORDS,
)
from thence.pipeline.language.negation import is_negation
from thence.pipeline.language.passages import each_sentence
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
_DERIVED_WORD = re.compile(
    r".{3,}(?:ing|tion|sion|ment|ness|ity|ance|ency|ship|ism|ous|ful|able|ive|ally|ntly|tely|fully"
    r"|ably|usly|edly|ngly|rely|arly|ized|ated)s?"
)
_LINKS = frozenset({"of", "de", "del", "da", "di", "van", "von", "der", "bin", "al", "la", "&"})
_TITLES = frozenset({"Mr", "Mrs", "Ms", "Dr", "Prof"})
_OPENERS = frozenset(":;\"“‘'([{-–—*•>|=")
_MARKUP = frozenset("*`\"'”")
_NEVER_NAMES = (
    STOP_WORDS | CALENDAR | GREETINGS | {"ok", "okay", "lol", "omg", "fyi", "btw", "pm", "error"}
)
_ALSO_NAMES = frozenset({"Will", "IT", "US"})

_COMPANY = re.compile(r".+ (?:Inc|Ltd|LLC|GmbH|Corp|Corporation|Company|University|Institute)")
_PERSON_AFTER = re.compile(
    r"(?:, who |(?:said|says|told|lives|knows|speaks|reports to|works (?:at|for)|was born"
    r"|is married|is an? (?:\w+ )?(?:expert|engineer|developer|designer|specialist|scientist))\b)"
)
_PLACE_BEFORE = re.compile(r"\b(?:(?:lives?|living|based|born|located) in)$")


def find_names(text: str) -> list[Entity]:
    """The names in `text`, in order. A name has a type only where the text gives a cue."""
    found: dict[str, Entity] = {}
    for sentence in each_sentence(text):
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
        end = run_end(tokens, at)
        if end == at:
            at += 1
            continue
        start = at
        if at == 0 or (tokens[at - 1] in _OPENERS):
            start = _skip_opening_word(tokens, at, end)
        run = tokens[start:end]
        if 0 < len(run) <= _LONGEST_NAME_WORDS and sum(map(len, run)) <= _LONGEST_NAME_CHARS:
            yield start, end
        at = end


def run_end(tokens: list[str], start: int) -> int:
    """The end of the run of capitalised words at `start`; `start` itself if there is none."""
    if _IDENTIFIER.fullmatch(tokens[start]):
        return start + 1
    if not _is_capitalised(tokens[start]):
        return start
    end = start + 1
    while end < len(tokens):
        following = tokens[end + 1] if end + 1 < len(tokens) else ""
        initial = tokens[end] == "." and len(tokens[end - 1].rpartition(".")[2]) == 1
        if _is_capitalised(tokens[end]):
            end += 1
        elif (tokens[end] in _LINKS or initial) and _is_capitalised(following):
            end += 2
        elif (
            tokens[end : end + 2] == ["of", "the"] and "".join(tokens[end + 2 : end + 3]).istitle()
        ):
            end += 3
        else:
            break
    return end


def is_ordinary(word: str) -> bool:
    """Whether a word is everyday English, so that opening a sentence explains its capital."""
    lower = word.lower()
    if is_negation(lower) or ordinary(lower) or _DERIVED_WORD.fullmatch(lower):
        return True
    roots = {lower, lower.partition("-")[0]}
    for ending in ("s", "es", "d", "ed"):
        if lower.endswith(ending) and len(lower) > len(ending) + 2:
            roots.add(lower.removesuffix(ending))
    return not ORDINARY.isdisjoint(roots)


def is_verb_form(word: str) -> bool:
    """Whether a word is shaped like a verb that follows a singular subject."""
    if word in AUXILIARIES or word in IRREGULAR or word.endswith(("n't", "n’t")):
        return True
    if not word.isalpha() or not word.islower() or word in STOP_WORDS:
        return False
    return word.endswith(("s", "ed")) and not word.endswith(("ss", "us", "is", "eed"))


def _is_common_noun(tokens: list[str], start: int, end: int) -> bool:
    """Whether dictionary words owe their capitals to a form or to habit, and name nothing.

    They label a value ("Payment Method: card"), or end a phrase that a determiner opens, as a name
    does not ("your user ID").
    """
    run = [token.lower() for token in tokens[start:end]]
    last = tokens[end - 1].removesuffix("s")
    shouted = last.isupper() and len(last) > 1 and english(last.lower())
    if not (all(map(english, run[:-1])) and (shouted or ordinary(run[-1]) or only_a_word(run[-1]))):
        return False
    after = [token for token in tokens[end : end + 4] if token not in _MARKUP]
    frequent, left_over = shouted or all(map(ordinary, run)), _follows_a_word(tokens, start)
    if after[:1] in ([":"], ["="], ["|"], ["#"]):
        return frequent or left_over or len(run) > 1
    if not frequent or left_over or _is_value(after):
        return frequent
    before = takewhile(str.isalpha, reversed(tokens[max(start - 3, 0) : start]))
    opener = next((word.lower() for word in before if word.lower() in STOP_WORDS), None)
    if shouted:  # "user ID", but not "joined ARM"
        previous = tokens[start - 1] if start else ""
        noun = previous.islower() and previous not in STOP_WORDS and not is_verb_form(previous)
        return opener in DETERMINERS or noun or (len(run) > 1 and ordinary(run[0]))
    modifies = after and after[0].islower() and after[0] not in STOP_WORDS  # "the Go compiler"
    return opener in DETERMINERS and len(run) == 1 and not modifies


def _follows_a_word(tokens: list[str], start: int) -> bool:
    """It is what was left of "Flight Number", once the opening word was found to be no name."""
    before = tokens[start - 1] if start else ""
    return before.istitle() and before.lower() not in _NEVER_NAMES | ADVERBS


def _is_value(after: list[str]) -> bool:
    """As after "Order Number" in "Order Number is W-1043"."""
    value = next((token for token in after if token not in COPULAS), "")
    return len(value) > 3 and any(map(str.isdigit, value))


def _is_capitalised(token: str) -> bool:
    if token.islower() or not token[:1].isalpha() or token in _TITLES or "@" in token:
        return False
    if token.lower() in _NEVER_NAMES or token.endswith(("n't", "n’t")):
        return token in _ALSO_NAMES
    return token[0].isupper() or token[1:2].isupper()


def _skip_opening_word(tokens: list[str], start: int, end: int) -> int:
    """Where the name starts in a run that opens a sentence; `end` if it holds none."""
    word = tokens[start]
    if _IDENTIFIER.fullmatch(word):
        return start
    if end - start > 1:
        if not is_ordinary(word) or word in ("New", "Team", "Project") or _acts(tokens, end):
            return start + (word.lower() in ADVERBS)
        return start + 1 + (tokens[start + 1] in _LINKS)
    if is_ordinary(word):
        return end
    return start if not word[1:].islower() or _acts(tokens, end) else end


def _acts(tokens: list[str], at: int) -> bool:
    """Whether what follows a word shows it to be a subject or an owner."""
    rest = [token for token in tokens[at : at + 4] if token not in ADVERBS]
    if not rest:
        return False
    if rest[0] in ("and", ",") and len(rest) > 1:
        return rest[1] in ("who", "our", "I") or (_is_capitalised(rest[1]) and len(rest) > 2)
    if rest[0] in ("'s", "’s", "no", "never"):
        return True
    return is_verb_form(rest[0]) and rest[0] not in ("are", "were", "have", "do")


def _type(name: str, tokens: list[str], start: int, end: int) -> str:
    before, after = tokens[max(start - 2, 0) : start], " ".join(tokens[end : end + 5])
    if name.startswith("Team ") or name.endswith(" Team") or tokens[end : end + 1] == ["team"]:
        return "Team"
    if _COMPANY.fullmatch(name):
        return "Organization"
    if _PLACE_BEFORE.search(" ".join(before)):
        return "Place"
    if not _TITLES.isdisjoint(before) or (name.istitle() and _PERSON_AFTER.match(after)):
        return "Person"
    return UNTYPED
