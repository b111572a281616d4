"""Whether a memory can be quoted in answer to a question, and which words of it."""

from collections.abc import Iterator
from typing import NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.language.passages import assertions, sentences
from thence.pipeline.language.questions.sentences import (
    Asked,
    is_only_edges,
    is_plain_statement,
    states_edges,
)
from thence.pipeline.language.quoting import own_words
from thence.pipeline.language.siblings import has_another_head, has_another_modifier
from thence.pipeline.language.voices import FIRST_PERSON, is_of_another, is_statement, own_sentences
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
        scored = [
            (asked.coverage(text), len(asked.names_in(text)), -place, text)
            for place, text in enumerate(_passages(hit))
            if self._may_quote(hit, found, text, who=who)
        ]
        if not scored:
            return None
        coverage, _, _, text = max(scored)
        # A request or a tool's output is seldom an answer.
        seldom = hit.kind == "call" or (hit.kind == "task" and not first_hand)
        if seldom and asked.words and (coverage < LEAST_COVERAGE or not self._is_meant(hit)):
            return None
        if not coverage and not self._is_close_in_meaning(hit, found):
            return None
        near = max(closeness(found, coverage), found.signals.get("answers", 0.0))
        if who and not self._tells_who(hit, found, text, coverage):
            return None
        if len(hit.content) <= EXTRACT_CHARS and self._allowed.allows_quoting(hit, hit.content):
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

    def _tells_who(self, hit: Hit, found: Found, text: str, coverage: float) -> bool:
        """It has the question's verb and most of its words; or names someone, and means the same.

        With the verb alone, it tells who did that to something else.
        """
        words, held = self.asked.words, list(self.asked.held(text))
        if not words or (coverage >= LEAST_COVERAGE and words[0] in held):
            return True
        close = closeness(found, coverage) >= weights.WHO_BY_MEANING
        return close and held != words[:1] and _has_someone(hit, text)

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
        asked = self.asked
        if hit.kind == "outcome" or (who and hit.kind in ("task", "call")):
            return False
        if hit.kind == "call" and asked.asks_how_many and not any(map(str.isdigit, hit.content)):
            return False
        if asked.named and not _concerns(hit, asked) and not self._is_first_hand(hit):
            return False
        if found.updates and "path" in found.signals:  # the graph's answer, now in doubt
            return True
        if is_only_edges(hit) and not self._may_quote_edges(hit):
            return False
        if not who:
            return True
        text = f"{hit.content} {hit.speaker or ''}"
        sibling = has_another_modifier(asked.text, text) or has_another_head(asked.text, text)
        return asked.has_particulars_in(text) and not sibling and not asked.is_edge_of(hit)

    def _may_quote_edges(self, hit: Hit) -> bool:
        """The graph has had its say on these, and a quotation must not overrule it."""
        asked = self.asked
        if not asked.named or asked.asks_for_anything:
            return not asked.is_edge_of(hit)
        if states_edges(hit):
            return False
        text = f"{hit.content} {hit.speaker or ''}"
        return asked.has_particulars_in(text) and asked.is_wholly_in(hit.content)

    def _may_quote(self, hit: Hit, found: Found, text: str, *, who: bool) -> bool:
        asked = self.asked
        if not assertions(text):
            return False
        if who and not is_plain_statement(text, asked.text):
            return False
        if not (found.updates or self._allowed.allows_quoting(hit, text)):
            return False
        return not asked.is_reversed_in(text) and self._is_of_the_right_person(hit, found, text)

    def _is_of_the_right_person(self, hit: Hit, found: Found, text: str) -> bool:
        asked, first_hand = self.asked, self._is_first_hand(hit)
        if first_hand or "answers" in found.signals:
            # "You work at Halvex" is not of whoever says it, and "Thank you" answers nothing.
            return bool(own_sentences(text) or asked.is_about_speech)
        if asked.is_about_asker and not asked.named:  # a manual will do, another person will not
            about = any(fact.subject in text and fact.subject.istitle() for fact in hit.relations)
            return not about and not (hit.speaker and FIRST_PERSON.search(text))
        return True

    def _is_close_in_meaning(self, hit: Hit, found: Found) -> bool:
        """For what has none of the question's words. A shared name is not enough."""
        if hit.kind == "conclusion":
            return False
        if found.updates and "path" in found.signals:
            return True
        if self.asked.is_everyday and self.asked.is_other_relation_in(hit.content):
            return False
        return found.signals.get("beyond_names", 1.0) >= weights.BEYOND_NAMES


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
    said = [_up_to_the_point(asked, each) for each in sentences(own)]
    matching = [each for each in said if asked.held(each)] or said
    return all(is_of_another(each, asked.text) for each in matching)


def _up_to_the_point(asked: Asked, sentence: str) -> str:
    """Without the clauses after the question's last word: "Bo is moving, we should have drinks"."""
    end = sentence.find(", ", max(asked.held(sentence).values(), default=len(sentence)))
    return sentence if end < 0 else sentence[:end]


def _has_someone(hit: Hit, text: str) -> bool:
    named = any(entity.name in text for entity in (*hit.entities, *hit.mentions))
    return named or bool(hit.speaker and own_sentences(text))


def _passages(hit: Hit) -> Iterator[str]:
    """A short memory is quoted whole, for one sentence of it may mean little alone."""
    parts = sentences(hit.content)[:_SENTENCES_READ]
    if len(parts) > 1 and len(hit.content) <= EXTRACT_CHARS:
        yield hit.content
    yield from parts


def _concerns(hit: Hit, asked: Asked) -> bool:
    """What is said of shard-17 is no answer about shard-18."""
    attached = [entity.name for entity in (*hit.entities, *hit.mentions)]
    attached += [name for fact in hit.relations for name in (fact.subject, fact.object)]
    text = " , ".join([hit.content, hit.task or "", *attached])
    follows = hit.score_parts.get("context") or hit.score_parts.get("link")
    return bool(asked.names_in(text) or (follows and hit.kind == "message") or not attached)
