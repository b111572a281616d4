"""Whether a memory can be quoted in answer to a question, and which words of it."""

from typing import NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.language.dictionary import ordinary
from thence.pipeline.language.passages import assertions, sentences
from thence.pipeline.language.questions.sentences import (
    Asked,
    is_only_edges,
    is_plain_statement,
    states_edges,
)
from thence.pipeline.language.quoting import FIRST_PERSON, own_words
from thence.pipeline.language.siblings import has_another_head
from thence.pipeline.language.voices import is_of_another, is_statement, own_sentences
from thence.pipeline.ranking import weights
from thence.pipeline.ranking.scoring import closeness
from thence.pipeline.values.evidence import Found
from thence.pipeline.values.normal import name_key
from thence.pipeline.values.question import Question
from thence.schemas.memories import Hit

EXTRACT_CHARS = 400

LEAST_COVERAGE = 0.66
"""Of a question's words, for a memory that is unlikely to hold its answer."""

_SENTENCES_READ = 40


class Extract(NamedTuple):
    hit: Hit
    found: Found
    text: str
    closeness: float


class Extractor:
    def __init__(self, question: Question) -> None:
        self.asked = Asked.of(question.query.goal, question.named)
        self._allowed = Constraints(question.query.constraints)
        self._who = question.intent.who
        self._runs = question.query.constraints.run_ids
        self._user = question.query.constraints.user_id
        self._named = {key for each in question.named for key in each.spellings}

    def extract(self, hit: Hit, found: Found) -> Extract | None:
        asked = self.asked
        first_hand = self._is_first_hand(hit)
        who = self._who and not first_hand
        if not self._may_answer(hit, found, who=who) or (first_hand and _of_others(asked, hit)):
            return None
        # A short memory is weighed whole, for one sentence of it may mean little alone.
        whole = [hit.content] if len(hit.content) <= EXTRACT_CHARS else []
        scored = [
            (asked.coverage(text), len(asked.names_in(text)), -place, text)
            for place, text in enumerate([*whole, *sentences(hit.content)[:_SENTENCES_READ]])
            if self._may_quote(hit, found, text, who=who)
        ]
        if not scored:
            return None
        coverage, _, _, text = max(scored)
        # A request or a tool's output is seldom an answer.
        seldom = hit.kind == "call" or (hit.kind == "task" and not first_hand)
        if seldom and asked.words and (coverage < LEAST_COVERAGE or not self._is_meant(hit)):
            return None
        # "Where do I work?" shares a word with "how do index funds work", and nothing else.
        by_chance = len(asked.words) == 1 and ordinary(asked.words[0])
        if by_chance and found.signals.get("meaning", 1.0) < weights.FAINT:
            return None
        if not coverage and not _is_close_in_meaning(hit, found):
            return None
        if who and asked.words and not self._tells_who(hit, text, closeness(found, coverage)):
            return None
        near = max(closeness(found, coverage), found.signals.get("answers", 0.0))
        if whole and self._allowed.allows_quoting(hit, hit.content):
            text = hit.content
        return Extract(hit, found, text, 1.0 if "path" in found.signals else near)

    def _is_meant(self, hit: Hit) -> bool:
        """A task or a result is of one case among many, so the question has to pick that case out:
        by a name or number in it, by its tool, by its run, or as the asker's own."""
        asked = self.asked
        if self._runs or (asked.is_about_asker and self._user and hit.user_id == self._user):
            return True
        if hit.tool and asked.coverage(hit.tool.replace("_", " ")) >= LEAST_COVERAGE:
            return True
        return asked.has_particulars_in(hit.content) and not asked.has_particulars_in("")

    def _tells_who(self, hit: Hit, text: str, near: float) -> bool:
        """It names someone, and means the same. With the verb alone, it tells of something else."""
        named = any(entity.name in text for entity in (*hit.entities, *hit.mentions))
        verb, *others = self.asked.words
        verb_alone = bool(others) and list(self.asked.held(text)) == [verb]
        return bool(named or hit.speaker) and near >= weights.WHO_BY_MEANING and not verb_alone

    def _is_first_hand(self, hit: Hit) -> bool:
        """Whether it was said by the one whom the question is about."""
        if hit.speaker and name_key(hit.speaker) in self._named:
            return True
        if not (self.asked.is_about_asker and is_statement(hit)):
            return False
        if self._user:
            return hit.user_id == self._user
        return hit.kind == "message" or bool(FIRST_PERSON.search(hit.content))

    def _may_answer(self, hit: Hit, found: Found, *, who: bool) -> bool:
        asked, numbered = self.asked, any(map(str.isdigit, hit.content))
        if hit.kind == "outcome" or (who and hit.kind in ("task", "call")):
            return False
        if hit.kind == "call" and "how many" in asked.text.lower() and not numbered:
            return False
        if found.updates and "path" in found.signals:  # the graph's answer, now in doubt
            return True
        text = f"{hit.content} {hit.speaker or ''}"
        if asked.named and is_only_edges(hit) and not asked.asks_for_anything:
            # The graph has had its say on these, and a quotation must not overrule it.
            whole = asked.has_particulars_in(text) and asked.coverage(text) >= LEAST_COVERAGE
            return whole and not states_edges(hit)
        return not who or (
            asked.has_particulars_in(text) and not has_another_head(asked.text, text)
        )

    def _may_quote(self, hit: Hit, found: Found, text: str, *, who: bool) -> bool:
        asked = self.asked
        if not assertions(text) or not (found.updates or self._allowed.allows_quoting(hit, text)):
            return False
        if who and (asked.is_reversed_in(text) or not is_plain_statement(text, asked.text)):
            return False
        if self._is_first_hand(hit) or "answers" in found.signals:
            # "You work at Halvex" is not of whoever says it, and "Thank you" answers nothing.
            return bool(own_sentences(text) or asked.is_about_speech)
        # Of the asker, a manual will do. What is said of another person will not.
        about = any(fact.subject.istitle() for fact in hit.relations)
        return not (asked.is_about_asker and not asked.named and about)


def _is_close_in_meaning(hit: Hit, found: Found) -> bool:
    """For what has none of the question's words. A shared name is not enough."""
    close = found.signals.get("beyond_names", 1.0) >= weights.BEYOND_NAMES
    return hit.kind != "conclusion" and (close or bool(found.updates and "path" in found.signals))


def may_be_about(asked: Asked, hit: Hit) -> bool:
    """Whether it has the names and numbers that are asked about, and is not of somebody else."""
    attached = " , ".join(entity.name for entity in hit.entities)
    own = bool(asked.names_in(hit.speaker or "")) or (asked.is_about_asker and not asked.named)
    particular = asked.has_particulars_in(f"{hit.content} , {hit.speaker or ''} , {attached}")
    return particular and not (own and hit.kind != "note" and _of_others(asked, hit))


def _of_others(asked: Asked, hit: Hit) -> bool:
    """Whether all that its speaker says on the matter is about, or quoted from, someone else."""
    own = own_words(hit.content)
    if asked.is_about_speech or asked.names_in(own):
        return False
    if own != hit.content and not asked.held(own):
        return True
    said = [_up_to_the_point(asked, each) for each in sentences(own) if asked.held(each)]
    return all(is_of_another(each, asked.text) for each in said or sentences(own))


def _up_to_the_point(asked: Asked, sentence: str) -> str:
    """Without the clauses after the question's last word: "Bo is moving, we should have drinks"."""
    end = sentence.find(", ", max(asked.held(sentence).values()))
    return sentence if end < 0 else sentence[:end]
