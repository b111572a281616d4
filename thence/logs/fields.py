"""Reads the fields of a log's records, forgiving nulls and keys that Thence has no use for."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from thence.schemas.base import Model, plain_word
from thence.schemas.errors import InvalidInputError
from thence.schemas.values import as_text, to_json

Fields = dict[str, Any]
Skip = Callable[[str], None]
"""Told the reason whenever something is left out."""

TIME_KEYS = ("time", "timestamp", "created_at", "created")

_M = TypeVar("_M", bound=Model)
_KEY_CHARS = 60


def first(fields: Mapping[str, Any], *names: str) -> Any:
    """The value of the first of `names` that has one."""
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def dig(value: Any, *keys: str) -> Any:
    """What lies under these keys, one inside the other, if anything does."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def plain_kinds(fields: Fields) -> Fields:
    """`fields` with its `type` and its `role` in lower case, and without spaces around them."""
    return fields | {key: plain_word(fields[key]) for key in ("type", "role") if key in fields}


def text_of(value: Any) -> str:
    """A text as it is, nothing for a null, and anything else as JSON."""
    return as_text(to_json(value))


def whole_number(value: Any) -> int | None:
    """Also one that was saved as a text, or with a point."""
    found = re.fullmatch(r"(-?[0-9]{1,10})(?:\.0)?", str(value).strip())
    return int(found[1]) if found else None


def an_object(value: Any, what: str) -> Fields:
    """`value` without its nulls, or an error if it is not an object."""
    if not isinstance(value, dict):
        raise InvalidInputError(f"{what} must be an object, not {_kind(value)}")
    return {key: item for key, item in value.items() if item is not None}


def objects(value: Any, what: str) -> list[Fields]:
    """A list of objects. Null is an empty list, a lone object a list of one."""
    if value is None or isinstance(value, dict):
        value = [value]
    if not isinstance(value, list):
        raise InvalidInputError(f"{what} must be a list, not {_kind(value)}")
    return [an_object(item, f"each item of {what}") for item in value if item is not None]


def _kind(value: Any) -> str:
    names = {str: "a text", list: "a list", bool: "true or false", type(None): "null"}
    return names.get(type(value), "a number")


def parse(model: type[_M], fields: Fields, skip: Skip) -> _M:
    """Validate `fields`, first removing from it, at any depth, the keys that the model lacks."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        details = error.errors(include_url=False)
    for detail in details:
        unknown = detail["type"] == "extra_forbidden"
        if unknown or detail["input"] is None:
            _remove(fields, detail["loc"])
        if unknown:
            path = ".".join(part for part in detail["loc"] if isinstance(part, str))
            skip(f"unknown key {path[:_KEY_CHARS]!r}")
    return model.parse(fields)


def _remove(value: Any, path: tuple[int | str, ...]) -> None:
    try:
        for part in path[:-1]:
            value = value[part]
    except (LookupError, TypeError):  # the field came from another spelling
        return
    if isinstance(value, dict) and path:
        value.pop(path[-1], None)
