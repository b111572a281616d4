"""The prompt for a small model: a few notes, of which it copies out the words that answer.

A model of a few billion parameters cannot fill in the full form, and cites notes at random. So it
gives only the words, and code finds the note that has them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from thence.pipeline.kinds.extracts import EXTRACT_CHARS, may_be_about
from thence.pipeline.language.dates import with_dates
from thence.pipeline.language.phrasing import excerpt
from thence.pipeline.language.questions.sentences import Asked
from thence.pipeline.language.quoting import FIRST_PERSON, own_words
from thence.pipeline.language.roots import meaning
from thence.pipeline.reasoners.model.messages import Form, Request
from thence.pipeline.settings import Settings
from thence.pipeline.values.evidence import Evidence
from thence.pipeline.values.proposals import Claim, Proposal, Sample
from thence.schemas.base import Text
from thence.schemas.memories import Hit
from thence.schemas.redaction import redact_text

MOST_NOTES = 3
"""Reading the prompt is most of the time that a model on a CPU takes."""

TRUSTED_NOTES = 2
"""Words from a worse match are more often wrong than right: it shows when a model is guessing."""

AS_LIKELY = 0.5
"""A further note needs this share of the best one's score."""

CHANCE_MATCH = 0.1
"""Any two texts score about this much."""

ANSWER_CHARS = 120
"""Where the server enforces it, a model that starts to repeat itself is cut off."""

UNKNOWN = "unknown"
INSTRUCTIONS = (
    "Answer the question from the notes, in a few words copied from one note. "
    f'If no note tells it, answer "{UNKNOWN}".'
)
EXAMPLES = [
    (
        "1. Ana: I sold my bike to Joe\n2. The office opens at 9\n"
        "Question: When does the shop open?",
        UNKNOWN,
    ),
    (
        "1. Bo: the fridge is noisy again\n2. Kim: I flew to Rome for a wedding\n"
        "Question: Why did Kim travel?",
        "a wedding",
    ),
    ("1. my son plays chess\n2. I drive a Fiat\nQuestion: What does my niece play?", UNKNOWN),
    ("1. Lunch is at noon\n2. we eat at 1pm from now on\nQuestion: When is lunch?", "1pm"),
    (
        "1. Tickets are sold by Eve. Else try Max.\n2. Sam: I can fix the printer\n"
        "Question: Where can I buy a ticket?",
        "Eve",
    ),
]


class BriefForm(Form):
    answer: Text


@dataclass(frozen=True)
class BriefPrompt:
    """An even seed sees the notes in the order in which they were said, and an odd one backwards.

    Where no note has the answer, a small model takes words from whichever it saw first or last.
    """

    form: ClassVar[type[Form]] = BriefForm

    evidence: Evidence
    settings: Settings
    notes: dict[str, str]
    """By the id of each memory, the best match first."""

    @classmethod
    def pack(cls, evidence: Evidence, settings: Settings) -> Self:
        asked = Asked.of(evidence.query.goal, evidence.named)
        near = (hit for hit, *_ in evidence.nearest if hit.score >= CHANCE_MATCH)
        hits = [hit for hit in near if may_be_about(asked, hit)][:MOST_NOTES]
        hits = hits[:1] + [hit for hit in hits[1:] if hit.score >= AS_LIKELY * hits[0].score]
        return cls(evidence, settings, {hit.id: _note(hit, asked, settings) for hit in hits})

    @property
    def is_empty(self) -> bool:
        return not self.notes

    def bears_out_quotes(self, samples: Sequence[Sample]) -> bool:
        """Whether a sample's words are in what the evidence reasoner would quote. Two readers then
        point to that memory, although the model's own wording of the answer may not stand."""
        said = (self._new_words(each.content) for sample in samples for each in sample.proposals)
        return any(new <= meaning(each.text) for new in said for each in self.evidence.quotes)

    @property
    def _trusted(self) -> list[str]:
        """Each of the best matches, or else what has changed it."""
        trusted: list[str] = []
        for best in list(self.notes)[:TRUSTED_NOTES]:
            later = [hit.id for hit in self.evidence.updates_to(best) if hit.id in self.notes]
            trusted += later or [best]
        return trusted

    def request(self, seed: int) -> Request:
        said = sorted(self.notes, key=lambda id_: self.evidence.memories[id_].time)
        said = said[::-1] if self._is_backwards(seed) else said
        lines = [f"{number}. {self.notes[id_]}" for number, id_ in enumerate(said, 1)]
        goal = " ".join(self.evidence.query.goal.split())
        schema = BriefForm.wanted()
        schema["properties"]["answer"]["maxLength"] = ANSWER_CHARS
        return Request(
            self.settings.model_name,
            INSTRUCTIONS,
            "\n".join([*lines, f"Question: {redact_text(goal) if self.settings.redact else goal}"]),
            schema,
            seed=seed,
            examples=[(ask, BriefForm(answer=reply).model_dump_json()) for ask, reply in EXAMPLES],
        )

    def samples(self, replies: Mapping[int, Form]) -> list[Sample]:
        """One for each seed. A seed with no usable reply abstains."""
        said = {seed: each.answer for seed, each in replies.items() if isinstance(each, BriefForm)}
        seeds = range(self.evidence.query.consistency_checks)
        return [self._sample(seed, said.get(seed, UNKNOWN).strip()) for seed in seeds]

    def _is_backwards(self, seed: int) -> bool:
        return seed % 2 == 1 and len(self.notes) > 1

    def _new_words(self, answer: str) -> set[str]:
        return meaning(answer) - meaning(self.evidence.query.goal)

    def _words(self, memory_id: str) -> set[str]:
        """Its speaker is an answer only where they speak of themselves."""
        hit, words = self.evidence.memories[memory_id], meaning(self.notes[memory_id])
        aside = set() if FIRST_PERSON.search(hit.content) else meaning(hit.speaker or "")
        return words - (aside - meaning(hit.content))

    def _sample(self, seed: int, answer: str) -> Sample:
        """It cites the note that has all of its new words. With none, it is not grounded."""
        new, backwards = self._new_words(answer), self._is_backwards(seed)
        if not new or new == {UNKNOWN}:
            return Sample(seed=seed, backwards=backwards)
        cited = [id_ for id_ in self._trusted if new <= self._words(id_)][:1]
        # As a list, so that "Finch" and "at Finch in Leeds" are one answer in the vote.
        claim = Claim(subject="answer", predicate="reads", object=", ".join(sorted(new)), sole=True)
        proposal = Proposal(
            content=answer,
            claim=claim,
            inference_type="summarization",
            source_ids=cited,
            kept=False,
            copied=True,
        )
        return Sample(seed=seed, backwards=backwards, proposals=[proposal])


def _note(hit: Hit, asked: Asked, settings: Settings) -> str:
    """One line, which cannot pass for another note or for the question."""
    text = own_words(hit.content) if asked.is_about_asker and not asked.named else hit.content
    text = f"{hit.speaker}: {text}" if hit.speaker else text
    text = excerpt(redact_text(text) if settings.redact else text, EXTRACT_CHARS)
    return with_dates(text, hit.local_time)
