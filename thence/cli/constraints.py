"""The flags that make up a query, shared by `ask`, `watch` and `search`."""

import functools
import inspect
import json
from collections.abc import Callable
from typing import Annotated, Any, get_args

import typer

from thence.schemas.errors import InvalidInputError
from thence.schemas.events import MemoryType
from thence.schemas.queries import ReasoningConstraints, ReasoningQuery

Command = Callable[..., None]


def _constraint(flag: str, metavar: str | None, meaning: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=meaning, rich_help_panel="Constraints")


def _constraints(
    entity_types: Annotated[
        list[str] | None,
        _constraint("--entity-type", "TYPE", "What the answer may be, such as Person. Repeatable."),
    ] = None,
    memory_types: Annotated[
        list[str] | None,
        _constraint("--memory-type", "TYPE", f"{', '.join(get_args(MemoryType))}. Repeatable."),
    ] = None,
    relationships: Annotated[
        list[str] | None,
        _constraint("--relationship", "NAME", "A stated edge that may be walked. Repeatable."),
    ] = None,
    time_range_days: Annotated[
        float | None, _constraint("--days", "DAYS", "Use only the last so many days.")
    ] = None,
    as_of: Annotated[
        str | None, _constraint("--as-of", "TIME", "Use what held then (ISO 8601; default UTC).")
    ] = None,
    min_confidence: Annotated[
        float, _constraint("--min-confidence", "0..1", "Leave out less certain memories.")
    ] = 0.0,
    metadata: Annotated[
        list[str] | None,
        _constraint("--metadata", "KEY=VALUE", "Metadata that must match. Repeatable."),
    ] = None,
    actors: Annotated[
        list[str] | None, _constraint("--actor", "NAME", "Use only this actor's work. Repeatable.")
    ] = None,
    run_ids: Annotated[
        list[str] | None, _constraint("--run", "ID", "Use only this run. Repeatable.")
    ] = None,
    require_tool_success: Annotated[
        bool,
        _constraint("--require-tool-success", None, "A candidate needs a success on related work."),
    ] = False,
    min_tool_success_rate: Annotated[
        float | None,
        _constraint("--min-tool-success-rate", "0..1", "The lowest success rate to accept."),
    ] = None,
) -> ReasoningConstraints:
    return ReasoningConstraints.parse(
        {
            "entity_types": entity_types,
            "memory_types": memory_types,
            "relationships": relationships,
            "time_range_days": time_range_days,
            "as_of": as_of,
            "min_confidence": min_confidence,
            "metadata": parse_metadata(metadata),
            "actors": actors,
            "run_ids": run_ids,
            "require_tool_success": require_tool_success,
            "min_tool_success_rate": min_tool_success_rate,
        }
    )


def _tuning(
    depth: Annotated[int | None, typer.Option(help="Hops through the graph, 1 to 5.")] = None,
    max_results: Annotated[int | None, typer.Option(help="Pieces of evidence to keep.")] = None,
    checks: Annotated[int | None, typer.Option(help="How many times to infer.")] = None,
    write: Annotated[bool, typer.Option(help="Store the conclusions.")] = True,
    ttl: Annotated[float | None, typer.Option(help="Seconds until they expire.")] = None,
) -> dict[str, Any]:
    given = {
        "reasoning_depth": depth,
        "max_results": max_results,
        "consistency_checks": checks,
        "write_derived": write,
        "ttl_seconds": ttl,
    }
    return {field: value for field, value in given.items() if value is not None}


def make_query(
    goal: str, constraints: ReasoningConstraints, tuning: dict[str, Any]
) -> ReasoningQuery:
    return ReasoningQuery.parse({"goal": goal, "constraints": constraints, **tuning})


def parse_metadata(pairs: list[str] | None) -> dict[str, Any] | None:
    """`KEY=VALUE` flags as a dict. A value is JSON if it can be read as such, else text."""
    metadata = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise InvalidInputError(f"--metadata takes KEY=VALUE, not {pair!r}")
        if key in metadata:
            raise InvalidInputError(f"--metadata gives {key!r} twice")
        try:
            metadata[key] = json.loads(value)
        except (ValueError, RecursionError):
            metadata[key] = value
    return metadata or None


def _flag_group(name: str, build: Callable[..., object]) -> Callable[[Command], Command]:
    """A decorator that swaps a command's parameter `name` for the flags of `build`.

    typer reads flags from a signature and has no way to share a group of them.
    """
    flags = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(**given: Any) -> None:
            built = build(**{flag: given.pop(flag) for flag in flags})
            command(**given, **{name: built})

        own = (p for p in inspect.signature(command).parameters.values() if p.name != name)
        merged = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *flags.values())]
        with_flags.__dict__["__signature__"] = inspect.Signature(merged)
        with_flags.__annotations__ = {p.name: p.annotation for p in merged}
        return with_flags

    return decorate


constraint_flags = _flag_group("constraints", _constraints)
tuning_flags = _flag_group("tuning", _tuning)
