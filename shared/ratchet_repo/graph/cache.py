"""Texts kept by a digest of what they were worked out from."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cache:
    """It only saves time, so one that is locked, full or damaged is passed over."""

    file: Path

    def get(self, keys: Iterable[str]) -> dict[str, str]:
        with suppress(OSError, sqlite3.Error), closing(self._open()) as database:
            query = "SELECT key, facts FROM files WHERE key IN (SELECT value FROM json_each(?))"
            return dict(database.execute(query, [json.dumps(list(keys))]))
        return {}

    def put(self, entries: Mapping[str, str]) -> None:
        with suppress(OSError, sqlite3.Error), closing(self._open()) as database, database:
            database.executemany("INSERT OR IGNORE INTO files VALUES (?, ?)", entries.items())

    def _open(self) -> sqlite3.Connection:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.file)
        database.execute("CREATE TABLE IF NOT EXISTS files (key TEXT PRIMARY KEY, facts TEXT)")
        return database
