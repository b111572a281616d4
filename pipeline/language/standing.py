"""Tells what stays true of a person from what they want just now, by the grammar of a sentence.

English keeps the simple present for states and habits: "I'm allergic to peanuts", "I don't eat
pork", "My son has asthma". The moment takes the progressive, the past, a modal or a date. So no
list of allergies, diets or tastes is needed.
"""

import re
from datetime import UTC, datetime

from thence.pipeline.language.dates import find_periods
from thence.pipeline.language.english import ADVERBS, AUXILIARIES, is_negation, word_set
from thence.pipeline.language.names import tokenize
from thence.pipeline.language.passages import LONGEST_STATEMENT, sentences
from thence.pipeline.language.quoting import own_words
from thence.pipeline.language.roots import meaning, stem
from thence.pipeline.language.verbs import is_past

_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_SUBJECT_WORDS = 4

_CLAUSE = re.compile(r"[,;:]\s|\s[-–—]\s|\s(?:and|but|so|because|since|as|that|though)\s", re.I)
_FOR_GOOD = re.compile(
    r"(?i)\b(?:always|never|ever|from now on|going forward|in (?:the )?future|by default|as a rule"
    r"|whenever|(?:every|each|any) ?time|at all times|for (?:future )?reference)\b"
)
_MANNER_OF_TALK = re.compile(
    r"(?i)^(?:please |just )*(?:(?:don['’]t |do not |stop )?(?:(?:call|address)\w* me(?! an? | at )"
    r"|refer to me|(?:reply|respond|answer|speak|talk|write)\w*(?: to)?(?: me)? (?:in|with|using)\b"
    r"|us(?:e|ing) (?!my |the |this |that )|\w+ (?:\w+ ){0,2}(?:answers|replies|responses)\b)"
    r"|no \w+(?: \w+)? for me)"
)
"""An order about how to talk to someone outlasts the task that it came with."""
_JUST_NOW = re.compile(r"(?i)\b(?:right now|at the moment|for now|this (?:time|one|once))\b")
_OF_THE_MOMENT = meaning(
    """want need wish hope think guess believe suppose mean see understand know remember wonder
    agree confirm accept apologize apologise appreciate thank sorry sure afraid ready glad happy
    fine okay ok here back done able unable question request problem issue"""
)
"""Verbs and complements whose simple present only steers the conversation."""
_POINTERS = word_set("it this that these those you your")
_CLITICS = {"'m": "am", "'re": "are", "'ve": "have", "'s": "is", "'d": "would", "'ll": "will"}
_PRESENT = word_set("am is are do does have has don't doesn't isn't aren't can't cannot")
_HABITUAL = ADVERBS | word_set("only generally normally typically rarely seldom strongly much")


def standing_sentences(text: str) -> list[str]:
    """Those that give a lasting fact, preference or instruction of their speaker's."""
    said = sentences(own_words(text))
    return [each for each in said if len(each) <= LONGEST_STATEMENT and _stands(each)]


def _stands(sentence: str) -> bool:
    clauses = _CLAUSE.split(sentence.replace("’", "'"))
    if sentence.endswith("?"):  # "I'm vegan, so where can I eat?"
        clauses.pop()
    return any(map(_clause_stands, clauses))


def _clause_stands(clause: str) -> bool:
    if _JUST_NOW.search(clause) or find_periods(clause, _ANY_DAY):
        return False
    words = [_CLITICS.get(word, word) for word in tokenize(clause.lower())]
    verb_at = _after_own_subject(words)
    if _FOR_GOOD.search(clause) and (verb_at is None or not any(map(is_past, words[verb_at:][:3]))):
        return not _POINTERS.intersection(words[:1]) - {"you"}
    if verb_at is None:
        affects = len(words) > 2 and "me" in words[2:4] and words[0] not in _POINTERS
        lasting = affects and any(word.endswith("s") for word in words[: words.index("me")])
        return lasting or bool(_MANNER_OF_TALK.match(clause))  # "Dairy makes me ill"
    return _is_state(words[verb_at:])


def _after_own_subject(words: list[str]) -> int | None:
    """Where the verb starts, after "I", "we", or a phrase such as "my eldest son"."""
    start = next((at for at, word in enumerate(words[:3]) if word in ("i", "we")), None)
    if start is not None:
        return None if {"if", "when", *AUXILIARIES}.intersection(words[:start]) else start + 1
    if words[:1] in (["my"], ["our"]):
        for at, word in enumerate(words[2 : _SUBJECT_WORDS + 2], 2):
            if word in _PRESENT or word in AUXILIARIES or word.endswith(("s", "ed")):
                return at
    return None


def _is_state(phrase: list[str]) -> bool:
    words = [word for word in phrase if word not in _HABITUAL and word[0].isalnum()]
    if words[:1] == ["would"]:
        return False
    helpers = 0
    while helpers < len(words) and (words[helpers] in _PRESENT or is_negation(words[helpers])):
        helpers += 1
    rest = [word for word in words[helpers:] if word not in ("a", "an")]
    if not rest or rest[0] in AUXILIARIES or stem(rest[0]) in _OF_THE_MOMENT:
        return False
    if _POINTERS.intersection(rest[:2]):  # "I like that"
        return False
    if words[0] in ("am", "is", "are"):  # "I'm married" is a state, and "I'm flying" is not
        return not (words[helpers].endswith("ing") and len(rest) > 1)
    return not is_past(rest[0])
