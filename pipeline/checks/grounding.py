"""Checks a conclusion against the evidence that it cites. docs/checks.md states the rules."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property

from thence.pipeline.checks.support import Support
from thence.pipeline.checks.workings import WorkingError, count_of, day_of, days_told
from thence.pipeline.language.dictionary import english, ordinary
from thence.pipeline.language.flips import flipped
from thence.pipeline.language.roots import meaning, parts, plain
from thence.pipeline.values.evidence import Evidence
from thence.pipeline.values.proposals import Proposal
from thence.schemas.memories import Memory
from thence.schemas.queries import Rejection

_QUOTED = re.compile(r"""\"([^"]+)"|«([^»]+)»|「([^」]+)」|`([^`]+)`|(?<!\w)'(\w.*?)'(?!\w)""")
_INNER_CAPITAL = re.compile(r"(?<=\w )[A-Z]\w+")

Fault = tuple[str, str]
"""The rule that was broken, and how."""


class Grounds:
    """The evidence of one inference. Each source is read once, and only if it is cited.

    Text that code wrote may also use the words of the goal. A model's may not, or a leading
    question would ground its own answer.
    """

    def __init__(self, evidence: Evidence, *, from_model: bool) -> None:
        self._evidence = evidence
        self._from_model = from_model
        self._hits = evidence.memories
        self._read: dict[str | int, Support] = {}
        self._joined: dict[tuple[str | int, ...], Support] = {}

    def check(self, proposal: Proposal) -> Rejection | None:
        """Why the proposal cannot be accepted, or None if it can."""
        faults = self._copying_faults(proposal) if proposal.copied else self._faults(proposal)
        return _first(proposal.content, faults)

    def check_answer(self, answer: str, proposals: Collection[Proposal]) -> Rejection | None:
        """The same test for an answer, which cites what its proposals cite."""
        support = self._support({id_ for each in proposals for id_ in each.source_ids})
        return _first(answer, self._text_faults(answer, support))

    def names(self, names: Collection[str], proposals: Collection[Proposal]) -> list[str]:
        """Those of `names` that the sources of the proposals hold."""
        support = self._support({id_ for each in proposals for id_ in each.source_ids})
        return [name for name in dict.fromkeys(names) if name.strip() and support.has_phrase(name)]

    def needs_echoes(self, proposal: Proposal) -> bool:
        """Whether a grounded proposal would fall without what agents may have only repeated."""
        sources = self._evidence.sources
        echoes = {
            id_
            for id_ in proposal.source_ids
            if sources[id_].witness is None and not sources[id_].derived
        }
        if not echoes or echoes.issuperset(proposal.source_ids):
            return bool(echoes)
        try:
            return any(self._worked(proposal, echoes).invented(proposal.content))
        except WorkingError:
            return True

    def _worked(self, proposal: Proposal, ignored: Collection[str] = ()) -> Support:
        """What its sources hold, with the dates and counts that follow from its workings."""
        ids = set(proposal.source_ids)
        support = self._support(ids, ignored)
        cited = {id_: self._hits.get(id_) for id_ in ids.difference(ignored)}
        figures = [day_of(each, cited.get(each.source_id)) for each in proposal.offsets]
        figures += [count_of(each, support) for each in proposal.counted]
        return Support.union([support, Support.of(figures)]) if figures else support

    def _copying_faults(self, proposal: Proposal) -> Iterator[Fault]:
        support = self._support(set(proposal.source_ids))
        if not proposal.source_ids:
            yield "quote", "these words are not in the memory that best matches the question"
        if clause := flipped(proposal.content, support.texts):
            yield "flip", f"a cited source says the opposite of {clause!r}"

    def _faults(self, proposal: Proposal) -> Iterator[Fault]:
        if not proposal.content.strip():
            yield "content", "it says nothing"
        if not (proposal.source_ids or self._evidence.exact):  # a count may be of nothing
            yield "citation", "it cites no evidence"
        for id_ in proposal.source_ids:
            if id_ not in self._evidence.sources:
                yield "citation", f"it cites {id_!r}, which is not among the evidence"
        support = self._support(set(proposal.source_ids))
        for quote in proposal.quotes:
            if not support.has_quote(quote):
                yield "quote", f"the quote {quote!r} is not in the cited sources"
        try:
            support = self._worked(proposal)
        except WorkingError as error:
            yield "working", str(error)
        yield from self._text_faults(proposal.content, support)
        if self._from_model:
            for name in _undeclared(proposal, support):
                yield "name", f"the name {name!r} is not in the cited sources"
            subject = proposal.claim.subject
            if not subject.islower() and not self._mentions(proposal.content, subject):
                yield "claim", f"its claim is about {subject!r}, but its text is not"

    def _mentions(self, text: str, subject: str) -> bool:
        entities = [each for hit in self._hits.values() for each in hit.entities]
        names = [subject, *(a for each in entities if each.name == subject for a in each.aliases)]
        return any(n.casefold() in text.casefold() or meaning(n) & meaning(text) for n in names)

    @cached_property
    def _known_names(self) -> set[str]:
        """The words that the question or any of the evidence treats as names."""
        evidence = self._evidence
        names = [
            entity.name for hit in self._hits.values() for entity in (*hit.entities, *hit.mentions)
        ]
        names += [name for statement in evidence.statements for name in statement.entities]
        marked = [name for name in names if name.istitle() or len(parts(name)) == 1]
        return set(parts(" ".join(marked + _INNER_CAPITAL.findall(evidence.query.goal))))

    def _text_faults(self, text: str, support: Support) -> Iterator[Fault]:
        for kind, written in support.invented(text):
            yield kind, f"the {kind} {written!r} is not in the cited sources"
        if not self._from_model:  # code copies users' text, stray quotation marks and all
            return
        for written in support.miscounted(text):
            yield "number", f"the cited sources do not give the count {written!r}"
        for word in support.lacks(text):
            if not english(word) or (word in self._known_names and not ordinary(word)):
                yield "name", f"the name {word!r} is not in the cited sources"
        for match in _QUOTED.finditer(plain(text)):
            if not support.has_quote(quote := match[match.lastindex or 0]):
                yield "quote", f"the quote {quote!r} is not in the cited sources"
        if clause := flipped(text, support.texts):
            yield "flip", f"a cited source says the opposite of {clause!r}"

    def _support(self, ids: set[str], ignored: Collection[str] = ()) -> Support:
        kept = ids.difference(ignored)
        statements = {
            place: statement
            for place, statement in enumerate(self._evidence.statements)
            if (self._evidence.exact or not kept.isdisjoint(statement.source_ids))
            # A model must cite all that a statement rests on, so that losing any withdraws it.
            and (not self._from_model or ids.issuperset(statement.source_ids))
        }
        hits = sorted(kept & self._hits.keys())
        keys: tuple[str | int, ...] = (*hits, *statements)
        if keys not in self._joined:
            as_of = self._evidence.query.constraints.as_of
            for id_ in set(hits) - self._read.keys():
                self._read[id_] = _memory_support(self._hits[id_], as_of, self._from_model)
            for place in statements.keys() - self._read.keys():
                each = statements[place]
                self._read[place] = Support.of([each.text, *each.entities], rate=each.rate)
            # Code puts a speaker and a date around a quotation, both taken from its memory.
            quotes = [each.text for each in self._evidence.quotes if each.memory_id in kept]
            own = Support.of([] if self._from_model else [self._evidence.query.goal, *quotes])
            self._joined[keys] = Support.union([own, *(self._read[key] for key in keys)])
        return self._joined[keys]


def _memory_support(memory: Memory, as_of: datetime | None, for_model: bool) -> Support:
    """What a memory can vouch for: its text, its time, and the names attached to it."""
    texts = [memory.content, memory.speaker, memory.actor, memory.agent_id]
    texts += [memory.tool, memory.task, memory.error_kind]
    for entity in [*memory.entities, *memory.mentions]:
        texts += [entity.name, entity.type, *entity.aliases]
    texts += [
        f"{fact.subject} {fact.predicate} {fact.object}"
        for fact in memory.relations
        if fact.holds(as_of)
    ]
    texts += days_told(memory)
    # Code says when a thing was said. A model could take that for when it happened.
    support = Support.of(filter(None, texts), time=None if for_model else memory.local_time)
    # Ids may be mentioned, but their digits count nothing.
    support.phrases.update(f" {' '.join(parts(id_))} " for id_ in (memory.id, memory.run_id) if id_)
    return support


def _undeclared(proposal: Proposal, support: Support) -> Iterator[str]:
    """What the model itself gives as a name is held to be one, even if it is a common word."""
    for name in proposal.entities:
        if not support.has_phrase(name) and (support.lacks(name) or any(support.invented(name))):
            yield name
    subject = proposal.claim.subject
    unknown = subject.istitle() and support.lacks(subject) == parts(subject) != []
    if unknown or any(support.invented(subject)):
        yield subject


def _first(content: str, faults: Iterator[Fault]) -> Rejection | None:
    fault = next(faults, None)
    return None if fault is None else Rejection(content=content, rule=fault[0], reason=fault[1])
