"""Keeps a folder as text that can be committed: SQL for a database, and a stream for git's history.

What belongs to one machine or one day is kept as a {{PLACEHOLDER}}. A name's leading dot is kept as
"dot-", so that git does not act on the samples' .git and .gitignore.
"""

import re
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

_HISTORY = "history.fast-export"
_LEFT_OUT = re.compile(r"cache|work|\.venv|\.pruned|lock|.*\.lock|.*\.db-(wal|shm)")
_OURS_IN_GIT = ("ratchet", "hooks/post-commit")


def pack(source, target, placeholders):
    for path, text in _texts(source):
        for name, value in placeholders.items():
            text = text.replace(value, f"{{{{{name}}}}}")
        file = target / re.sub(r"(^|/)\.", r"\1dot-", str(path.relative_to(source)))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")


def unpack(source, target, placeholders):
    values = placeholders | {"NOW": str(time.time()), "TODAY": today()}
    for sample in sorted(filter(Path.is_file, source.rglob("*"))):
        text = re.sub(r"\{\{([A-Z\d]+)\}\}", lambda m: values[m[1]], sample.read_text("utf-8"))
        file = target / re.sub(r"(^|/)dot-", r"\1.", str(sample.relative_to(source)))
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.name == _HISTORY:
            _import_history(file.parent, text)
        elif file.suffix == ".sql":
            with closing(sqlite3.connect(file.with_suffix(""))) as database:
                database.executescript(text)
        else:
            file.write_text(text, "utf-8")
            file.chmod(0o755 if text.startswith("#!") else 0o644)


def today():
    return f"{datetime.now(UTC):%F}"


def _texts(path):
    if not path.exists() or _LEFT_OUT.fullmatch(path.name):
        return
    if path.name.endswith(".git"):
        yield path / _HISTORY, _git(path, "fast-export", "--all")
        for name in _OURS_IN_GIT:
            yield from _texts(path / name)
    elif (path / ".git").is_dir():  # Its other files are in its history.
        yield from _texts(path / ".git")
        yield from _texts(path / ".agent/artifacts")
    elif path.is_dir():
        for inner in sorted(path.iterdir()):
            yield from _texts(inner)
    elif path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            yield path.with_suffix(".db.sql"), "".join(f"{line};\n" for line in _dump(database))
    else:
        yield path, path.read_text("utf-8")


def _dump(database):
    """Python's own dump loses the version, and cannot be loaded if it has a full-text table."""
    yield f"PRAGMA user_version = {database.execute('PRAGMA user_version').fetchone()[0]}"
    yield "BEGIN"
    kinds = dict(database.execute("SELECT name, type FROM pragma_table_list"))
    tables = []
    for name, sql in database.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL"):
        if kinds.get(name) != "shadow" and not name.startswith("sqlite_"):
            tables += [name] if name in kinds else []
            yield sql
    for table in tables:
        columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        columns = ["rowid", *columns] if kinds[table] == "virtual" else columns
        quoted = ", ".join(f"quote({column})" for column in columns)
        for row in database.execute(f"SELECT {quoted} FROM {table} NOT INDEXED"):
            yield f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(row)})"
    yield "COMMIT"


def _import_history(folder, stream):
    is_bare = folder.name != ".git"
    place = folder if is_bare else folder.parent
    _git(place, "init", "--quiet", "--template=", "--initial-branch=main", *["--bare"] * is_bare)
    _git(place, "fast-import", "--quiet", stdin=stream)
    if not is_bare:
        _git(place, "reset", "--quiet", "--hard")


def _git(folder, *args, stdin=None):
    return subprocess.check_output(["git", *args], cwd=folder, input=stdin, encoding="utf-8")
