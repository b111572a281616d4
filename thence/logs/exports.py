"""The runs in a file that `thence export` wrote, for a backtest. `thence restore` loads one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from thence.logs.decoding import read_lines
from thence.schemas.base import from_micros
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import Event
from thence.schemas.parsing import parse_event

_LEFT_OUT = ("time", "model_input_messages")


def is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        try:
            first = orjson.loads(next(filter(str.strip, read_lines(file)), ""))
        except ValueError:
            return False
    return isinstance(first, dict) and first.get("record") == "header"


def exported_events(path: Path) -> list[Event]:
    """The steps and outcomes that still count, in order of time."""
    found: list[tuple[Any, Event]] = []
    last = None
    with path.open("rb") as file:
        for number, line in enumerate(read_lines(file), 1):
            try:
                if line.strip() and (last := (record := orjson.loads(line))["record"]) == "event":
                    found += _events(record["ledger"], record["step"])
            except (ValueError, KeyError, TypeError) as error:
                raise InvalidInputError(f"{path}, line {number}: is damaged ({error})") from None
    if last != "end":
        raise InvalidInputError(f"{path} is an export that was cut short. Export again.")
    return [event for _, event in sorted(found, key=lambda pair: pair[0])]


def _events(ledger: dict[str, Any], step: dict[str, Any] | None) -> Iterator[tuple[Any, Event]]:
    if ledger["type"] == "outcome":
        step = {"type": "outcome", "success": ledger["success"]}
    if step and ledger["run_id"] and ledger["counted"]:
        stamps = {name: ledger.get(name) for name in ("id", "run_id", "user_id")}
        bare = {name: value for name, value in step.items() if name not in _LEFT_OUT}
        event = parse_event(bare | stamps)
        yield (
            (ledger["time"], ledger["order"]),
            event.model_copy(update={"time": from_micros(ledger["time"])}),
        )
