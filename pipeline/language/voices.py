"""Who is speaking in a memory, and whom a sentence is about."""

import re

from thence.pipeline.language.dictionary import only_a_word
from thence.pipeline.language.names import name_runs, spell, tokenize
from thence.pipeline.language.passages import assertions
from thence.pipeline.language.questions.sorts import names_a_person
from thence.pipeline.language.quoting import FIRST_PERSON, own_words
from thence.pipeline.language.words import terms
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Memory

SECOND_PERSON = re.compile(r"(?i)\b(?:you|your|yours|yourself)\b")
_THE_USER = re.compile(r"(?i)^\W*(?:the )?user\b")
_HEARSAY = re.compile(r"(?i)^\W*(?:(?:i (?:hear|think|know)\w*|apparently|btw|fyi|so|and|oh),? )*")
_OTHER = re.compile(r"(?i)(?:s?he|his|her)\b|(?:my|our) (\w+)")
_ONESELF = re.compile(r"(?i)\b(?:i|we|my|our)\b")
_MACHINES = ("assistant", "system", "developer", "tool")


def is_statement(memory: Memory) -> bool:
    """Whether it is a person's own words, as opposed to an agent's, a tool's or a conclusion."""
    return memory.kind in ("note", "message", "task") and memory.role not in _MACHINES


def is_personal(memory: Memory, sentence: str) -> bool:
    """Whether a sentence of a memory tells of whoever said it.

    In talk, what names no other subject does: "Sold the Civic", "Aisle seats only, please".
    """
    if FIRST_PERSON.search(sentence) or _THE_USER.match(sentence):
        return True
    talk = memory.kind == "message" or memory.user_id is not None
    return talk and opening_name(sentence) is None


def same_voice(one: Memory, other: Memory) -> bool:
    """Whether nothing says that two statements are by different people."""
    if one.user_id != other.user_id:
        return False
    mine, theirs = (name_key(each.speaker or "") for each in (one, other))
    return mine == theirs or (one.user_id is not None and not (mine and theirs))


def surely_same_voice(one: Memory, other: Memory) -> bool:
    """With neither a user nor a speaker, only the same envelope shows it to be one person."""
    named = one.user_id or one.speaker or (one.actor, one.metadata) == (other.actor, other.metadata)
    return bool(named) and same_voice(one, other)


def opening_name(sentence: str) -> str | None:
    """The key of the name that a sentence starts with, which is its subject as a rule."""
    tokens = tokenize(sentence)
    start, end = next(name_runs(tokens), (1, 1))
    key = name_key(spell(tokens[:end]))
    return None if start or (only_a_word(key) and names_a_person(key)) else key  # "Dad"


def own_sentences(text: str) -> list[str]:
    """Those that are neither a question nor only about the listener."""
    return [
        sentence
        for sentence in assertions(own_words(text))
        if FIRST_PERSON.search(sentence) or not SECOND_PERSON.search(sentence)
    ]


def is_of_another(sentence: str, question: str) -> bool:
    """Whether its subject is neither its speaker nor anyone whom the question names.

    So "My sister lives in Oslo" and "Bo loves sushi" say nothing of whoever said them.
    """
    sentence, asked = _HEARSAY.sub("", sentence), set(terms(question))
    subject, rest = opening_name(sentence), sentence
    if other := _OTHER.match(sentence):
        noun, rest = (other[1] or "").lower(), sentence[other.end() :]
        subject = noun if not noun or names_a_person(noun) else None
    return subject is not None and asked.isdisjoint(terms(subject)) and not _ONESELF.search(rest)
