"""Reads the tables, columns and functions that an SQL statement names."""

import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from sqlglot import exp

_CHARS_READ = 10_000
_REMEMBERED_STATEMENTS = 20_000
_DIALECTS = ("sqlite", "mysql", "postgres")
"""The tool does not say which it speaks. Between them, these read nearly any."""
_STATEMENT = re.compile(
    r"(?is)\s*(?:--[^\n]*\n\s*)*\(*(?:select\s|with\s.+?\sas\b|insert\s+(?:\w+\s+){0,2}into\s"
    r"|update\s+\S+\s+set\s|delete\s+from\s|desc(?:ribe)?\s+\S+\s*$"
    r"|(?:create|alter|drop)\s+(?:\w+\s+){0,2}(?:table|view|index)\s)"
)

# It warns of each statement that it reads only in part, and the statement is the user's.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class SqlName(NamedTuple):
    role: Literal["table", "column", "function", "database"]
    word: str
    written: str
    """With its qualifier, as in `u.email`."""
    tables: tuple[str, ...] = ()
    """For a column, those to which it may belong."""


def is_sql(value: object) -> bool:
    return isinstance(value, str) and len(value) <= _CHARS_READ and bool(_STATEMENT.match(value))


@lru_cache(_REMEMBERED_STATEMENTS)
def read_sql(text: str) -> tuple[SqlName, ...]:
    """In lower case. What the statement itself defines, such as an alias, is left out."""
    import sqlglot  # it takes a tenth of a second, and many agents have no database

    for dialect in _DIALECTS:
        try:
            trees = sqlglot.parse(text.casefold(), dialect=dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        return tuple(dict.fromkeys(_names([tree for tree in trees if tree])))
    return ()


def _names(trees: "list[exp.Expr]") -> Iterator[SqlName]:
    from sqlglot import exp

    nodes = [node for tree in trees for node in tree.walk(bfs=False)]
    made = {node.alias for node in nodes if isinstance(node, exp.CTE)}
    for creation in (node for node in nodes if isinstance(node, exp.Create)):
        made.update(table.name for table in creation.this.find_all(exp.Table))
    aliases = {
        node.alias
        for node in nodes
        if isinstance(node, exp.Alias | exp.ColumnDef) and node.alias != node.this.name
    }
    for node in nodes:
        if isinstance(node, exp.Table) and node.name and node.name not in made:
            yield SqlName("table", node.name, node.name)
            if node.db:
                yield SqlName("database", node.db, node.db)
        elif isinstance(node, exp.Anonymous):
            yield SqlName("function", node.name, node.name)
        elif isinstance(node, exp.Schema) and isinstance(node.parent, exp.Insert):
            listed = (each.name for each in node.expressions)
            yield from (SqlName("column", name, name, (node.this.name,)) for name in listed)
        elif isinstance(node, exp.Column) and not node.is_star:
            tables = _owners(node)
            if tables and made.isdisjoint(tables) and (node.table or node.name not in aliases):
                written = ".".join(filter(None, [node.table, node.name]))
                yield SqlName("column", node.name, written, tables)


def _owners(column: "exp.Column") -> tuple[str, ...]:
    """Nothing, if the column may come from a subquery."""
    from sqlglot import exp

    statements = (exp.Select, exp.Update, exp.Delete)
    scope: exp.Expr | None = column
    while scope := scope and scope.find_ancestor(*statements):
        clauses = [scope.args.get("from_") or scope.args.get("from"), *scope.args.get("joins", [])]
        sources = [clause.this for clause in clauses if clause] + [scope.this] * bool(scope.this)
        if column.table:
            sources = [each for each in sources if each.alias_or_name == column.table]
        if sources:
            plain = all(isinstance(each, exp.Table) for each in sources)
            return tuple(sorted({each.name for each in sources})) if plain else ()
    return ()
