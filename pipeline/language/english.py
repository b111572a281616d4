"""The English word lists that the text rules share."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = word_set("a an the my our your his her its their")
PREPOSITIONS = word_set(
    """about above across after against along alongside among around as at before behind below
    beside between beyond by despite during except for from in inside into near of off on onto out
    outside over per since through throughout to toward towards under until up upon via with within
    without"""
)
COPULAS = word_set("am is are was were be been being")
AUXILIARIES = COPULAS | word_set(
    "do does did doing done have has had having can could may might must shall should will would"
)
PRONOUNS = word_set(
    """i me mine myself we us ours ourselves you yours yourself yourselves he him himself she hers
    herself it itself they them theirs themselves this that these those there here anyone anybody
    anything someone somebody something everyone everybody everything nobody nothing none"""
)
QUESTION_WORDS = word_set("what which who whom whose when where why how whoever whatever whichever")
STOP_WORDS = (
    DETERMINERS
    | PREPOSITIONS
    | AUXILIARIES
    | PRONOUNS
    | QUESTION_WORDS
    | word_set(
        """again all also although and any because both but down each either else even ever few if
        just many more most much neither no nor not now once only or other same so some still such
        than then though too unless very whether while yet cannot"""
    )
)
"""Words that say nothing about a text's topic."""

IRREGULAR = dict(
    pair.split(":")
    for pair in """ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break
    broken:break brought:bring built:build came:come caught:catch chose:choose chosen:choose
    dealt:deal drank:drink drew:draw drawn:draw drove:drive driven:drive fed:feed fell:fall
    felt:feel flew:fly flown:fly forgot:forget forgotten:forget fought:fight found:find froze:freeze
    frozen:freeze gave:give given:give goes:go gone:go got:get gotten:get grew:grow grown:grow
    heard:hear held:hold hid:hide hidden:hide hung:hang kept:keep knew:know known:know led:lead
    left:leave lent:lend lost:lose made:make meant:mean met:meet oversaw:oversee overseen:oversee
    paid:pay ran:run rebuilt:rebuild rewrote:rewrite rode:ride said:say sang:sing sung:sing sat:sit
    saw:see seen:see sent:send shot:shoot slept:sleep sold:sell sought:seek spent:spend spoke:speak
    spoken:speak stole:steal stolen:steal stood:stand swam:swim taken:take took:take taught:teach
    thought:think threw:throw thrown:throw told:tell understood:understand went:go woke:wake won:win
    wore:wear worn:wear wrote:write written:write children:child feet:foot men:man mice:mouse
    people:person teeth:tooth women:woman""".split()  # noqa: SIM905 - a literal would be 100 lines
)
"""Forms that a stemmer cannot bring back to their root."""

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CALENDAR = word_set("today tonight tomorrow yesterday").union(
    MONTHS, WEEKDAYS, (f"{day}s" for day in WEEKDAYS)
)

EVERYDAY = STOP_WORDS | word_set(
    "go get make take see say come give know let put set use want need like look find help work"
)
"""Words so frequent that, in lower case, they are seldom the name that is spelled the same."""

GREETINGS = word_set(
    "hey hi hello dear thanks thank wow whoa woah oh yeah yep yes sorry congrats bye glad cheers"
)

ADVERBS = word_set(
    """actually already also always currently finally just mainly mostly now often officially
    primarily really recently regularly still then usually both all too well again anymore daily
    nightly weekly monthly together alone instead fluently"""
)

NEGATIONS = word_set("not n't no never neither nor none nobody nothing cannot without")

NEGATION = rf"""n['’]t\b|\b(?:{"|".join(sorted(NEGATIONS - {"n't", "without"}))})\b"""
"""A pattern for those that deny a whole clause. "Without" denies only the noun after it."""


def is_negation(word: str) -> bool:
    """Whether a word is one, or ends in one as "doesn't" does."""
    return word.lower() in NEGATIONS or word.endswith(("n't", "n’t"))
