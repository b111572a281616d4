"""Where a client finds rules besides its stack: a file, and the last copy of the blocks."""

import logging
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from thence.schemas.base import digest
from thence.schemas.errors import InvalidInputError
from thence.schemas.lessons import Playbook, Rule
from thence.schemas.rules import FILE_BYTES, RulesFile

log = logging.getLogger("thence")

GivenRules = str | os.PathLike[str] | RulesFile | Mapping[str, Any]
"""The path of a rules file, or what one holds."""


def load_rules(given: GivenRules) -> RulesFile:
    """Raises `InvalidInputError`, with the line and the cause, unless all of it is sound."""
    if not isinstance(given, str | os.PathLike):
        return RulesFile.parse(given)
    from thence.schemas.rule_files import parse_rules  # most processes have no use for YAML

    try:
        with Path(given).expanduser().open("rb") as file:
            text = file.read(FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(f"Cannot read the rules in {given}: {error.strerror}.") from None
    return parse_rules(text, os.fspath(given))


class LastCopy:
    """A namespace's blocks as any process of this home last fetched them, in THENCE_HOME/rules."""

    def __init__(self, home: Path, server: str, namespace: str) -> None:
        self._path = home / "rules" / f"{digest(server, namespace)}.json"
        self._blocks: list[Rule] = []
        self._read: bytes | None = None
        self._is_behind = False
        """The file could not be written, so this process knows better."""

    def keep(self, blocks: list[Rule]) -> None:
        if blocks == self.kept() and not self._is_behind:
            return
        self._blocks = blocks
        try:
            self._write(Playbook(revision="", rules=blocks).compact())
            self._is_behind = False
        except OSError as error:
            if not self._is_behind:
                log.warning(
                    "A process that starts in an outage will not know the blocks: %s", error
                )
            self._is_behind = True

    def kept(self) -> list[Rule]:
        try:
            if not self._is_behind and (text := self._path.read_bytes()) != self._read:
                self._read = text
                self._blocks = Playbook.model_validate_json(text, extra="ignore").rules
        except OSError:
            pass
        except ValueError:
            log.warning("The last copy of Thence's blocks is damaged: %s", self._path)
        return self._blocks

    def _write(self, text: str) -> None:
        for folder in (self._path.parent.parent, self._path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as draft:
            draft.write(text.encode())
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(self._path)
