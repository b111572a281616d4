"""A namespace's rules file: applying one, changing a rule of it, and exporting it."""

from collections.abc import Callable

from thence.pipeline.lessons import previews
from thence.pipeline.lessons.backtest import portable
from thence.pipeline.service import examples, playbook
from thence.pipeline.service.operations import apply_backlog
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store
from thence.pipeline.store.change import attempts
from thence.pipeline.values.deadline import Deadline
from thence.schemas.errors import NotFoundError
from thence.schemas.examples import NewExample
from thence.schemas.rules import RulePreview, RulesChange, RulesFile, WrittenRule

CATCH_UP_SECONDS = 20


def exported(store: Store) -> RulesFile:
    """Nothing in it is one user's own, or waits for review. Settle first."""
    applied = playbook.applied_in_force(store)
    taken = {each.id for each in applied}
    lessons = (each for each in playbook.in_force(store) if each.id not in taken)
    approved = [each for each in examples.examples(store, "approved") if each.user_id is None]
    return RulesFile(
        rules=[*applied, *portable(lessons)],
        examples=[
            NewExample(task=each.task, calls=each.calls)
            for each in sorted(approved, key=lambda each: each.task)
        ],
    )


def apply(store: Store, file: RulesFile, settings: Settings) -> RulesChange:
    """A lesson that the namespace has drawn itself is kept only if a person has edited it. A copy
    would go on being told after its evidence had been forgotten."""
    own = {each.id: each for each in portable(playbook.in_force(store))}
    kept = [each for each in file.rules if not _is_copy(each, own.get(each.id))]
    change = _change(store, lambda _: kept)
    for example in file.examples:
        examples.add_example(store, example, settings)
    unchanged = change.unchanged + len(file.rules) - len(kept)
    return change.model_copy(update={"examples": len(file.examples), "unchanged": unchanged})


def add(store: Store, rule: WrittenRule) -> RulesChange:
    return _change(store, lambda old: list({each.id: each for each in [*old, rule]}.values()))


def restore(store: Store, rules: list[WrittenRule]) -> None:
    """Add an export's. A rule that is already here stays as it is."""
    _change(store, lambda old: old + [r for r in rules if r.id not in {each.id for each in old}])


def remove(store: Store, rule_id: str) -> None:
    if not _change(store, lambda old: [each for each in old if each.id != rule_id]).removed:
        raise NotFoundError(
            f"There is no written rule {rule_id!r} in {store.namespace!r}. "
            "`thence rules export` lists them. A lesson is rejected or muted instead."
        )


def preview(store: Store, file: RulesFile) -> list[RulePreview]:
    apply_backlog(store, Deadline(CATCH_UP_SECONDS))
    return previews.preview(store, [each.as_rule() for each in file.rules])


def _is_copy(given: WrittenRule, own: WrittenRule | None) -> bool:
    if not (own and given.learned):
        return False
    return given.model_dump(exclude={"learned"}) == own.model_dump(exclude={"learned"})


def _change(store: Store, edit: Callable[[list[WrittenRule]], list[WrittenRule]]) -> RulesChange:
    for _ in attempts():
        change = store.change()
        old = store.rules.applied(change)
        if (new := edit(old)) == old:
            break
        store.rules.apply(change, RulesFile.parse({"rules": new}).rules)
        store.lessons.note_change(change)
        if change.commit():  # bounded, and a full store must not refuse a block
            break
    before, after = ({each.id: each for each in rules} for rules in (old, new))
    return RulesChange(
        added=[id_ for id_ in after if id_ not in before],
        changed=[id_ for id_ in after if before.get(id_, after[id_]) != after[id_]],
        removed=[id_ for id_ in before if id_ not in after],
        unchanged=sum(before.get(id_) == rule for id_, rule in after.items()),
        examples=0,
    )
