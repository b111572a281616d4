"""GeoQuery: people's questions about a small database, one `sql` tool and three tries."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.agents.episodes import Environment, Task, ToolError
from thence import ToolCall

TRIES = 3
MOST_INSTRUCTIONS = 20_000_000
"""Of SQLite's virtual machine, after which a query is cut off. A clock would not be repeatable."""

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION}
_QUERY = re.compile(r"\bSELECT\b.*?(?=;|```|\n\n|\Z)", re.DOTALL)
_AS_A_CALL = re.compile(r'sql\((?:query=)?"(.*?)(?:"\)|\Z)', re.DOTALL)

Rows = frozenset[tuple[object, ...]]


@dataclass
class _Question:
    """The first query that runs is the answer. The model is never told whether it was right."""

    database: sqlite3.Connection
    wanted: Rows
    found: Rows | None = None

    @property
    def tools(self) -> Mapping[str, Callable[..., str]]:
        return {"sql": self.sql}

    @property
    def over(self) -> bool:
        return self.found is not None

    @property
    def right(self) -> bool:
        return self.found == self.wanted

    def sql(self, query: str) -> str:
        try:
            rows = self.database.execute(query).fetchall()
        except sqlite3.Error as error:
            raise ToolError(str(error)) from None
        self.found = frozenset(rows)
        return json.dumps(rows[:20], default=repr)


def environment(folder: Path) -> Environment:
    script = (folder / "database.sql").read_text(encoding="utf-8")

    def tasks(name: str, solutions: list[ToolCall]) -> list[Task]:
        lines = (folder / name).read_text(encoding="utf-8").splitlines()
        return [
            Task(each["question"], partial(_scene, script, each["rows"]), solutions[at : at + 1])
            for at, each in enumerate(map(json.loads, lines))
        ]

    instructions = (
        "You answer questions about US geography with the sql tool, which runs one SQLite query."
        f" The tables are:\n{_tables(script)}\n"
        "Reply with only the query, starting with SELECT and ending with a semicolon."
    )
    known = Path(__file__).with_name("corrections.sql").read_text(encoding="utf-8").splitlines()
    learn = tasks("learn.jsonl", [call for line in known if (call := _read(line))])
    test, targets = tasks("test.jsonl", []), {"gain": 8, "failing": 0.7, "taught_gain": 18}
    return Environment("GeoQuery", instructions, _read, [";"], TRIES, learn, test, **targets)


def _read(reply: str) -> ToolCall | None:
    """The query, bare or written as a call of the tool."""
    call = _AS_A_CALL.search(reply)
    found = _QUERY.search(call[1] if call else reply)
    return found and ToolCall(name="sql", arguments={"query": " ".join(found[0].split())})


@contextmanager
def _scene(script: str, rows: list[list[object]]) -> Iterator[_Question]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        database.set_authorizer(lambda action, *_: int(action not in _READING))
        database.set_progress_handler(lambda: 1, MOST_INSTRUCTIONS)
        yield _Question(database, frozenset(map(tuple, rows)))


def _tables(script: str) -> str:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        rows = database.execute(
            "SELECT t.name, group_concat(c.name, ', ')"
            " FROM sqlite_master t, pragma_table_info(t.name) c GROUP BY t.name"
        )
        return "\n".join(f"{table}({columns})" for table, columns in rows)
