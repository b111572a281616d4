"""Which events a namespace has had, so that a publisher can tell what is new."""

from collections.abc import Sequence

from thence.pipeline.store import Store
from thence.pipeline.store.owners import own_id


def known(store: Store, user_id: str | None, ids: Sequence[str]) -> list[str]:
    """Those of `ids` that are stored or were forgotten. A user learns nothing of another's."""
    visible = store.ledger.get(ids)
    # A tombstone under the plain id may be anyone's.
    names = {id_: own_id(id_, user_id) if user_id else id_ for id_ in ids if id_ not in visible}
    taken = store.ledger.watch(store.change(), list(names.values()))
    return [id_ for id_ in ids if id_ in visible or names[id_] in taken]
