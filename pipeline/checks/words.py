"""The little English that the checks know."""

import re
import unicodedata

from py_rust_stemmers import SnowballStemmer

_STEMMER = SnowballStemmer("english")
_PLAIN_MARKS = str.maketrans("‘’“”„‐‑−", '\'\'"""---')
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
# is known to be ordinary. Words that are often names too (Will, May, Mark, Grant) are left out.
_ORDINARY = """
    able above accept access accord accordingly account across act action actual add additional
    address adjust affect after afterwards again against agent agree ahead alert all allow almost
    alone along already alternative although altogether always among amount analogous answer another
    anyone anything apart apparent appear apply approach approve approximate around ask assign
    assume attempt automatic available average avoid aware away back bad base because become before
    begin behind below beside best better between beyond big block book break bring broad build call
    cancel candidate care case cause certain change check choice choose clear client close code
    collective combine come common company compare complete conclude conclusion condition confirm
    conflict consequent consider consistent contact context continue contrary contrast converse cost
    count cover create critical cross current customer cut daily data date day decide delay delete
    deliver demand depend deploy describe despite detail differ different direct disable document
    doing double down drop due during early earlier easy edge effect effective either else elsewhere
    enable end engineer enough ensure entire equal error escalate especial essential even event
    eventual ever every everybody everyone everything evidence exact example except exist expect
    experience expert expertise explain extra face fact fail failure fair far fast fault few fewer
    final find first fix follow former forward frequent full further furthermore future general get
    give given go good great group grow half hand handle happen hard heavy help hence here high
    historical history hold hour how however identify if immediate impact important improve incident
    include increase indeed indirect information initial inside instead issue job judge just keep
    kind know knowledge known lack large last late later latest lead learn least leave less lesson
    let level like likely likewise limit line link list live load long look lose low lower made main
    maintain majority make manage manual many match maybe mean meanwhile meet member memory mention
    message mid middle might minute miss month more moreover most mostly move much multiple must
    name near need nevertheless new newer next night non nonetheless normal notable note now number
    observe occasional off often old older once ongoing only open operation option order original
    other otherwise out outcome outside over overall own owner ownership part partial particular
    pass past pattern pay payment peak people per perform performance perhaps period person pick
    place plan please plus point poor possible post practical pre prefer preference present
    presumably previous primary prior probable problem process production progress project prone
    provide put quality question quick quite raise range rare rate rather re reach read ready real
    reason recent recommend record recur reduce regard regardless regular relate relative release
    relevant reliable reliability rely remain remove repeat replace report request require resolve
    respond response responsible responsibility restart result retry return review right risk roll
    root rough route routine rule run safe same say scale schedule search second see seem self send
    separate service set several share short show side sign significant similar simple since single
    size skill slow small solve some somebody someone something sometimes soon source specific staff
    stage start state status stay step stop strong subsequent succeed success successful suggest
    suit sum summary support sure switch system take taken talk task team tell term test therefore
    thing though through throughout thus time today together tomorrow tool top total toward track
    treat trend true try turn type typical ultimate unclear under unfortunate unknown unless unlike
    unlikely until up update upgrade upon use user usual validate value various verify very via wait
    want warn watch way weak week well whatever whenever whereas whether whichever whoever whole
    wide within work worker worse worst write wrong year yesterday yet
"""
_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    ran:run led:lead wrote:write written:write built:build made:make knew:know known:know took:take
    taken:take gave:give given:give went:go gone:go broke:break broken:break chose:choose sent:send
    chosen:choose paid:pay said:say held:hold kept:keep lost:lose won:win met:meet bought:buy
    sold:sell spoke:speak spoken:speak taught:teach began:begin begun:begin got:get saw:see seen:see
    """.split()  # noqa: SIM905 (a table reads better as text)
)


def plain(text: str) -> str:
    """One form for characters that have several: widths, ligatures, curly quotes, hyphens."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)


def parts(text: str) -> list[str]:
    """Runs of letters or of digits, in lower case: `Shard-17` and "shard 17" have the same."""
    return _PART.findall(_CONTRACTED_NOT.sub(" not", plain(text).casefold()))


def stem(word: str) -> str:
    """The root of a word given in lower case."""
    root: str = _STEMMER.stem_word(_IRREGULAR.get(word, word))
    return root


def meaning(text: str) -> set[str]:
    """The roots of the words that carry the sense of `text`."""
    return {stem(word) for word in parts(text) if word not in FUNCTION_WORDS}


_ORDINARY_STEMS = frozenset(map(stem, _words(_ORDINARY) | FUNCTION_WORDS | NEGATIONS))


def ordinary(word: str) -> bool:
    """Whether a word given in lower case is common English, and so no name."""
    return stem(word) in _ORDINARY_STEMS
