"""Cuts a question into names, nouns, verbs and the small words between them."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from thence.pipeline.language.english import (
    ADVERBS,
    AUXILIARIES,
    COPULAS,
    DETERMINERS,
    PREPOSITIONS,
    STOP_WORDS,
    word_set,
)
from thence.pipeline.language.matching import occurrences
from thence.pipeline.language.names import is_verb_form
from thence.pipeline.language.negation import is_negation
from thence.pipeline.language.questions.sorts import is_kin
from thence.pipeline.language.questions.spelling import aligned
from thence.pipeline.language.questions.wording import is_participle, longest_phrase, undoes
from thence.pipeline.language.thesaurus import parts_of_speech

Tag = Literal[
    "name", "noun", "verb", "prep", "'s", "the", "wh", "that", "be", "have", "do", "and", "not"
]

_WORD = re.compile(r"['’]s\b|n['’]t\b|[^\W_]+(?=n['’]t\b)|[^\W_]+|\0\d+\0|(?<=[s\0])['’](?= )|,")
_POLITE = re.compile(
    r"(?i)\bplease\b|^\W*(?:(?:can|could|do|would) you (?:know )?|i (?:want|need) to know )"
    r"|\b(?:the )?names? of\b|(?<=['’]s) names?\W*$|\b(?:called|named)\W*$"
)
_REQUEST = re.compile(r"(?i)^\W*(?:name|list|show|give|tell|find|identify)(?: me| us)?\b")
_SELF = re.compile(
    r"(?i)\b(?:(?<!can )(?<!could )(?<!should )(?<!would )i(?:['’]m)?|me|my|myself|the user)\b"
)
"""After "can" or "should", "I" is anyone: "Where can I buy it?"."""
_AFTER_SELF = {"y": "'s", "m": " is"}
"""By the last letter of "my" and "I'm"."""
_ASKING = word_set("what which who whom whose where when why how")
_TAGS: dict[str, Tag] = {
    **dict.fromkeys(AUXILIARIES, "do"),
    **dict.fromkeys(COPULAS, "be"),
    **dict.fromkeys(("has", "have", "had", "having"), "have"),
    **dict.fromkeys(PREPOSITIONS, "prep"),
    **dict.fromkeys(DETERMINERS | {"any", "some", "this", "these", "those", "every"}, "the"),
    **dict.fromkeys(_ASKING, "wh"),
    **dict.fromkeys(("and", "but", "or", ","), "and"),
    **dict.fromkeys(("that", "whoever", "whatever"), "that"),
    "'s": "'s",
}
_SILENT = ADVERBS | word_set("there ever else either it they them he she him i we you")
_ADVERBIAL = word_set("up out off")
"""They belong to the verb, and leave room for a preposition: "end up in"."""


class Chunk(NamedTuple):
    tag: Tag
    words: tuple[str, ...]
    """A name's only word is its key."""

    @property
    def word(self) -> str:
        return self.words[0]


def speaks_of_self(goal: str) -> bool:
    return bool(_SELF.search(_REQUEST.sub("", _POLITE.sub("", goal))))


def chunks_of(goal: str, names: Mapping[str, str], asker: str | None = None) -> list[Chunk]:
    """`names` gives the key of each spelling that is a name, and `asker` that of "I" and "my".

    A question about oneself has no chunks if nobody is known to be asking.
    """
    text, keys = _masked(aligned(goal), names)
    text = _POLITE.sub("", text)
    if request := _REQUEST.match(text):
        text = text[request.end() :]
        text = text if _ASKING.intersection(text.lower().split()[:2]) else f"what is {text}"
    if asker:
        own = f"\0{len(keys)}\0"
        text = _SELF.sub(lambda said: own + _AFTER_SELF.get(said[0].lower()[-1], ""), text)
        keys.append(asker)
    elif any(said.lower() != "the user" for said in _SELF.findall(text)):
        return []
    words = [_plain(word) for word in _WORD.findall(text.casefold())]
    chunks: list[Chunk] = []
    while words:
        if words[0].startswith("\0"):
            chunk = Chunk("name", (keys[int(words[0].strip("\0"))],))
        else:
            chunk = _next(words, chunks)
        words = words[len(chunk.words) :]
        if chunk.tag == "name" or chunk.words[1:] or not _is_silent(chunk.word):
            chunks.append(chunk)
    return chunks


def _masked(text: str, names: Mapping[str, str]) -> tuple[str, list[str]]:
    """`text` with a number in the place of each name, and their keys. The longest name wins."""
    keys: list[str] = []
    spans: list[tuple[int, int, str]] = []
    for spelling in sorted(names, key=len, reverse=True):
        for start, end in occurrences(text, spelling):
            if all(end <= other[0] or other[1] <= start for other in spans):
                spans.append((start, end, names[spelling]))
    for start, end, key in sorted(spans, reverse=True):
        text = f"{text[:start]}\0{len(keys)}\0{text[end:]}"
        keys.append(key)
    return text, keys


def _is_silent(word: str) -> bool:
    adverb = parts_of_speech(word) == {"r"} and word not in _TAGS and not undoes(word)
    return adverb or word in _SILENT


def _plain(word: str) -> str:
    return "'s" if word[0] in "'’" else word.replace("’", "'")


def _next(words: list[str], before: Sequence[Chunk]) -> Chunk:
    word, last = words[0], before[-1] if before else None
    length, senses = longest_phrase(words)
    if length > 1 and not STOP_WORDS.issuperset(words[:length]):
        noun = all(sense.noun for sense in senses)
        stranded = length == len(words) and last and last.tag == "prep"
        if noun or stranded or not _expects_a_noun(word, before):
            return Chunk("noun" if noun else "verb", tuple(words[:length]))
    tag = "not" if is_negation(word) else _TAGS.get(word)
    if tag == "'s" and last and last.tag in ("wh", "that"):
        tag = "be"
    elif word == "do" and len(words) == 1:  # "What does she do?"
        tag = "verb"
    if tag:
        return Chunk(tag, (word,))
    if not _is_verb(words, before):
        return Chunk("noun", (word,))
    length = 1 + bool(_ADVERBIAL.intersection(words[1:2]))
    return Chunk("verb", tuple(words[: length + bool(PREPOSITIONS & {*words[length:][:1]})]))


def _expects_a_noun(word: str, before: Sequence[Chunk]) -> bool:
    """Whether a word is a noun or an adjective by its place, or because it is no verb."""
    last = before[-1] if before else Chunk("the", ("the",))
    if last.tag in ("the", "'s", "prep") or last.word in ("which", "whose", "how"):
        return last.tag != "that" or last.word == "whose"
    return parts_of_speech(word) == {"n"} and last.tag not in ("be", "that", "wh")


def _is_verb(words: list[str], before: Sequence[Chunk]) -> bool:
    """A word that could be a verb or a noun is a verb where its clause needs one."""
    word, following = words[0], words[1] if words[1:] else ""
    if _expects_a_noun(word, before):
        return False
    last, parts, next_tag = before[-1], parts_of_speech(word), _TAGS.get(following)
    governs = next_tag in ("the", "prep", "wh") or following.startswith("\0")
    if last.word in ("who", "whoever") or (last.tag == "that" and is_verb_form(word)):
        return True
    if "v" not in parts and (parts or not is_verb_form(word)):
        return "a" in parts and next_tag == "prep" and following != "of"  # "allergic to"
    if parts == {"v"} or is_participle(word) or (following == "by" and last.tag == "be"):
        return True
    if following in ("of", "'s"):
        return False
    if last.word == "what":
        return is_verb_form(word) and governs
    return last.tag not in ("noun", "name", "verb") or _ends_the_subject(words, before, governs)


def _ends_the_subject(words: list[str], before: Sequence[Chunk], governs: bool) -> bool:
    """Whether a word after a noun or a name is the verb, and not more of a compound."""
    word, following, last = words[0], "".join(words[1:2]), before[-1]
    next_tag = _TAGS.get(following)
    more = bool(following) and next_tag is None and not governs
    if more and "v" in parts_of_speech(following):
        return _is_subject(before) and is_verb_form(word) and not is_verb_form(following)
    if _awaits_a_verb(before) and not is_verb_form(word):
        return True
    if last.tag == "verb" or (is_kin(word) and following):
        return False
    if _is_subject(before):
        return is_verb_form(word) or not is_kin(word)
    compound = next_tag in ("be", "do", "that") or _TAGS.get("".join(words[2:3])) == "do"
    if (next_tag and not governs) or (more and compound) or not following:
        return False
    if last.tag == "name" and not is_verb_form(word):  # "jazz show on Kestrel FM"
        return False
    return _lacks_a_verb(before) or (is_verb_form(word) and last.tag == "noun" and not more)


def _awaits_a_verb(before: Sequence[Chunk]) -> bool:
    """Whether a "does" has yet to meet its verb, which is in the plain form."""
    tags = [chunk.tag for chunk in before]
    since = before[tags.index("do") :] if "do" in tags else ()
    verbs = (chunk.word for chunk in since if chunk.tag == "verb")
    return bool(since) and all(is_verb_form(verb) or verb.endswith("ing") for verb in verbs)


def _is_subject(before: Sequence[Chunk]) -> bool:
    """Whether a name comes last, in the place of a clause's subject: "the team (that) Ana ..."."""
    tags = [chunk.tag for chunk in before if chunk.tag != "the"]
    return tags[-1] == "name" and tags[-2:-1] in (["that"], ["noun"])


def _lacks_a_verb(before: Sequence[Chunk]) -> bool:
    return all(chunk.tag not in ("verb", "be", "do", "have", "'s") for chunk in before)
