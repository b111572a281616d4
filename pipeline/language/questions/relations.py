"""Everyday ways of naming common relations, and which way round each one runs.

An embedding shows that "boss" and "manager" are alike. It does not show that "boss" and "reports
to" are one relation seen from its two ends, nor that "father" and "spouse" are different ones.
A relation that is not listed is matched by its own words and by meaning.

Each family relates a first party to a second, and has up to four lists:
what the first does to the second; what the second does to the first; nouns for the first; nouns
for the second. An entry marked `~` is loose: a question may mean the relation by it, but a
predicate is not taken to.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from thence.pipeline.language.english import word_set
from thence.pipeline.language.roots import stem


class Sense(NamedTuple):
    family: str
    noun: bool
    first: bool
    """Whether the noun, or the subject of the verb, is the family's first party."""
    loose: bool


_FAMILIES = {
    "supervise": """manage, supervise, oversee, ~lead, ~in charge of
        | report to, answer to, work under, report, ~work for, ~under
        | boss, manager, supervisor, superior, line manager, ~chief, ~lead, ~leader
        | report, direct report, subordinate""",
    "lead": """lead, head, run, manage, chair, captain, in charge of, oversee, command, govern,
        rule, preside over, take over, ~direct, ~coach, ~responsible for, ~supervise,
        ~look after, ~pilot |
        | lead, leader, head, chief, boss, manager, chair, captain, ceo, chief executive,
        president, principal, ~director, ~pilot |""",
    "own": """own, possess, responsible for, accountable for, in charge of, take over,
        ~look after, ~take care of, ~run, ~manage, ~handle, ~oversee, ~hold, ~maintain
        | ~belong to | owner, proprietor, parent company, ~keeper, ~maintainer
        | property, subsidiary""",
    "maintain": """maintain, look after, take care of, care for, responsible for, run, operate,
        administer, handle, ~support, ~service, ~in charge of, ~manage, ~own |
        | maintainer, operator, caretaker, administrator, keeper, warden |""",
    "member": """belong to, part of, member of, join, sit on, serve on, play for, play in,
        affiliate with, ~play at, ~work in, ~work on, ~work for, ~assign to, ~enroll in, ~in, ~on,
        ~at, ~with, ~from | include, contain, comprise, consist of | member, player, part
        | team, squad, group, club, department, unit, crew, division, band, affiliation""",
    "employ": """employ, hire | work at, work for, employ at, join, ~work in, ~at, ~with, ~from
        | employer, company, firm, organization, organisation, workplace, institution
        | employee, staff, worker""",
    "place": """base in, base at, base, locate in, locate at, locate, situate in, situate, live in,
        live at, live, reside in, reside, stay in, sit in, work from, work in, headquarter in,
        find in, house in, house at, lie in, stand in, station at, move to, relocate to, in, ~at,
        ~from, ~come from, ~find, ~keep in, ~keep at | house, ~contain | resident, inhabitant
        | location, place, city, town, country, nation, region, continent, province, county, home,
        residence, address, office, head office, site, base, headquarters, habitat""",
    "origin": """come from, hail from, originate in, originate from, citizen of, native of, from |
        | citizen, native | nationality, nation, citizenship, origin, homeland, country""",
    "birth": """born in, born at, born on, born, ~come from, ~hail from, ~from | |
        | birthplace, hometown, birth, birthday""",
    "death": "die in, die of, die from, die, pass away | kill | | death",
    "skill": """know, know about, understand, specialize in, specialise in, skill in, proficient in,
        fluent in, familiar with, experience in, experience with, good at, good with, code in,
        program in, speak, ~write | | expert, specialist, speaker
        | skill, expertise, specialty, speciality, ~language, ~field""",
    "work on": """work on, contribute to, assign to, involve in, participate in, take part in,
        ~develop, ~build, ~on | | contributor, participant, ~developer | project, assignment""",
    "use": """use, utilize, build on, build with, write in, make with, ~run on, ~work with, ~rely on
        | power, use in | user | technology""",
    "depend": """depend on, depend upon, rely on, need, require, call, invoke, consume, ~use |
        | dependent, consumer, caller | dependency, prerequisite, requirement""",
    "host": "host, ~serve | run on, run in, host on, host in, deploy on, deploy to, ~on | host |",
    "create": """create, make, build, construct, develop, design, invent, produce, manufacture,
        compose, paint, sculpt, ~behind | ~by | creator, maker, builder, developer, designer,
        architect, inventor, producer, manufacturer, composer, painter, artist, ~author
        | creation, product""",
    "write": """write, author, pen, script, draft, ~compose, ~create, ~behind | ~by
        | writer, author, screenwriter, novelist, playwright, poet, ~creator
        | screenplay, script""",
    "found": "founded, establish, start, set up, ~launch, ~create | | founder, ~creator |",
    "act": """act in, act, star in, appear in, play in, perform in, feature in, cast in, star, ~in
        | feature, cast, star, ~with | actor, actress, star, cast, performer |""",
    "publish": """publish, release, issue, print, ~distribute | come out
        | publisher, imprint, ~label | publication""",
    "supply": """supply, provide, sell, deliver, distribute | buy from, source from, ~come from
        | supplier, vendor, provider, seller, distributor, ~source | customer, client""",
    "buy": "buy, purchase, acquire, order, take over | | buyer, purchaser | acquisition",
    "fund": """fund, finance, sponsor, back, pay for, invest in |
        | funder, sponsor, backer, investor, patron | investment""",
    "teach": """teach, instruct, lecture, tutor, train, coach | learn from, study under
        | teacher, instructor, lecturer, tutor, professor, trainer, coach
        | pupil, student, trainee""",
    "mentor": """mentor, coach, advise, guide, ~train, ~teach | learn from, study under
        | mentor, adviser, advisor, coach | mentee, protege, advisee, apprentice""",
    "study": """study, study at, study in, attend, graduate from, enroll in, enrol in, educate at,
        educate, major in, learn, ~take, ~go to, ~in | | student, pupil, graduate, alumnus
        | school, university, college, alma mater, institution, education, ~course""",
    "review": "review, audit, inspect, ~check | | reviewer, auditor, inspector |",
    "fix": "fix, repair, mend, restore, resolve, patch, solve, debug",
    "treat": "treat, cure, heal, ~care for | | treatment, remedy, doctor, physician | patient",
    "cause": """cause, trigger, lead to, result in, ~kill | result from, stem from, die of, die from
        | cause, reason | effect""",
    "replace": """replace, succeed, supersede, take over from, come after, ~follow
        | precede, come before | successor, sequel | predecessor, prequel""",
    "like": "like, love, enjoy, prefer, favor, favour, fond of, interest in | | fan | preference",
    "dislike": "dislike, hate, avoid, detest, struggle with, bad at, new to, unfamiliar with",
    "leave": "leave, quit, resign from, retire from, step down from, abandon, exit",
    "visit": "visit, tour, ~travel to, ~go to | | visitor |",
    "route": """bound for, head for, head to, travel to, fly to, arrive at, arrive in, end at,
        land at, flow into, drain into, empty into, ~end up, ~go to | | | destination""",
    "depart": "depart from, depart, start from, start at, ~leave from, ~leave | | | ~origin",
    "represent": """represent, act for, speak for |
        | representative, lawyer, attorney, counsel, ~agent | ~client""",
    "rent": "rent to, lease to | rent from, lease from, rent, lease | landlord | tenant",
    "insure": "insure, underwrite, ~cover | | insurer, underwriter |",
    "subject": """concern, focus on, deal with, about, tag with, ~cover, ~describe | |
        | topic, subject, theme, focus, tag, keyword""",
    "material": "made of, made from, made with, ~consist of, ~contain | | | material, ingredient",
    "price": "cost, sell for, ~charge | | | price, cost, fee",
    "age": "age | | | age, old",
    "parent": """| | parent, father, mother, dad, mom, mum
        | child, kid, son, daughter, offspring, heir, descendant""",
    "occupation": """work as, do for a living, is a, ~do | |
        | job, profession, occupation, career, role, position, line of work, ~title, ~work""",
    "gender": "| | | gender, sex",
    "religion": "believe in, worship, ~practice, ~practise | | | religion, faith, belief",
    "ethnicity": "| | | ethnicity, race",
    "category": "classify as, is a, instance of | | | genre, category, style, type, kind, sort",
    "spouse": "marry, marry to, wed | | spouse, wife, husband, other half, ~partner, ~couple |",
    "sibling": "| | sibling, brother, sister |",
    "friend": "befriend | | friend, pal, buddy |",
    "colleague": """work with, collaborate with, partner with |
        | colleague, coworker, collaborator, partner, ~teammate |""",
    "win": "win, earn, receive, ~get | award to, ~go to | winner, recipient | award, prize",
    "on call": "on call for, on call, on duty for, ~page",
}

_APART = """
    father dad son brother husband male man | mother mom mum daughter sister wife female woman
    city town | country nation | region province county | continent | office | address
    live reside resident residence home | work office
    design designer architect | invent inventor | compose composer | paint painter | sculpt \
        | build builder construct manufacture manufacturer produce producer
    speak speaker fluent | specialize specialise specialist specialty speciality | code program
    hire | work
"""
"""Each row has words of one family that still cannot stand for each other: whoever built the dam
did not design it. A word of the family that is not in the row, such as "make", stands for any."""

MUTUAL = frozenset({"spouse", "sibling", "friend", "colleague"})
"""Families that read the same from both ends."""

CAPABLE = frozenset(
    {"skill", "own", "maintain", "work on", "lead", "create", "fix", "review", "teach", "write"}
)
"""The first party can be expected to help with the second."""

PLACING = frozenset({"place", "birth", "origin", "route", "depart"})
"""The second party is a place."""

HUMAN = frozenset({"skill", "work on", "fix", "review", "teach", "mentor", "spouse", "friend"})
"""The first party is a person or an agent."""

_UNSTEMMED = {"founded": "founded", "nationality": "nationality", "died": "die", "dies": "die"}
_UNSTEMMED |= {"nationalities": "nationality"}


@lru_cache(maxsize=8_192)
def root(word: str) -> str:
    """The stem of a word in lower case. An agent noun keeps its ending: an owner is not owned."""
    singular = word.removesuffix("s")
    return _UNSTEMMED.get(word, singular if singular.endswith(("er", "or", "ee")) else stem(word))


LIGHT_VERBS = frozenset(map(root, word_set("use go get give take hold do make belong fall follow")))
"""Verbs that leave it to a noun to name the relation: "Which currency does it use?"."""


def _senses() -> dict[tuple[str, ...], list[Sense]]:
    senses: dict[tuple[str, ...], list[Sense]] = {}
    for family, lists in _FAMILIES.items():
        for place, entries in enumerate(lists.split("|")):
            for entry in filter(None, map(str.strip, entries.split(","))):
                sense = Sense(family, noun=place >= 2, first=place % 2 == 0, loose=entry[0] == "~")
                senses.setdefault(tuple(map(root, entry.lstrip("~").split())), []).append(sense)
    return senses


SENSES = _senses()
"""By the roots of a phrase's words."""

_LONGEST_PHRASE = max(map(len, SENSES))

_ROWS = [
    [frozenset(map(root, side.split())) for side in row.split("|")]
    for row in _APART.strip().splitlines()
]


def longest_phrase(words: Sequence[str]) -> tuple[int, list[Sense]]:
    """The length and senses of the longest listed phrase that `words` start with."""
    roots = tuple(map(root, words[:_LONGEST_PHRASE]))
    for length in range(len(roots), 0, -1):
        if senses := SENSES.get(roots[:length]):
            return length, senses
    return 1, []


def are_apart(some: Iterable[str], others: Iterable[str]) -> bool:
    """Whether two wordings name different members of one family, as a city and a country do."""
    mine, theirs = set(map(root, some)), set(map(root, others))
    sides = (
        [{at for at, side in enumerate(row) if side & words} for words in (mine, theirs)]
        for row in _ROWS
    )
    return any(one and other and not one & other for one, other in sides)
