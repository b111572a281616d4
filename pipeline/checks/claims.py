"""When two claims are the same claim, and when they cannot both be true."""

import re
from typing import NamedTuple, Self

from thence.pipeline.language.english import NEGATIONS
from thence.pipeline.language.roots import ARTICLES, AUXILIARIES, parts, plain, stem
from thence.pipeline.values.normal import name_key, predicate_key
from thence.pipeline.values.proposals import Claim, Proposal

_FILLER = ARTICLES | AUXILIARIES | {"of", "for", "in", "at", "on", "as", "currently", "longer"}
_RATE = re.compile(r"\d+ ?(?:/|(?:out )?of) ?\d+|\d+(?:\.\d+)? ?%")
_BETWEEN_ITEMS = re.compile(r",? (?:and/or|and|or) |[,;] | / ")
_DOER = re.compile(r"(?<=\w{3})er$")


class Canonical(NamedTuple):
    """A claim without the accidents of its wording."""

    subject: str
    predicate: str
    object: str
    negated: bool

    @classmethod
    def of(cls, claim: Claim) -> Self:
        """The same for "owns", "is the owner of" and, turned around, "is owned by"."""
        subject, object_ = bare_name(claim.subject), bare_name(claim.object)
        words = parts(predicate_key(claim.predicate))
        if words[-1:] == ["by"] and object_:
            subject, object_, words = object_, subject, words[:-1]
        roots = [_DOER.sub("", stem(w)) for w in words if w not in _FILLER and w not in NEGATIONS]
        if not claim.predicate.isascii():  # `parts` drops the vowel signs of some scripts
            roots = [predicate_key(claim.predicate)]
        negated = claim.negated or not NEGATIONS.isdisjoint(words)
        return cls(subject, " ".join(roots), object_, negated)

    def overlaps(self, other: "Canonical") -> bool:
        """Whether they differ only in that one's object lists more than the other's."""
        mine, theirs = _listed(self.object), _listed(other.object)
        nested = bool(mine and theirs) and (mine <= theirs or theirs <= mine)
        return nested and self._replace(object="") == other._replace(object="")

    def denies(self, other: "Canonical") -> bool:
        return self == other._replace(negated=not other.negated)


def _listed(text: str) -> set[str]:
    return {bare_name(each) for each in _BETWEEN_ITEMS.split(text)} - {""}


def claim_key(proposal: Proposal) -> str:
    """The identity of a conclusion. A statistic keeps it while its counts move."""
    claim = proposal.claim
    if proposal.basis or proposal.inference_type == "induction":
        bare = {part: _RATE.sub("#", getattr(claim, part)) for part in ("predicate", "object")}
        claim = claim.model_copy(update=bare)
    subject, predicate, object_, negated = Canonical.of(claim)
    return "\x1f".join(["not" if negated else "", subject, predicate, object_])


def bare_name(text: str) -> str:
    """`name_key`, also without an article or a full stop."""
    first, _, rest = (key := name_key(plain(text)).rstrip(".")).partition(" ")
    return rest if first in ARTICLES and rest else key
