"""The kinds of test that look at what the run has done and been shown."""

from collections.abc import Iterator
from itertools import combinations

from thence.advice.arguments import magnitude
from thence.advice.criteria.kind import Kind, Sketch, Templates, Test, is_above, is_listed
from thence.advice.criteria.of_the_call import numbers
from thence.advice.results import WORD, Fields, states
from thence.advice.situation import Situation
from thence.advice.trail import RUNS, Deed

_PAIRED = 8
"""Of the latest deeds, for one having undone another."""


def _deed(test: Test) -> Deed:
    return test.tool or "", test.field, test.values[0] if test.values else None


def _about(kind: Sketch, deed: Deed) -> Sketch:
    tool, field, value = deed
    return kind._replace(tool=tool, field=field, values=() if value is None else (value,))


def _has_happened(test: Test, name: str, call: Situation) -> bool:
    if name:
        return test.tool in call.used_by.get(name, ())
    return call.last_did(_deed(test)) is not None


def _deeds(call: Situation) -> Iterator[Sketch]:
    """That a shell, or the tool itself, has been called at all is nothing to act on."""
    vague = {call.tool, *(tool for tool, field, _ in call.deeds if field == RUNS)}
    return (_about(Sketch("after"), d) for d in call.deeds if d[1] or d[0] not in vague)


def _is_since(test: Test, name: str, call: Situation) -> bool:
    other = test.other or ""
    done = call.used_by.get(name, {}).get(other) if name else call.last_did((other, None, None))
    return done is not None and (call.last_did(_deed(test)) or 0) > done


def _undoings(call: Situation) -> Iterator[Sketch]:
    for later, (earlier, field, _) in combinations(call.recent[:_PAIRED], 2):
        if field is None and earlier != call.tool:
            yield _about(Sketch("since", other=earlier), later)
    for name, tools in call.used_by.items():
        for earlier in tools.keys() - {call.tool}:
            yield from (_about(Sketch("since", name, other=earlier), each) for each in call.recent)


def _states(test: Test, name: str, call: Situation) -> list[str]:
    things = call.shown.get(name, []) if name else [call.results.get(test.tool or "", {})]
    return [state for fields in things for state in states(fields, test.field)]


def _things(call: Situation) -> Iterator[tuple[str | None, str | None, Fields]]:
    """Each with the argument that names it, or else the tool whose last result it is."""
    yield from ((name, None, fields) for name, some in call.shown.items() for fields in some)
    yield from ((None, tool, fields) for tool, fields in call.results.items())


def _shown(call: Situation) -> Iterator[Sketch]:
    for name, tool, fields in _things(call):
        for field in (WORD, *fields):
            yield from (Sketch("shown", name, (s,), tool, field) for s in states(fields, field))


def _amounts(call: Situation) -> Iterator[Sketch]:
    own = numbers(call)
    for name, tool, fields in _things(call) if own else ():
        for field in (field for field, state in fields.items() if magnitude(state) is not None):
            yield from (Sketch("exceeds_shown", name, (), tool, field, other) for other in own)


UNSEEN = Kind(
    "unseen",
    lambda test, name, call: None in call.sources.get(name, ()),
    Templates(
        "Look up {name}{source} before {this}, and do not make it up",
        "{name} appeared nowhere earlier in the run",
        "with a value that appeared nowhere earlier in the run",
        positive=True,
    ),
    historic=True,
    suggests=lambda call: (Sketch("unseen", name) for name in call.spelt.keys() - call.code),
)
TAKEN = Kind(
    "taken",
    lambda test, name, call: call.is_from_a_result(name),
    Templates(
        "Call {this} with a new {name}, and not one that an earlier result showed",
        "an earlier result showed {name}",
        "with such a value",
        positive=True,
    ),
    historic=True,
    suggests=lambda call: (Sketch("taken", name) for name in call.spelt.keys() - call.code),
)
AFTER = Kind(
    "after",
    _has_happened,
    Templates("Do not call {this} after {deed}", "{deed} has succeeded", "after it"),
    historic=True,
    suggests=lambda call: (
        Sketch("after", name, tool=tool) for name, tools in call.used_by.items() for tool in tools
    ),
    suggests_for_run=_deeds,
)
BEFORE = Kind(
    "before",
    lambda test, name, call: (
        (not name or name in call.spelt) and not _has_happened(test, name, call)
    ),
    Templates(
        "{Call} {deed} before {this}",
        "{deed} has not succeeded",
        "without it",
        "with it",
        positive=True,
    ),
    historic=True,
    opposite_of="after",
)
SINCE = Kind(
    "since",
    _is_since,
    Templates(
        "Call {other} again{for_it} between {undoer} and {this}",
        "{undoer} has succeeded since {other}",
        "without that",
        positive=True,
    ),
    historic=True,
    suggests=_undoings,
)
LAST_USED_BY = Kind(
    "last_used_by",
    lambda test, name, call: list(call.used_by.get(name, ()))[-1:] == [test.tool],
    Templates(
        "Do not call {this} on a {name} that {tool} was last to act on",
        "{tool} was last to act on {name}",
    ),
    historic=True,
    suggests=lambda call: (
        Sketch("last_used_by", name, tool=tool)
        for name, tools in call.used_by.items()
        for tool in tools
    ),
)
SHOWN = Kind(
    "shown",
    lambda test, name, call: any(is_listed(each, test) for each in _states(test, name, call)),
    Templates("Do not call {this} when {thing} {field}{values}", "{thing} {field}{values}"),
    historic=True,
    suggests=_shown,
)
SHOWN_OTHERWISE = Kind(
    "shown_otherwise",
    lambda test, name, call: not all(is_listed(each, test) for each in _states(test, name, call)),
    Templates(
        "Call {this} only when {thing} {field}{values}",
        "{thing} {field}other than {values}",
        "in another state",
        positive=True,
    ),
    historic=True,
    none_of="shown",
)
EXCEEDS_SHOWN = Kind(
    "exceeds_shown",
    lambda test, name, call: is_above(
        call.magnitudes(test.other), map(magnitude, _states(test, name, call))
    ),
    Templates(
        "Keep the {other} of {this} within the {field}that {shower}",
        "{other} exceeds the {field}that {shower}",
        "beyond it",
        positive=True,
    ),
    historic=True,
    suggests=_amounts,
)
