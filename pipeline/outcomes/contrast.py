"""What set the successful runs of a group apart from the rest."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thence.pipeline.outcomes.runs import CountedRun
from thence.pipeline.values.chance import log_chance
from thence.pipeline.values.evidence import Precedent

LEAST_GAP = 0.3
"""How much more common a trait must be on one side."""

CHANCE = 0.025
"""For each direction, allowing for every trait that was tried."""

LEAST_RUNS = 3
"""With a trait, and without it. Two of two shows nothing."""

MOST_TRAITS = 2


class Trait(NamedTuple):
    """Calling a tool, or having a call of it fail, and how many runs on each side did."""

    tool: str
    failed: bool
    in_successes: int
    in_failures: int


class Contrast(NamedTuple):
    successes: int
    failures: int
    traits: list[Trait]

    def sentences(self) -> Iterator[str]:
        for trait in self.traits:
            yield (
                f"{trait.tool} {'failed' if trait.failed else 'was called'} in "
                f"{trait.in_successes} of {self.successes} successful runs and "
                f"{trait.in_failures} of {self.failures} failed runs"
            )


def as_precedent(run: CountedRun, task: str) -> Precedent:
    tools: dict[str, bool] = {}
    for call in (each.call for each in run.calls):
        tools[call.tool] = tools.get(call.tool, False) or call.status == "error"
    cited = [*([run.task_id] if run.task_id else ()), *run.deciding_ids]
    return Precedent(task, bool(run.success), tools, cited)


def contrast(precedents: Sequence[Precedent]) -> Contrast:
    won = [each.tools for each in precedents if each.success]
    lost = [each.tools for each in precedents if not each.success]
    tried = [
        trait
        for tool in {tool for each in precedents for tool in each.tools}
        for trait in (
            Trait(tool, False, *(sum(tool in tools for tools in side) for side in (won, lost))),
            Trait(tool, True, *(sum(t.get(tool, False) for t in side) for side in (won, lost))),
        )
        if LEAST_RUNS <= trait.in_successes + trait.in_failures <= len(precedents) - LEAST_RUNS
    ]
    ranked = []
    for trait in tried if won and lost else ():
        gap = trait.in_successes / len(won) - trait.in_failures / len(lost)
        sides = [(n, len(side) - n) for n, side in zip(trait[2:], (won, lost), strict=True)]
        commoner, rarer = sides if gap > 0 else sides[::-1]
        luck = math.exp(log_chance(*commoner, *rarer)) * len(tried)
        if abs(gap) >= LEAST_GAP and luck <= CHANCE:
            ranked.append((round(luck, 9), gap < 0, not trait.failed, trait))
    traits: dict[str, Trait] = {}
    for *_, trait in sorted(ranked):
        traits.setdefault(trait.tool, trait)
    return Contrast(len(won), len(lost), list(traits.values())[:MOST_TRAITS])
