"""What kind of answer a goal asks for, and its topic: the goal without the asking."""

import re
from collections.abc import Iterable, Sequence

from thence.pipeline.language.english import QUESTION_WORDS, STOP_WORDS
from thence.pipeline.language.matching import aligned, occurrences
from thence.pipeline.language.questions.exclusions import split_exclusions
from thence.pipeline.language.words import terms
from thence.pipeline.values.evidence import Named
from thence.pipeline.values.question import Intent


def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{alternatives})(?![\w-])", re.IGNORECASE)


_PEOPLE = (
    "persons?|people|someone|somebody|anyone|anybody|engineers?|developers?|colleagues?|experts?"
    "|specialists?|agents?|teammates?|team members?|employees?"
)
_WHO = _pattern(
    rf"who|whom|whose|(?:which|what|find|name|list|need|recommend|suggest|best) (?:[\w-]+ ){{0,3}}?"
    rf"(?:{_PEOPLE})|someone|somebody|anyone|anybody|^(?:[\w-]+ ){{1,3}}(?:expert|specialist)s?"
)
_WHICH = re.compile(r"(?i)\b(?:which|what)(?: of (?:the|our|my))?(?:(?: is|'s) the)? (.*)")
_JUDGING = (
    r"should|best|better|strongest|ideal|suit\w*|fit|fits|qualified|trust(?:ed|worthy)?"
    r"|(?:good|great|right) (?:at|with|for|person|choice)|reliabl[ey]|how (?:good|well)"
    r"|most (?:success|likely|capable)\w*|track record|delivers?|go-to|can|could"
)
_SEEKING = (
    r"recommend(?:s|ed|ations?)?|suggest\w*|help|assist|contact|ask|consult|reach out|assign|would"
    r"|(?:talk|speak|turn|go) (?:to|with)|(?:do|would) (?:i|we) \w+|need|looking for|find"
    r"|pick|choose"
)
"""These ask for advice only where the asker is the one who seeks: not "Where did Ana go to?"."""
_JUDGEMENT, _ADVICE = _pattern(_JUDGING), _pattern(f"{_JUDGING}|{_SEEKING}")
_OF_ANOTHER = _pattern(r"did|(?:do|does|is|was|has|had|would|will) it")
"""A question about the past, or whose subject is a name, which has been replaced by "it"."""
_CHOICE = _pattern(
    r"should|best(?! friends?)|better(?! half)|strongest|ideal|recommend|suggest|track record"
)
_SKILL = _pattern(
    r"knows?|knowledge\w*|expert\w*|experience\w*|specialis\w+|specializ\w+|skill\w*|familiar"
    r"|understands?|proficient|handles?|(?:works?|worked|working|dealt|deals) (?:on|with)|has done"
)
_COMPOUND = re.compile(r"\b(?:and|but) (?:are|[a-z]+s)(?:n['’]t)? \w")
_TOOLS = _pattern(r"tools?")
_USE = _pattern(
    r"use|using|call|calls|calling|try|prefer|avoid|reliab\w+|success rate|alternatives?|works"
    r"|(?:do|does|will|would|they|that) (?:\S+ )?work"
)
_AVOID = _pattern(
    r"avoid\w*|worst|unreliable|least|flak\w+|lowest|(?:not|never|stop) (?:be )?us\w+"
    r"|shouldn['’]t|stay away|steer clear"
)
_WORST = re.compile(
    r"(?i)^\W*(?:whom?|(?:which|what) [\w-]+)(?:['’]s| is| are| does| did| has)?(?: the)? "
    r"(?:worst|weakest|least (?:reliable|success\w+)|fail(?:s|ed) (?:the )?most"
    r"|should(?:n['’]t| not| never| (?:i|we) (?:avoid|not|never)))\b"
)
"""Only where it is said of the one asked for: "Who can fix flaky tests?" wants the best."""
_FAILING = _pattern(
    r"fail\w*|errors?|erroring|break\w*|broken?|crash\w*|wrong|problems?|trouble|reject\w*"
    r"|(?:not|\w+n['’]t) (?:\S+ )?work\w*|tim(?:e|es|ing) out|rate[- ]limit(?:s|ed)"
)
_ROUTING = re.compile(r"(?i)(?:route|assign|delegate|staff) (?:this|the following)(?: \w+)?:")
_SOUND = _pattern(
    r"(?:never|rarely|seldom|hardly ever) (?:fail|err|break|crash)\w*|fail\w* (?:the )?least"
    r"|(?:fewest|least|lowest|no|zero) (?:fail|error)\w*|least (?:likely|prone) to \w+"
)
"""Words of failure that ask for its absence."""
_WHY = _pattern(r"why|caus\w+|reasons?|how come|wrong|(?:what|which) (?:\w+ ){0,2}errors?")
_PRECEDENT = _pattern(
    r"similar|analog\w+|precedents?|comparable|resembl\w+|(?:last|previous) time"
    r"|(?:anything|something|tasks?|runs?|cases?|work) (?:most )?like|what (?:has )?worked"
    r"|(?:past|previous|earlier|prior|successful) (?:runs?|tasks?|attempts?|cases?)"
    r"|(?:have|has|did) (?:we|i|you) .* before"
)
_ASKING = frozenset(
    terms(
        """able advice agent analogous analogy apart ask assign assist attempt avoid based before
        best better call candidate capable case cause choice choose colleague common commonest
        comparable consult contact currently deal deliver developer done earlier employee engineer
        error experience experienced expert expertise fail failure familiar find fit flaky get give
        go go-to good great handle happen help ideal issue job know knowledge knowledgeable last
        learn least like likely live look lowest matter member need often past people person pick
        please precedent prefer previous prior problem proficient qualified question rate reach
        reason recommend record regarding related reliable reliably resemble right run set similar
        skill skilled speak specialist specialize strongest stuff succeed success successful suggest
        suit suitable take talk task teammate tell thing time tool topic track trust try turn
        understand unreliable use want way weakest well work worst wrong"""
    )
)
"""Words that frame a request, and say nothing of its subject."""

_TOPIC_CHARS = 200
_WORD = re.compile(r"\S+")
_EDGE_MARKS = "?!.,;:\"'“”‘’()"


def read_intent(goal: str, named: Sequence[Named]) -> Intent:
    names = [key for each in named for key in each.spellings]
    goal, excluded = split_exclusions(aligned(goal), names)
    text = goal
    for key in names:  # to ask about Best Buy is not to ask what is best
        for start, end in reversed(list(occurrences(text, key))):
            if " " in key or (start and text[start].isupper()):
                text = f"{text[:start]}it{text[end:]}"
    kind = _kind(text)
    sound, why = bool(_SOUND.search(text)), bool(_WHY.search(text))
    # "Which tool should I use to fix broken links?" asks nothing about failure.
    picking = _CHOICE.search(text) and (_TOOLS.search(text) or _USE.search(text)) and not why
    unsound = bool(_FAILING.search(text) or (why and _AVOID.search(text)))
    routing = _ROUTING.match(goal)
    advising = _JUDGEMENT if _OF_ANOTHER.search(text) else _ADVICE
    return Intent(
        text=goal,
        excluded=excluded,
        topic=_topic(_SOUND.sub("", goal[routing.end() if routing else 0 :]), kind),
        question="?" in text or not QUESTION_WORDS.isdisjoint(text.lower().split()),
        who=bool(routing or _WHO.search(text)),
        kind=tuple(word.lower() for word in kind),
        advice=bool(routing or advising.search(text) or _WORST.match(text)),
        choice=bool(_CHOICE.search(text)),
        compound=bool(_COMPOUND.search(text)),
        skill=bool(_SKILL.search(text)),
        tools=bool(_TOOLS.search(text)),
        use=bool(_USE.search(text)),
        avoid=bool(_AVOID.search(text)) and not sound,
        worst=bool(_WORST.match(text)),
        failing=unsound and not (sound or picking),
        why=why and not sound,
        precedent=bool(_PRECEDENT.search(text)),
    )


def topic_without(topic: str, keys: Iterable[str]) -> str:
    for key in keys:
        for start, end in reversed(list(occurrences(topic, key))):
            topic = topic[:start] + topic[end:].removeprefix("'s")
    return _topic(topic, [])


def _kind(text: str) -> list[str]:
    match = _WHICH.search(text)
    words = [word.strip(_EDGE_MARKS) for word in match[1].split()[:2]] if match else []
    words = [word for word in words if not _ADVICE.fullmatch(word)]
    return words[:1] if words and words[0].lower() not in STOP_WORDS | {"works"} else []


def _topic(text: str, kind: list[str]) -> str:
    """The words from the first that has a subject of its own to the last, without the asking."""
    words = [word.strip(_EDGE_MARKS) for word in _WORD.findall(text)]
    kept: list[str] = []
    pending: list[str] = []
    for at, word in enumerate(words):
        own = set(terms(word))
        if word == "Go" and (at or len(words) == 1):  # the language: a verb would have no capital
            own = {word}
        if not own:
            pending += [word] if word else []
        elif own <= _ASKING or (word in kind and not kept):
            pending = []
        else:
            kept += [*(pending if kept else ()), word]
            pending = []
    return " ".join(kept)[:_TOPIC_CHARS]
