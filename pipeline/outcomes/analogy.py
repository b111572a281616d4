"""How alike runs ended, as a statement."""

from collections.abc import Sequence

from thence.pipeline.language.phrasing import count_of, excerpt
from thence.pipeline.outcomes.contrast import LEAST_RUNS, contrast
from thence.pipeline.outcomes.deliveries import MOST_CITED
from thence.pipeline.values.evidence import Precedent, Statement
from thence.pipeline.values.proposals import tool_basis

_MOST_SHARED = 4


def analogy(runs: Sequence[Precedent], title: str | None = None) -> Statement:
    """How alike runs ended, the closest being first, and what set the successful ones apart."""
    found = contrast(runs)
    example = excerpt(runs[0].task)
    parts = [
        f"{title or f'Runs like “{example}”'}: {count_of(found.successes, len(runs))} succeeded"
    ]
    parts += found.sentences()
    won = [run.tools for run in runs if run.success]
    shared = [t for t in won[0] if all(t in each for each in won)] if len(won) >= LEAST_RUNS else []
    tools = [trait.tool for trait in found.traits] or shared[:_MOST_SHARED]
    if tools and not found.traits:
        parts.append(f"every successful run called {', '.join(tools)}")
    # Tasks first, so that every run is cited however many calls decided it.
    cited = [run.source_ids[0] for run in runs] + [i for run in runs for i in run.source_ids[1:]]
    return Statement(
        kind="analogy",
        text="; ".join(parts),
        source_ids=cited[:MOST_CITED],
        entities=tools,
        basis=[tool_basis(tool) for tool in tools],
        subject=f"runs like {example}: {', '.join(tools)}",
        rate=found.successes / len(runs),
    )
