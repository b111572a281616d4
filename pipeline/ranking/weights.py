"""What each signal is worth. The unit is the cosine between the goal and a passage.

One set serves all data. docs/benchmarks.md shows what each group of weights adds.
"""

# The match of the text itself

KEYWORDS = 0.03
"""For each point of BM25. One rare word scores about 6, and so is worth 0.18 of cosine."""

KEYWORDS_CEILING = 20.0
"""BM25 grows with the length of the goal. Scores are scaled to keep the best one below this."""

KEYWORDS_FLOOR = 8.0
"""Among few memories no word is rare. A match of all the goal's words is scaled up to this."""

FOREIGN_MEANING = 0.3
"""The share of the cosine kept for a goal in a script that the model cannot read, where its
cosines are high for any two texts."""

SUBJECT = 0.35
"""The goal names a speaker, and this is what they said, or what someone said of them."""

IMPERSONAL = 0.85
"""The share of `SUBJECT` for a turn with no "I" or "we": it is less likely about its speaker."""

DATE = 0.3
"""The goal names a period, and this happened in it."""

DAYS_AFTER, DAYS_BEFORE = 7.0, 1.0
"""Half-lives outside the period. People tell of things for days after they happen."""

TOLD_WIDER = 0.7
"""The share of `DATE` where it tells of a longer time that holds the period, as "last year"."""

TOLD_OTHER = 0.3
"""The share kept by what was said in the period, but tells of another time."""

WHEN = 0.15
"""The goal asks when, and this tells of a time."""

TITLE = 0.25
"""The goal names what this memory is about: its title, or the subject of one of its facts."""

PLAIN_TITLE = 0.3
"""The share of `TITLE` when the goal uses the words in lower case, and maybe not as a name."""

SUBSTANCE = 0.05
"""For each e-fold of length up to `FULL_TERMS`. "Thanks!" is close to much and answers nothing."""

FULL_TERMS = 30

# What a memory gains from the company it keeps

LEADERS = 20
"""Only this many of the best matches pass anything on: what they have over the next best."""

NO_LEAD = 0.2
"""A match no better than this passes nothing on, however few memories there are."""

NEIGHBOURS = {-2: 0.1, -1: 0.3, 1: 0.2, 2: 0.2}
"""The share that a turn passes to those around it, by their offset."""

REPLY = 0.4
"""A turn that asks something passes this much more to the next, which holds the answer."""

SITTING = 0.2
"""The share that the best turn of a sitting passes to the others: talk stays on a topic."""

SITTING_SECONDS = 3_600
"""Turns of one run that are further apart than this belong to different sittings."""

LINK = 0.8
"""A best match names what this memory is about. It closes this share of the gap between them."""

BACK_LINK, SHARED_NAME = 0.8, 0.3
"""Weaker ties: this memory names what the match is about, or both merely name the same thing."""

PATH = 0.35
"""This memory asserts an edge on a path that answers the goal."""

# What is known of the memory itself

RECENCY = 0.02
"""Enough to settle a near tie, too little to bury an old answer."""

RECENCY_HALF_LIFE_DAYS = 30.0

DOUBT = 0.3
"""Lost at a confidence of 0, and in proportion above it."""

DERIVED = 0.1
"""Lost by a conclusion, so that it follows the evidence that matches as well."""

REPEAT = 0.1
"""Lost for each better hit that is the same tool ending the same way."""

MOST_REPEATS = 2
SURPLUS = 2.0
"""Lost by any more such calls than `MOST_REPEATS`, which puts them after everything else."""

SHORT_LIST = 10
"""A list of results no longer than this leaves surplus calls out, even if it has room."""

# Whether a memory bears on the goal at all

CLOSE_MEANING = 0.38
"""Above this cosine two texts share a topic, whatever their words."""

SOME_MEANING = 0.25
"""Unrelated texts seldom pass this. With `SOME_TERMS` of the goal's words, it is enough."""

SOME_TERMS = 0.3
MOST_TERMS = 0.6
"""With this share of the goal's words, the cosine does not matter: ids embed poorly."""

SAME_MEANING = 0.55
"""Needed when only a name is shared, which raises the cosine by itself, or a phrase differs."""

CLOSE_TALK = 0.3
"""The least closeness for a turn of the speaker whom the goal names."""

WORDS, DATED = 0.4, 0.1
"""Closeness is the cosine, with this much for all of the goal's words, and for its date."""

NEAR_WORDS, NEAR_NONSENSE = 0.12, 0.42
"""Nothing is found if no memory has a word of the goal or this cosine. The second is for a goal
with no English word, which embeds near short and garbled texts."""

# Whether a memory is close enough to be quoted as the answer

QUOTED_OF_FEW, QUOTED_OF_MANY = 0.33, 0.44
STANDS_OUT = 0.2
"""Its closeness must pass the tenth best cosine by this much, within the two bounds above."""

WHO_BY_MEANING = 0.45
"""The least closeness for a text that tells who did a thing in other words than the question's."""

BEYOND_NAMES = 0.3
"""The least cosine, once the names are left out, for what has no other word of the goal."""

ANOTHER_SPEAKERS = 0.14
"""If another speaker's own story matches this much better, the question has the wrong person."""

FIRST_HAND = 0.15
"""In that comparison, for saying "I" or "my"."""

JUST_ABOVE = 0.001

# Whether a later statement is on the same thing as an earlier one

SAME_THING = {True: 0.19, False: 0.27}
"""The least cosine between two statements of one person, by whether the later tells of a change."""

SAME_NOTE = {True: 0.4, False: 0.75}
"""And for what is not personal. These share their subject, which raises the cosine."""

SURELY_SAME = 0.6
NEARLY_CLOSEST = 0.12
"""Below `SURELY_SAME`, nothing else said earlier may be this much closer to the later one."""

IDLE_TALK, BEYOND_TALK = 0.22, 0.75
"""Someone who often talks of a thing has not changed their mind each time. An unclear update must
pass the first cosine by twice as much as their other later talk does, or else reach the second."""

FAINT = 0.15
"""A cosine below this is chance. A later memory is then not read sentence by sentence, and one
everyday word in common with a question does not make a memory its answer."""
