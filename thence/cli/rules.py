"""`thence rules`: the rules that people write, and the lessons that travel with them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thence.cli.options import AsJson, Namespace, RulesPath, open_client
from thence.cli.output import brief, count, note, print_json, safe, say
from thence.schemas.errors import InvalidInputError
from thence.schemas.examples import ExampleCall

if TYPE_CHECKING:
    from thence.schemas.rules import RulePreview, WrittenRule

rules = typer.Typer(no_args_is_help=True, help="Apply, preview and export a rules file.")

_File = Annotated[Path, typer.Argument(metavar="FILE", help="A rules file, in YAML.")]


@rules.command()
def apply(file: _File, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Make the namespace's written rules those of the file, and add its examples."""
    with open_client(namespace) as client:
        change = client.apply_rules(file)
    if as_json:
        print_json(change)
        return
    for word, ids in (
        ("added", change.added),
        ("changed", change.changed),
        ("removed", change.removed),
    ):
        for rule_id in ids:
            say(safe(f"{word} ", "dim"), rule_id)
    total = len(change.added) + len(change.changed) + change.unchanged
    examples = f" and {count(change.examples, 'example')}" * bool(change.examples)
    say(f"Applied {count(total, 'rule')}{examples} to {client.namespace}.")
    note("They bind guarded runs (guard=True, hooks, `thence proxy --guard`) from their next call.")


@rules.command()
def preview(file: _File, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Show what each rule would have done to the recorded runs. Nothing is changed."""
    with open_client(namespace) as client:
        previews = client.preview_rules(file)
    if as_json:
        print_json(previews)
        return
    for each in previews:
        say(safe(each.id, "bold"))
        show_preview(each)


@rules.command()
def export(
    markdown: Annotated[bool, typer.Option("--markdown", help="For an AGENTS.md.")] = False,
    source: RulesPath = None,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Print the written rules, with the lessons and examples that anyone may be told."""
    from thence.client.rule_sources import load_rules
    from thence.schemas.rule_writing import as_markdown, as_yaml

    if markdown and as_json:
        raise InvalidInputError("Give --markdown or --json, not both.")
    if source:
        file = load_rules(source)
    else:
        with open_client(namespace) as client:
            file = client.rules()
    if as_json:
        print_json(file.model_dump(mode="json", exclude_defaults=True))
    else:
        sys.stdout.buffer.write((as_markdown if markdown else as_yaml)(file).encode())


@rules.command()
def schema() -> None:
    """Print the JSON Schema of a rules file, for an editor."""
    from thence.schemas.rule_files import json_schema

    print_json(json_schema())


def show_preview(seen: "RulePreview") -> None:
    if not seen.calls:
        say(safe("  No recorded call is of this tool.", "yellow"))
        return
    met = f"  Met by {seen.met:,} of {count(seen.calls, 'call')} in {count(seen.runs, 'run')}"
    say(met, f": {seen.failed:,} failed and {seen.succeeded:,} succeeded." if seen.met else ".")
    if seen.runs_failed or seen.runs_succeeded:
        say(f"  Of their runs, {seen.runs_failed:,} failed and {seen.runs_succeeded:,} succeeded.")
    for each in seen.samples:
        call = ExampleCall(name=each.call.name, arguments=each.call.arguments)
        say("  - ", brief(call, 90), safe(f"  {each.call.status}, {each.run_id}", "dim"))


def write_lessons(
    path: Path, lessons: "list[WrittenRule]", pending: "list[WrittenRule]", approved: list[str]
) -> int:
    """Put lessons in a file in place of its earlier ones, and say how many. One that is `pending`
    goes in only if it is approved now, or is there already."""
    from thence.client.rule_sources import load_rules
    from thence.schemas.rule_writing import as_yaml, with_lessons

    if unknown := set(approved) - {each.id for each in pending}:
        raise InvalidInputError(f"--approve: these logs show no correlation {min(unknown)!r}.")
    old, wanted = "", set(approved)
    if path.is_file() and path.stat().st_size:
        file = load_rules(path)
        wanted |= {each.id for each in file.rules}
        try:
            old = path.read_text("utf-8-sig")
        except UnicodeError:  # UTF-16, which YAML allows
            old = as_yaml(file)
    saved = [*lessons, *(each for each in pending if each.id in wanted)]
    path.write_text(with_lessons(old, saved), "utf-8")
    return len(saved)
