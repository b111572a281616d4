"""An example as a conclusion, which is listed, explained, exported and forgotten like any other."""

from collections.abc import Iterable

from thence.pipeline.examples.ways import SHOWN_TASK_CHARS, Way
from thence.pipeline.language.phrasing import excerpt
from thence.pipeline.store import Store
from thence.pipeline.store.conclusions import StoredConclusion, basis_source
from thence.schemas.base import digest, now
from thence.schemas.examples import Example, ExampleKind
from thence.schemas.memories import DerivedMemory, derived_id


def concluded(
    kind: ExampleKind,
    way: Way,
    user_id: str | None,
    sources: Iterable[str] = (),
    *,
    runs: int = 0,
    confidence: float = 1,
) -> StoredConclusion:
    """A person's example replaces their earlier one for that task. A drawn one is known by its
    shape. The content, which the index embeds, is the task without its values."""
    shape = way.blanked()
    claim = way.task if kind == "approved" else f"{shape.task} {shape.steps()}"
    name = derived_id(digest("example", kind, user_id or "", claim.casefold(), size=16))
    content = f"Example for “{excerpt(shape.task, SHOWN_TASK_CHARS)}”"
    derived = DerivedMemory(
        id=name,
        content=f"To {way.task}: {way.steps()}" if kind == "habit" else content,
        inference_type="induction",
        source_memory_ids=list(sources),
        confidence_score=confidence,
        last_verified_at=now(),
    )
    example = Example(
        id=name, kind=kind, task=way.task, calls=list(way.calls), user_id=user_id, runs=runs
    )
    return StoredConclusion(
        derived=derived, origin="example", user_id=user_id, basis=[_basis(kind)], example=example
    )


def example_ids(store: Store, kinds: Iterable[ExampleKind]) -> list[str]:
    """Whatever their status."""
    resting = store.conclusions.resting_on([basis_source(_basis(kind)) for kind in kinds])
    return [name for names in resting.values() for name in names]


def stored_examples(store: Store, kinds: Iterable[ExampleKind]) -> list[StoredConclusion]:
    """Those that the store's reader may see, withdrawn ones too."""
    return list(store.conclusions.get(example_ids(store, kinds)).values())


def _basis(kind: ExampleKind) -> str:
    """Lets the index of sources list the examples of a kind."""
    return f"examples:{kind}"
