"""Writes a rules file for people: as YAML for git, and as Markdown for an AGENTS.md."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, groupby
from textwrap import indent
from typing import Any

import yaml

from thence.schemas.errors import InvalidInputError
from thence.schemas.rule_files import parse_rules
from thence.schemas.rules import RulesFile, WrittenRule, for_a_prompt

_HEADER = "# Rules for Thence. One with `learned` is a lesson: delete that key to make it yours.\n"
_WIDTH = 10_000
"""A value stays on one line, where a diff shows its change best."""


class _Inline(dict[str, Any]):
    """A mapping that is written on one line."""


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    _Inline, lambda dumper, fields: dumper.represent_mapping("tag:yaml.org,2002:map", fields, True)
)


def as_yaml(file: RulesFile) -> str:
    """`parse_rules` reads it back as it was."""
    fields: dict[str, Any] = {"rules": _entries(file.rules)}
    for example in file.examples:
        calls = [_Inline(call.model_dump(mode="json", exclude_none=True)) for call in example.calls]
        fields.setdefault("examples", []).append({"task": example.task, "calls": calls})
    return _HEADER + _dumped(fields)


def with_lessons(text: str, lessons: Sequence[WrittenRule]) -> str:
    """A file's text, with these lessons in place of its own. What a person wrote stays as it is,
    comments included, and so does a lesson that they have made theirs."""
    if not text.strip():
        return as_yaml(RulesFile(rules=list(lessons)))
    old = parse_rules(text, "the file")
    is_kept = [not rule.learned or rule.action == "block" for rule in old.rules]
    kept = list(compress(old.rules, is_kept))
    new = [each for each in lessons if each.id not in {rule.id for rule in kept}]
    whole = old.model_copy(update={"rules": [*kept, *new]})
    root: Any = yaml.compose(text, yaml.SafeLoader)
    listed = next(value for key, value in root.value if key.value == "rules")
    with suppress(InvalidInputError):  # a layout that cannot be spliced is written afresh
        spliced = _spliced(text, listed.value, is_kept, new) if old.rules else ""
        if parse_rules(spliced, "the file") == whole:
            return spliced
    return as_yaml(whole)


def _spliced(text: str, items: list[yaml.Node], is_kept: list[bool], new: list[WrittenRule]) -> str:
    lines = f"{text.rstrip()}\n".splitlines(keepends=True)
    spans = [range(item.start_mark.line, _line_after(item)) for item in items]
    dropped = {at for span, keep in zip(spans, is_kept, strict=True) if not keep for at in span}
    first, end = lines[spans[0].start], spans[-1].stop
    added = indent(_dumped(_entries(new)), " " * (len(first) - len(first.lstrip()))) if new else ""
    return "".join(
        [*(each for at, each in enumerate(lines[:end]) if at not in dropped), added, *lines[end:]]
    )


def _line_after(node: yaml.Node) -> int:
    """The end of a block takes in the comments after it, so that of its last value is used."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _line_after(
            node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        )
    return int(node.end_mark.line + bool(node.end_mark.column))


def _entries(rules: Sequence[WrittenRule]) -> list[dict[str, Any]]:
    entries = [rule.model_dump(mode="json", exclude_defaults=True) for rule in rules]
    for entry in entries:
        if "when" in entry:
            entry["when"] = [_Inline(test) for test in entry["when"]]
        if "instead" in entry.get("learned", {}):
            entry["learned"]["instead"] = _Inline(entry["learned"]["instead"])
    return entries


def _dumped(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH)


def as_markdown(file: RulesFile) -> str:
    """For an AGENTS.md. Of a lesson it has only what to do: a wrong name would invite its use."""
    return "\n".join(_markdown(file)) + "\n"


def _markdown(file: RulesFile) -> Iterator[str]:
    yield "## Rules for tools"
    rules = sorted(for_a_prompt(each.as_rule() for each in file.rules), key=lambda rule: rule.tool)
    for tool, some in groupby(rules, key=lambda rule: rule.tool):
        yield f"\n### {'Every tool' if tool == '*' else _code(tool)}\n"
        lines = (_plain(r.brief) + " (Enforced.)" * (r.action == "block") for r in some)
        yield from (f"- {line}" for line in dict.fromkeys(lines))
    if file.examples:
        yield "\n## Approved examples\n"
    for example in file.examples:
        yield f"- {_plain(example.task)}"
        yield from (f"  {at}. {_code(str(call))}" for at, call in enumerate(example.calls, 1))


def _plain(text: str) -> str:
    """On one line, and with no HTML outside its code spans."""
    parts = " ".join(text.split()).split("`")
    is_code = (at % 2 and at + 1 < len(parts) for at in range(len(parts)))
    return "`".join(
        p if code else p.replace("<", r"\<") for p, code in zip(parts, is_code, strict=True)
    )


def _code(text: str) -> str:
    fence = "`" * (
        1 + max(map(len, "".join(c if c == "`" else " " for c in text).split()), default=0)
    )
    padding = " " * ("`" in text)
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}"
