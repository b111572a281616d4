"""Reads plainly stated facts out of English sentences, as relations.

A fact is a subject at the start of a clause, a verb phrase and an object. Only those shapes are
read, so a denial ("does not own") fits none of them. A sentence that asks, supposes or passes on
hearsay is skipped whole.
"""

import re
from collections.abc import Iterator
from itertools import islice

from thence.pipeline.language.clauses import Clause
from thence.pipeline.language.dictionary import may_open
from thence.pipeline.language.passages import LONGEST_STATEMENT, sentences
from thence.pipeline.language.quoting import own_words
from thence.pipeline.language.verbs import is_lasting, present
from thence.pipeline.values.normal import name_key
from thence.schemas.events import Relation

MOST_RELATIONS = 64
"""For one text, so that a long document cannot flood the graph."""

_UNSURE = re.compile(
    r"\?|\b(?:if|unless|whether|suppose|supposing|assum\w+|imagine|pretend\w*|hypothetical\w*"
    r"|maybe|perhaps|possibly|probably|presumably|apparently|allegedly|supposedly|reportedly"
    r"|ideally|hopefully|might|would|could|wish\w*|hop(?:e|es|ed|ing)|doubt\w*|thinks?|thought"
    r"|believe[sd]?|guess\w*|suspect\w*|wonder(?:s|ed|ing)?|rumou?r\w*|according|heard|unclear"
    r"|unsure|unconfirmed|false|untrue|myth|kidding|den(?:y|ies|ied)|claim(?:ed|s that)|says?|said"
    r"|propos(?:al|ed)|provided that|as long as|in case|in theory|or not|either|formerly|once"
    r"|previously|until|used to|is (?:wrong|incorrect|outdated))\b"
    r"|(?:\bnot|n['’]t) (?:true|sure|certain|correct|the case|any ?more)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r" no longer(?= )|(?:(?<= is)|(?<= am))(?: not|n['’]t)(?= )| do(?:es)?(?: not|n['’]t) (\w+)"
)
_NAME = r"[A-Z][\w'’-]*(?: [A-Z][\w'’-]*)*"
_HANDOVER = re.compile(
    rf"^{_NAME} (?:has )?handed (?=(?:[^,]+ )?(?:over|off) )(?:over |off )?"
    rf"(?P<what>[^,]+?)(?: over| off)? to (?P<heir>{_NAME}).*"
)
_HOUSEHOLD = re.compile(r"^[Ww]e(?=(?:['’]ve| have)?(?: just| now)? (?:live|moved|relocated) )")
"""Where "we" live, the speaker does. What "we" own or use may be a whole firm's."""
_ADDRESSED = (
    re.compile(rf"^(?:(?:And|But|So|Oh|Well),? )?(?P<rest>[Yy]our?\b[^,]+), (?P<name>{_NAME})\W*$"),
    re.compile(rf"^(?:(?:And|But|So|Hey|Hi),? )?(?P<name>{_NAME}), (?P<rest>your?\b.+)"),
)
_YOU = re.compile(r"^[Yy]ou(?:(?P<owner>r)|(?P<be>['’]re| are)| (?P<verb>[a-z]+))\b")
_BREAK = re.compile(
    r";|:\s|\s[-–—]\s|,? (?:but|while|whereas|because) |, (?:and|so) (?=[A-Z]|the |s?he )"
)
_PREAMBLE = re.compile(
    r"^[\W\d]*(?:(?:(?:since|as of|in|on|at|after|from|these|this|last|by the) [^,]{1,30}"
    r"|yes|yeah|well|so|also|now|today|yesterday|currently|actually|fyi|btw|however|anyway"
    r"|(?:hi|hey|hello|thanks)[^,]{0,20}), |(?:note|remember) that "
    r"|(?:and|but|so|also|now|today|yesterday|currently|fyi|btw) )?",
    re.IGNORECASE,
)


def find_relations(text: str, speaker: str | None = None) -> list[Relation]:
    """The facts that `text` plainly states. "I" and "my" stand for `speaker`, if there is one."""
    found: dict[tuple[str, str, str], Relation] = {}
    for subject, predicate, target in islice(_facts(text, speaker), MOST_RELATIONS):
        key = (name_key(subject), predicate, name_key(target))
        if key[0] != key[2]:
            found.setdefault(key, Relation(subject=subject, predicate=predicate, object=target))
    return list(found.values())


def find_denials(text: str, speaker: str | None = None) -> list[Relation]:
    """The facts that `text` plainly says do not hold: "Odile no longer owns billing"."""
    found = []
    for sentence in sentences(own_words(text)):
        for part in _BREAK.split(sentence) if not _UNSURE.search(sentence) else ():
            if denial := _DENIAL.search(part):
                verb = f" {present(denial[1])}" if denial[1] else ""
                before, after = part[: denial.start()], verb + part[denial.end() :]
                affirmed = find_relations(before, speaker)
                facts = [f for f in find_relations(before + after, speaker) if f not in affirmed]
                found += [fact for fact in facts if fact.predicate == facts[0].predicate]
    return found


def _facts(text: str, speaker: str | None) -> Iterator[tuple[str, str, str]]:
    for sentence in sentences(own_words(text)):
        if len(sentence) > LONGEST_STATEMENT or _UNSURE.search(sentence):
            continue
        for part in _BREAK.split(_to_addressee(sentence)):
            said = _HOUSEHOLD.sub("I", _PREAMBLE.sub("", part, count=1))
            yield from Clause(_HANDOVER.sub(r"\g<heir> took over \g<what>", said), speaker).facts()


def _to_addressee(sentence: str) -> str:
    """Turns "You work at Halvex, Anouk" into "Anouk works at Halvex"."""
    for pattern in _ADDRESSED if "ou" in sentence else ():
        match = pattern.match(sentence)
        if not match or may_open(match["name"].lower()) or not (you := _YOU.match(match["rest"])):
            continue
        if you["verb"] and not is_lasting(you["verb"]):
            continue
        verb = "'s" if you["owner"] else " is" if you["be"] else f" {present(you['verb'])}"
        return f"{match['name']}{verb}{match['rest'][you.end() :]}"
    return sentence
