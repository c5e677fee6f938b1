"""What has been worked out from a base's files, for this run and the next."""

import os
import pickle
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

from ratchet.text import digest

Value = TypeVar("Value")


@dataclass(frozen=True)
class Memory:
    """It only saves time. No sandbox is ever shown its folder."""

    fingerprint: str = ""  # Of the files, git-ignored ones included. Empty if it is not known.
    folder: Path | None = None
    _known: dict[object, object] = field(default_factory=dict)

    def once(self, question: object, work_out: Callable[[], Value]) -> Value:
        """In this run."""
        if question not in self._known:
            self._known[question] = work_out()
        return cast(Value, self._known[question])

    def kept(self, question: str, work_out: Callable[[], Value]) -> Value:
        """Until the files change, or Ratchet does."""
        if self.folder is None:
            return work_out()

        def stored() -> Value:
            with suppress(KeyError):
                return cast(Value, self.read(question))
            self.write(question, value := work_out())
            return value

        return self.once(question, stored)

    def read(self, question: str) -> object:
        """Raises KeyError if there is no answer."""
        with suppress(Exception):  # Absent, damaged, or of a library's earlier version.
            if self.folder:
                return pickle.loads((self.folder / _name_of(question)).read_bytes())
        raise KeyError(question)

    def write(self, question: str, answer: object) -> None:
        with suppress(OSError):
            if self.folder:
                self.folder.mkdir(exist_ok=True)
                draft = self.folder / f"draft-{secrets.token_hex(8)}"
                draft.write_bytes(pickle.dumps(answer))
                draft.replace(self.folder / _name_of(question))


def _name_of(question: str) -> str:
    return digest(f"{code_stamp()} {question}")[:32]


@cache
def code_stamp() -> str:
    """It changes with the code that reads a repository and runs its tools."""
    packages = (Path(__file__).parents[1] / f"ratchet_{n}" for n in ("repo", "ecosystems", "gates"))
    times = (
        os.lstat(f"{parent}/{name}").st_mtime_ns
        for package in packages
        for parent, _, names in os.walk(package)
        if not parent.endswith("__pycache__")
        for name in names
    )
    return f"{sys.version} {max(times)}"
