"""The words in which figures are asked for, by their role in the question."""

import re

from thence.pipeline.language.english import COPULAS, DETERMINERS, word_set

_ER = "(?:e?r|e?st)?"

_ROLES: list[tuple[str, str, str]] = [
    # Where two patterns start at one word, the earlier wins.
    ("filler", "", r"(?:can|could|would) you|i(?: would| d)? (?:like|want|need) to (?:know|see)"),
    ("filler", "", r"so far|to date|(?:of )?all[ -]time|up to now|until now|at all|on record"),
    ("filler", "", r"(?:run|ran|runs|running|bump(?:ed)?) into|(?:end|ends|ended|show|shows) up"),
    ("filler", "", r"(?:(?<=which )|(?<=each ))one|(?:llm|model)(?= tokens?\b)|(?<=of the )time"),
    ("trend", "any", r"over time|(?:than|from) (?:before|usual|earlier|it (?:was|used to))"),
    ("unknown", "", r"(?:no|without(?: an?)?|missing(?: an?)?|unknown) (?:recorded )?"
                    r"(?:outcome|result|status|verdict)s?|unknown|unjudged|ungraded"),
    ("failure", "", r"(?:go|goes|going|went|gone) (?:wrong|badly)|(?:fall|falls|fell) over"),
    ("success", "", r"(?<!we )(?:go|goes|went|gone) (?:well|through|fine)|(?:end|ends|ended) well"),
    ("share", "record", r"how (?:well|good)|how (?:is|are|was|were|did|has|have)"
                        r"(?= .*\b(?:doing|do|done|going|perform\w*)\b)"
                        r"|stats|statistics|track record|performance"),
    # What is measured
    ("seconds", "total", r"(?:how much|total) time|time spent"),
    ("seconds", "", r"how long|latenc(?:y|ies)|durations?|speed|elapsed|run ?times?|seconds"
                    r"|(?:response|execution|running|wall[ -]clock) times?|minutes|milliseconds|ms"
                    r"|(?<=many )hours|time(?! ?outs?\b)"),
    ("tokens", "", r"tokens?(?: (?:usage|use|count|spend|costs?|consumption))?"),
    ("count", "times", r"(?:how many|number of) times"),
    ("count", "often", r"how (?:often|frequently|frequent|common)|frequency"),
    ("count", "", r"how (?:many|much)|numbers?|counts?|tally|volume|amount|breakdown|distribution"
                  r"|(?:break|broken) down|split|any|ever|#(?= of)"),
    ("share", "", r"shares?|percent(?:ages?)?|per cent|pct|%|fractions?|proportions?|portion|ratio"
                  r"|rates?|odds|likely|likelihood|chances?|probability"),
    ("statistic", "total", r"total|altogether|sum|combined"),
    ("statistic", "mean", r"average|avg|mean|typical(?:ly)?|usually|normally"),
    ("statistic", "0.5", r"median"),
    # What is counted
    ("calls", "", r"(?:tool|function|api)[ -](?:calls?|invocations?|uses?|usage|executions?)"
                  r"|calls?|invocations?|requests?|usage"),
    ("runs", "", r"runs?|tasks?|jobs?|sessions?|episodes?|conversations?|traces?"
                 r"|trajector(?:y|ies)"),
    ("use", "", r"call(?:ed|ing)|us(?:e|es|ed|ing)|invok(?:e|es|ed|ing)|ran|execut(?:e|es|ed|ing)"
                r"|tried|attempted|popular|active"),
    ("kinds", "", r"(?:kinds?|types?|sorts?|categor(?:y|ies)|class(?:es)?|causes?) of "
                  r"(?:error|failure|exception)s?"
                  r"|(?:error|failure) (?:kind|type|message|categor\w+|reason|mode|cause)s?"
                  r"|kinds?|types?|categor(?:y|ies)|reasons?|why"),
    ("errors", "", r"errors?|exceptions?"),
    ("failure", "call", r"error(?:ed|ing)(?: out)?"),
    ("failure", "", r"fail(?:s|ed|ing|ures?)?|unsuccessful(?:ly)?|crash(?:es|ed|ing)?|broke|breaks?"
                    r"|breaking"),
    ("success", "", r"succe(?:ed(?:s|ed|ing)?|ss(?:es|ful|fully)?)|pass(?:es|ed|ing)?|ok|okay"
                    r"|work(?:s|ed|ing)?|(?:re)?solved?"),
    # What it is broken down by
    ("group", "tool", r"tools?|functions?"),
    ("group", "actor", r"actors?|agents?|bots?"),
    ("group", "user", r"users?|customers?"),
    ("group", "outcome", r"outcomes?|results?|status(?:es)?"),
    ("group", "hour", r"hours?|hourly"),
    ("group", "day", r"days?|dates?|daily"),
    ("group", "week", r"weeks?|weekly"),
    ("group", "month", r"months?|monthly"),
    ("who", "", r"who|whom|whose"),
    # Order and change. An adjective's value is what it measures, and its direction.
    ("adjective", "seconds+", rf"slow{_ER}|slow(?:ed|ing)(?: down)?|long{_ER}"),
    ("adjective", "seconds-", rf"fast{_ER}|quick{_ER}|short{_ER}|(?:sped|speeding) up"),
    ("adjective", "tokens+", r"expensive|costl(?:y|ier|iest)"),
    ("adjective", "tokens-", rf"cheap{_ER}"),
    ("adjective", "success+", r"reliabl[ey]|reliability|dependable|stable|better|best"
                              r"|improv(?:e|es|ed|ing|ement)"),
    ("adjective", "failure+", r"unreliable|flak(?:y|ier|iest)|worse|worst|(?:worsen|regress)\w*"
                              r"|(?:degrad|deteriorat)\w+|error[ -]prone"),
    ("most", "+", r"most(?:ly)?|highest|top|(?:bigg|larg|great|busi|heavi|common)est|max(?:imum)?"
                  r"|peak|main|leading|rank(?:ed|ing)?|sort(?:ed)?"),
    ("most", "-", r"least|(?:few|low|small|rar|quiet)est|min(?:imum)?"),
    ("more", "+", r"more|higher|greater|busier"),
    ("more", "-", r"less|fewer|lower"),
    ("trend", "up", r"(?:go|goes|going|gone|went|trending|creeping) up|ris(?:e|es|en|ing)|rose"
                    r"|increas\w+|grow(?:s|n|ing|th)?|grew|climb\w*|spik\w+|on the rise"),
    ("trend", "down", r"(?:go|goes|going|gone|went|trending|come|coming) down|fall(?:s|en|ing)?"
                      r"|fell|decreas\w+|drop(?:s|ped|ping)?|declin\w+|shrink\w*"),
    ("trend", "any", r"trend\w*|chang(?:e|es|ed|ing)|evolv\w+|getting|gotten|becom\w+|became|lately"
                     r"|recently"),
    ("compare", "", r"compar\w+|vs|versus|against|than|differences?|differ"),
    ("when", "last", r"(?:most recent|last|latest)(?: time)?"),
    ("when", "first", r"(?:first|earliest)(?: time)?"),
    ("not", "", r"not|no|never|without|zero|except|excluding|other than|apart from|besides"),
    ("about", "", r"about|mention(?:s|ed|ing)?|involv(?:e|es|ed|ing)|regarding|concerning"),
]  # fmt: skip

_PATTERN = re.compile(
    r"(?<![^\W_])(?<![\w][-_./])(?:"
    + "|".join(f"({pattern})" for _, _, pattern in _ROLES)
    + r")(?![^\W_]|[_./]\w|-\d)"
)

ONLY_OF_WORK = re.compile("fail|succe|wrong|outcome")
"""Words of ending that point to runs and calls. "Work", "pass" and "break" are said of anything."""
JOINERS = word_set("and but though although")
PICKERS = word_set("which what by per each every across list show find name")
"""Before a noun, they ask for its members one by one."""
HAVING = word_set("had has have having with without contain contained containing")
GOVERNING = word_set("in into on to for from by with at during within among across per despite")
"""A noun after one of these is not what the next verb speaks of."""
LINKING = DETERMINERS | COPULAS | word_set("s of do does did get got all those these")
"""They may stand between a noun and the word that governs it, or inside the words of an error."""

FILLERS = (
    JOINERS
    | PICKERS
    | HAVING
    | GOVERNING
    | LINKING
    | word_set(
        """, or that where when whose how i me we us you it they them there here this ones some ve
        as over out both because due while whether please tell give gives gave get gets got see saw
        seen know look looks like make makes made making take takes took taken taking spend spends
        spent spending burn burns burned burnt burning consume consumes consumed consuming need
        needs needed handle handles handled done doing go goes going went come comes came happen
        happens happened occur occurs occurred occurring hit hits hitting encounter encounters
        encountered throw throws threw thrown raise raises raised return returns returned produce
        produces produced cause causes caused causing affected end ends ended finish finished
        complete completed start started record recorded log logged store stored exist appear
        appears appeared account accounts perform performs performed performing overall times often
        frequently frequent common commonly different distinct unique single individual exactly
        roughly approximately currently current now still actually really just already yet also
        anyway many much cost costs things even"""
    )
)
"""Words that change nothing about what is counted. "Should", "after" and "same" are not here."""


def roles_in(text: str) -> list[tuple[str, str, int, int]]:
    """The role, value, start and end of each phrase of the vocabulary in a lower-case text."""
    matches = _PATTERN.finditer(text)
    return [(*_ROLES[(match.lastindex or 1) - 1][:2], *match.span()) for match in matches]
