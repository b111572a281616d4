"""The little English that the checks know."""

import re
import unicodedata

from py_rust_stemmers import SnowballStemmer

from thence.pipeline.text.english import CALENDAR, IRREGULAR, ORDINARY

_STEMMER = SnowballStemmer("english")
_PLAIN_MARKS = str.maketrans("‘’“”„‐‑−", '\'\'"""---')
_NOUN_OR_ADVERB = re.compile(r".{3,}(?:ing|ions?|ments?|ness|nce|ity|ly)")
_ADJECTIVE = re.compile(r".{2,}(?:ed|y|ive|al|ous|ble|ful|less|[ae]nt|er|est)")
_PART = re.compile(r"[^\W\d_]+(?:\+\+|#)?|\d+")
_CONTRACTED_NOT = re.compile(r"\b(?:can't|cannot|won't|shan't)|n't\b")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
NEGATIONS = _words("not no never neither nor none nobody nothing without")
AUXILIARIES = _words("is are was were be been being am do does did has have had having s")
FUNCTION_WORDS = (
    ARTICLES
    | AUXILIARIES
    | _words("""
    about also and any as at both but by can could currently each for from he her hers him his i
    in into it its longer of on one or our she should so still such than that their them then there
    these they this those to too we what when where which while who whom whose why with would yes
    you your
    """)
)

# A capital at the start of a sentence says nothing, so a word there is taken for a name unless it
# is known to be ordinary. These are the words of reports, beyond the everyday ones.
_REPORTING_WORDS = """
    able accept accord accordingly act actual additional address adjust affect afterwards ahead
    allow alternative altogether amount analogous apart apparent appear apply approach approve
    approximate assign assume attempt automatic available average aware away become begin block
    break broad candidate cause certain choice choose collective combine common compare complete
    conclude conclusion condition confirm conflict consequent consistent contact contrary contrast
    converse cover critical cross current cut decide delay deliver demand depend describe differ
    different direct disable double drop edge effect effective elsewhere enable entire equal
    escalate especial essential eventual evidence exact exist expect expert expertise explain extra
    face fail fair far fault fewer former forward frequent further furthermore future general grow
    hand handle happen heavy historical hour identify immediate impact improve include increase
    indirect information initial judge lack lead least lesson likely likewise limit lose lower
    maintain majority manage manual match mean meet member mention mid middle minute miss multiple
    nevertheless newer non nonetheless notable observe occasional older ongoing operation original
    outcome own ownership partial particular pass past pattern pay payment peak perform performance
    period poor possible post practical pre prefer preference present presumably previous primary
    prior probable production prone provide raise range rare re reach recent recommend recur reduce
    regard regardless regular relate relative relevant reliable reliability rely remain repeat
    replace require resolve respond responsible responsibility roll root rough route routine safe
    scale self separate side significant similar single skill solve specific stage subsequent
    succeed successful suggest suit sum term track treat trend typical ultimate unclear unfortunate
    unlike unlikely usual validate various verify warn weak whole wide worse worst
"""
_ALSO_NAMES = CALENDAR | _words("art drew faith joy summer will winter")


def plain(text: str) -> str:
    """One form for characters that have several: widths, ligatures, curly quotes, hyphens."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)


def parts(text: str) -> list[str]:
    """Runs of letters or of digits, in lower case: `Shard-17` and "shard 17" have the same."""
    return _PART.findall(_CONTRACTED_NOT.sub(" not", plain(text).casefold()))


def stem(word: str) -> str:
    """The root of a word given in lower case."""
    root: str = _STEMMER.stem_word(IRREGULAR.get(word, word))
    return root


def meaning(text: str) -> set[str]:
    """The roots of the words that carry the sense of `text`."""
    return {stem(word) for word in parts(text) if word not in FUNCTION_WORDS}


_ORDINARY_STEMS = frozenset(
    map(stem, (ORDINARY - _ALSO_NAMES) | _words(_REPORTING_WORDS) | NEGATIONS)
)


def ordinary(word: str) -> bool:
    """Whether a word given in lower case is common English, and so no name."""
    return stem(word) in _ORDINARY_STEMS


def looks_derived(word: str, *, may_describe: bool) -> bool:
    """Whether a word has an English ending that suits its place. A weak sign that it is no name."""
    return bool(_NOUN_OR_ADVERB.fullmatch(word) or (may_describe and _ADJECTIVE.fullmatch(word)))
