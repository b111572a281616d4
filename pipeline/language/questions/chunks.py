"""Cuts a question into names, nouns, verbs and the small words between them."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from thence.pipeline.language.dictionary import english
from thence.pipeline.language.english import (
    ADVERBS,
    AUXILIARIES,
    COPULAS,
    DETERMINERS,
    PREPOSITIONS,
    STOP_WORDS,
    is_negation,
    word_set,
)
from thence.pipeline.language.matching import aligned, occurrences
from thence.pipeline.language.names import is_verb_form
from thence.pipeline.language.questions.relations import longest_phrase
from thence.pipeline.language.questions.wording import is_participle
from thence.pipeline.language.thesaurus import parts_of_speech

Tag = Literal[
    "name", "noun", "verb", "prep", "'s", "the", "wh", "that", "be", "have", "do", "and", "not"
]

_WORD = re.compile(r"'s\b|n't\b|[^\W_]+(?=n't\b)|[^\W_]+|\0\d+\0|(?<=[s\0])'(?= )|,")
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
    text = _REQUEST.sub("", _POLITE.sub("", text))
    if asker:
        own = f"\0{len(keys)}\0"
        text = _SELF.sub(lambda said: own + _AFTER_SELF.get(said[0].lower()[-1], ""), text)
        keys.append(asker)
    elif any(said.lower() != "the user" for said in _SELF.findall(text)):
        return []
    words = ["'s" if w == "'" else w for w in _WORD.findall(text.casefold().replace("’", "'"))]
    chunks: list[Chunk] = []
    while words:
        if words[0].startswith("\0"):
            chunk = Chunk("name", (keys[int(words[0].strip("\0"))],))
        else:
            chunk = _next(words, chunks)
        words = words[len(chunk.words) :]
        if chunk.tag == "name" or chunk.word not in _SILENT:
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
        # An entity called "film" is only a word in "the film Tin Moon" and "the film of it".
        if not (text[start:end].islower() and english(key) and re.match(" (?:of |\0)", text[end:])):
            text = f"{text[:start]}\0{len(keys)}\0{text[end:]}"
            keys.append(key)
    return text, keys


def _next(words: list[str], before: Sequence[Chunk]) -> Chunk:
    word, last = words[0], before[-1] if before else Chunk("the", ("the",))
    # By its place, or because it is no verb, it is a noun or an adjective.
    nominal = last.tag in ("the", "'s", "prep") or last.word in ("which", "whose", "how")
    nominal |= parts_of_speech(word) == {"n"} and last.tag not in ("be", "that", "wh")
    length, senses = longest_phrase(words)
    if length > 1 and not STOP_WORDS.issuperset(words[:length]):
        noun = all(sense.noun for sense in senses)
        if noun or not nominal:
            return Chunk("noun" if noun else "verb", tuple(words[:length]))
    if tag := "not" if is_negation(word) else _TAGS.get(word):
        contracted = tag == "'s" and last.tag in ("wh", "that")
        return Chunk("verb" if words == ["do"] else "be" if contracted else tag, (word,))
    if nominal or not _is_verb(words, before):
        return Chunk("noun", (word,))
    length = 1 + bool(_ADVERBIAL.intersection(words[1:2]))
    return Chunk("verb", tuple(words[: length + bool(PREPOSITIONS & {*words[length:][:1]})]))


def _is_verb(words: list[str], before: Sequence[Chunk]) -> bool:
    """A word that could be a verb or a noun is a verb where its clause needs one."""
    word, following, last = words[0], "".join(words[1:2]), before[-1]
    parts, next_tag = parts_of_speech(word), _TAGS.get(following)
    governs = next_tag in ("the", "prep", "wh") or following.startswith("\0")
    if "v" not in parts and (parts or not is_verb_form(word)):
        return "a" in parts and next_tag == "prep" and following != "of"  # "allergic to"
    if parts == {"v"} or is_participle(word):
        return True
    if following in ("of", "'s") or (last.word == "what" and not governs):
        return False
    tags = [chunk.tag for chunk in before if chunk.tag != "the"]
    if last.tag not in ("noun", "name") or tags[-2:] in (["that", "name"], ["noun", "name"]):
        return last.tag != "verb"  # as in "the team (that) Ana leads"
    if "do" in tags:  # its verb is the one in the plain form
        verbs = (chunk.word for chunk in before if chunk.tag == "verb")
        return not is_verb_form(word) and all(map(is_verb_form, verbs))
    ends = not governs and (not following or next_tag or "v" in parts_of_speech(following))
    lacks_a_verb = {"verb", "be", "have", "'s"}.isdisjoint(tags)
    return not ends and (is_verb_form(word) or (last.tag == "noun" and lacks_a_verb))
