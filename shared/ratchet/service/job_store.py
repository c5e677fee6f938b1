"""Jobs and their events on disk."""

import asyncio
import json
import re
import secrets
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import aiosqlite

from ratchet.contracts import Contract
from ratchet.contracts.jobs import (
    UNFINISHED,
    Event,
    Failure,
    JobPage,
    JobRequest,
    JobState,
    ListedJob,
)
from ratchet.storage import Migration

MIGRATIONS: tuple[Migration, ...] = (
    (
        """CREATE TABLE jobs (
            id TEXT PRIMARY KEY,
            idempotency_key TEXT UNIQUE,
            resumable INTEGER NOT NULL,
            state TEXT NOT NULL,
            request TEXT NOT NULL,
            result TEXT,
            error TEXT,
            callback_due INTEGER NOT NULL
        )""",
        """CREATE TABLE events (
            job_id TEXT NOT NULL,
            seq INTEGER NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (job_id, seq)
        ) WITHOUT ROWID""",
    ),
)
JOB_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_RETRY_SECONDS = 2
_LONGEST_LISTED = 500
# Commands keep their jobs in the same file. `resumable` marks those of the standing service.
_OUTSTANDING = "resumable AND (state IN (?, ?) OR callback_due)"
_STAGE = """(
    SELECT json_extract(body, '$.text') FROM events
    WHERE state = 'running' AND job_id = id AND json_extract(body, '$.kind') = 'stage'
    ORDER BY seq DESC LIMIT 1
)"""


@dataclass(frozen=True)
class StoredJob:
    """One row of the jobs table."""

    id: str
    state: JobState
    request: dict[str, Any]
    result: dict[str, Any] | None
    error: dict[str, Any] | None
    stage: str | None = None

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED

    def as_job(self) -> dict[str, Any]:
        """The fields of `Job`, whatever its kind of result."""
        outcome = {"result": self.result, "error": self.error}
        stage = {"stage": self.stage} if self.stage and not self.finished else {}
        identity = {"id": self.id, "state": self.state, "reference": self.request["reference"]}
        return identity | outcome | stage


class JobStore:
    """Reads and writes one job database."""

    def __init__(self, database: aiosqlite.Connection) -> None:
        self._db = database
        self._unwritten: dict[str, tuple[Any, ...]] = {}
        self.news = asyncio.Event()  # Set, and replaced, at the next event or ending.

    async def add(self, request: JobRequest, key: str | None, standing: bool) -> str:
        job_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        await self._db.execute(
            "INSERT INTO jobs VALUES (?, ?, ?, 'queued', ?, NULL, NULL, ?)",
            (job_id, key, standing, request.model_dump_json(), bool(request.callback_url)),
        )
        return job_id

    async def get(self, job_id: str) -> StoredJob | None:
        return next(iter(await self._select("id = ?", job_id)), None)

    async def with_key(self, key: str) -> StoredJob | None:
        return next(iter(await self._select("idempotency_key = ?", key)), None)

    async def done_since(self, moment: datetime) -> list[StoredJob]:
        """Oldest first. An id begins with its job's starting time."""
        return await self._select("state = 'done' AND id >= ?", f"{moment:%Y%m%d-%H%M%S}")

    async def take_over(self) -> list[tuple[str, JobState]]:
        """What a service has yet to finish or call back about, oldest first. None is running."""
        await self._db.execute(
            "UPDATE jobs SET state = 'queued' WHERE resumable AND state = 'running'"
        )
        query = f"SELECT id, state FROM jobs WHERE {_OUTSTANDING} ORDER BY rowid"
        return [(row[0], row[1]) for row in await self._db.execute_fetchall(query, UNFINISHED)]

    async def page(
        self, standing: bool, states: Sequence[JobState], before: int | None, limit: int
    ) -> JobPage:
        rows = await self._db.execute_fetchall(
            f"""SELECT rowid, id, state,
                substr(json_extract(request, '$.reference'), 1, :longest) AS reference,
                substr({_STAGE}, 1, :longest) AS stage
            FROM jobs
            WHERE resumable = :standing AND (:before IS NULL OR rowid < :before)
                AND state IN (SELECT value FROM json_each(:states))
            ORDER BY rowid DESC LIMIT :limit + 1""",
            {
                "longest": _LONGEST_LISTED,
                "standing": standing,
                "before": before,
                "states": json.dumps(states),
                "limit": limit,
            },
        )
        found = [dict(row) for row in rows]
        jobs = tuple(map(ListedJob.model_validate, found[:limit]))
        return JobPage(jobs=jobs, next=found[limit - 1]["rowid"] if found[limit:] else None)

    async def ids_where(self, field: str, value: str) -> list[str]:
        query = "SELECT id FROM jobs WHERE json_extract(request, ?) = ?"
        return [row[0] for row in await self._db.execute_fetchall(query, (f"$.{field}", value))]

    async def forget_older_than(self, days: int) -> None:
        """Never a job that is outstanding."""
        first_kept = f"{datetime.now(UTC) - timedelta(days):%Y%m%d}"
        await self._delete(f"id < ? AND NOT ({_OUTSTANDING})", first_kept, *UNFINISHED)

    async def forget_all(self, field: str, value: str) -> None:
        await self._delete("json_extract(request, ?) = ?", f"$.{field}", value)

    async def _delete(self, condition: str, *values: str) -> None:
        for table, column in (("events", "job_id"), ("jobs", "id")):
            query = f"DELETE FROM {table} WHERE {column} IN (SELECT id FROM jobs WHERE {condition})"
            await self._db.execute(query, values)

    async def begin(self, job_id: str) -> None:
        await self._db.execute("UPDATE jobs SET state = 'running' WHERE id = ?", (job_id,))

    async def end(
        self, job_id: str, state: JobState, result: Contract | None, error: Failure | None
    ) -> None:
        """While the disk is full this waits, and readers get the ending from memory."""
        ending = state, result and result.model_dump_json(), error and error.model_dump_json()
        query = "UPDATE jobs SET state = ?, result = ?, error = ? WHERE id = ?"
        while True:
            try:
                await self._db.execute(query, (*ending, job_id))
                break
            except sqlite3.OperationalError:
                self._unwritten[job_id] = ending
                self._announce()
                await asyncio.sleep(_RETRY_SECONDS)
        self._unwritten.pop(job_id, None)
        self._announce()

    async def mark_called_back(self, job_id: str) -> None:
        await self._db.execute("UPDATE jobs SET callback_due = 0 WHERE id = ?", (job_id,))

    async def add_event(self, job_id: str, event: Event) -> None:
        body = event.model_copy(update={"time": round(time.time(), 3)}).model_dump_json()
        await self._db.execute(
            "INSERT INTO events SELECT :job, COALESCE(MAX(seq), 0) + 1, :body "
            "FROM events WHERE job_id = :job",
            {"job": job_id, "body": body},
        )
        self._announce()

    def _announce(self) -> None:
        self.news.set()
        self.news = asyncio.Event()

    async def events(self, job_id: str, after: int = 0) -> list[Event]:
        rows = await self._db.execute_fetchall(
            "SELECT seq, body FROM events WHERE job_id = ? AND seq > ? ORDER BY seq",
            (job_id, after),
        )
        return [Event.model_validate(json.loads(body) | {"seq": seq}) for seq, body in rows]

    async def _select(self, condition: str, *values: str) -> list[StoredJob]:
        columns = f"id, state, request, {_STAGE}, result, error"
        rows = await self._db.execute_fetchall(
            f"SELECT {columns} FROM jobs WHERE {condition} ORDER BY rowid", values
        )
        jobs = []
        for job_id, state, request, stage, *outcome in rows:
            state, *outcome = self._unwritten.get(job_id, (state, *outcome))
            result, error = (part and json.loads(part) for part in outcome)
            jobs.append(StoredJob(job_id, state, json.loads(request), result, error, stage))
        return jobs
