"""A namespace's figures for a monitoring system."""

from collections import Counter

from thence.pipeline.store import Store


def metrics(store: Store) -> dict[str, dict[str, int]]:
    """The running totals, and how many lessons of each kind hold now."""
    stored = store.conclusions.get(store.lessons.ids()).values()
    kinds = Counter(
        each.rule.kind if each.rule else "observation"
        for each in stored
        if each.derived.status == "active"
    )
    return store.metrics.read() | ({"lessons": dict(kinds)} if kinds else {})
