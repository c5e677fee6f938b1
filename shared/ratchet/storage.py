"""What outlasts a crash: a service's SQLite file with its migrations, and whole files."""

import fcntl
import os
import secrets
import shutil
import sqlite3
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

import aiosqlite
from tenacity import retry, retry_if_exception_message, stop_after_delay, wait_random

from ratchet.concurrency import off_loop
from ratchet.errors import EnvironmentFault

Migration = Sequence[str]
"""The statements that take a database from one version to the next. Never edit a released one."""


@asynccontextmanager
async def open_database(
    path: Path, migrations: Sequence[Migration]
) -> AsyncIterator[aiosqlite.Connection]:
    """Open in autocommit mode: a statement is on disk once it returns."""
    try:
        await off_loop(_migrate, path, migrations)
    except (OSError, sqlite3.Error) as error:
        raise EnvironmentFault(f"Cannot open {path}: {error}. Check AGENT_HOME.") from error
    async with aiosqlite.connect(path, isolation_level=None, timeout=30) as database:
        database.row_factory = sqlite3.Row
        await database.execute("PRAGMA secure_delete = ON")  # A patch may have held a secret.
        yield database


@asynccontextmanager
async def transaction(database: aiosqlite.Connection) -> AsyncIterator[None]:
    """All of the block's statements, or none. Nothing else may use the connection meanwhile."""
    try:
        await database.execute("BEGIN IMMEDIATE")
        yield
        await database.commit()
    except BaseException:
        await database.rollback()
        raise


def replace_file(file: Path, data: bytes) -> None:
    """It keeps its mode. A crash or a full disk leaves the old content."""
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("xb") as output:
            if file.exists():
                shutil.copymode(file, draft)
            output.write(data)
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def only_writer(lock: Path, refusal: str) -> Iterator[None]:
    """A second one is refused at once. The lock goes with its process, however that ends."""
    with lock.open("w") as held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EnvironmentFault(refusal) from None
        yield


# Switching to WAL does not wait for a lock, so two first starts at once can collide.
@retry(
    retry=retry_if_exception_message(match=".*is locked"),
    wait=wait_random(0.02, 0.2),
    stop=stop_after_delay(30),
    reraise=True,
)
def _migrate(path: Path, migrations: Sequence[Migration]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, isolation_level=None, timeout=30)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("BEGIN IMMEDIATE")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise EnvironmentFault(f"{path} was written by a newer Ratchet. Upgrade Ratchet.")
        for migration in migrations[version:]:
            for statement in migration:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(migrations)}")
        database.execute("COMMIT")


def remove_tree(path: Path) -> None:
    """Remove a folder, even where tests took away the permission to."""
    for folder, names, _ in os.walk(path):
        for child in (Path(folder, name) for name in names):
            if not child.is_symlink():
                with suppress(OSError):
                    child.chmod(0o700)
    shutil.rmtree(path, ignore_errors=True)
