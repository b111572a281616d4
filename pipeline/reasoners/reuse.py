"""Decides whether an earlier inference stands for new evidence, and refreshes its figures."""

import re

from thence.pipeline.store.answers import Footing
from thence.pipeline.values.evidence import Evidence, Statement
from thence.pipeline.values.proposals import Inference
from thence.schemas.base import digest
from thence.schemas.usage import TokenUsage

RATE_TOLERANCE = 0.05
"""A rate that has moved less than this, with no change of order, would not change the answer."""

_FIGURE = re.compile(r"(?<![\w.-])\d+(?:[.,]\d+)*(?:%| of (?:its |the |their )?\d+(?:,\d+)*)?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def facts(evidence: Evidence) -> str:
    """A digest of what the evidence says, apart from its figures.

    Tasks and calls that statements sum up are left to those. Conclusions are left out, since
    storing one must not unsettle other answers.
    """
    summed_up = any(statement.kind != "path" for statement in evidence.statements)
    ignored = ("conclusion", "task", "call", "outcome") if summed_up else ("conclusion",)
    hits = sorted(hit.id for hit in evidence.memories.values() if hit.kind not in ignored)
    subjects = [f"{each.kind}:{each.subject}" for each in evidence.statements]
    return digest(evidence.kind, str(evidence.partial), *hits, *subjects)


def reuse(earlier: Footing, evidence: Evidence) -> Inference | None:
    """The earlier inference with today's figures, or None if INFER has to run."""
    if earlier.facts != facts(evidence):
        return None
    for then, statement in zip(earlier.rates, evidence.statements, strict=True):
        if abs((then or 0) - (statement.rate or 0)) > RATE_TOLERANCE:
            return None
    inference, pairs = (
        earlier.inference,
        list(zip(earlier.statements, evidence.statements, strict=True)),
    )
    quoted = {figure for hit in evidence.hits for figure in _FIGURE.findall(hit.content)}
    answer = _refreshed(inference.answer, pairs, quoted)
    conclusions = []
    for conclusion in inference.conclusions:
        own = [pair for pair in pairs if set(pair[0].source_ids) & set(conclusion.source_ids)]
        update = {
            "content": _refreshed(conclusion.content, pairs, quoted),
            "source_ids": _moved(conclusion.source_ids, own),
            "basis": sorted({*conclusion.basis, *(b for _, new in own for b in new.basis)}),
        }
        conclusions.append(conclusion.model_copy(update=update))
    cited = _moved(inference.source_ids, pairs)
    if answer is None or not all(each.content for each in conclusions):
        return None
    if not {*cited, *(i for c in conclusions for i in c.source_ids)} <= evidence.sources.keys():
        return None
    refreshed = {"answer": answer, "conclusions": conclusions, "source_ids": cited}
    return inference.model_copy(update=refreshed | {"token_usage": TokenUsage(), "rejections": []})


_Pairs = list[tuple[Statement, Statement]]


def _moved(source_ids: list[str], pairs: _Pairs) -> list[str]:
    """The sources, with what the statements have gained and without what they have lost."""
    before = {i for old, _ in pairs for i in old.source_ids}
    after = dict.fromkeys(i for _, new in pairs for i in new.source_ids)
    kept = [i for i in source_ids if i in after or i not in before]
    return list(dict.fromkeys([*kept, *(i for i in after if i not in before)]))


def _refreshed(text: str, pairs: _Pairs, quoted: set[str]) -> str | None:
    """`text` with each figure as it is now. None if there is any doubt which figure one is."""
    becomes: dict[str, set[str]] = {figure: {figure} for figure in quoted}
    for old, new in pairs:
        if _FIGURE.sub("", old.text) != _FIGURE.sub("", new.text):
            return None
        for before, after in zip(_FIGURE.findall(old.text), _FIGURE.findall(new.text), strict=True):
            becomes.setdefault(before, set()).add(after)
    moved = [figure for figure, fates in becomes.items() if fates != {figure}]
    moved_numbers = {number for figure in moved for number in _NUMBER.findall(figure)}
    for figure in _FIGURE.findall(text):
        reworded = figure not in becomes and moved_numbers & set(_NUMBER.findall(figure))
        if reworded or len(becomes.get(figure, ())) > 1:
            return None
    return _FIGURE.sub(lambda match: min(becomes.get(match[0], {match[0]})), text)
