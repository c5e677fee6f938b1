"""Reads back the runs that have ended."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ratchet.contracts.chores import RECENT_DAYS
from ratchet.contracts.runs import Report, RunRequest, RunResult
from ratchet.service.job_store import MIGRATIONS, JobStore, StoredJob
from ratchet.settings.load import agent_home
from ratchet.storage import open_database


@dataclass(frozen=True)
class FinishedRun:
    """A run's request and report, with the way to its files."""

    request: RunRequest
    report: Report

    @property
    def id(self) -> str:
        return self.report.run_id or ""

    @property
    def patch(self) -> bytes:
        file = self.artifact("diffs.patch")
        return file.read_bytes() if file else b""

    def artifact(self, name: str) -> Path | None:
        """The name is looked for among the run's files, and never used as a path."""
        files = Path(self.report.artifacts_dir).glob("*") if self.report.artifacts_dir else ()
        return next((file for file in files if file.name == name and file.is_file()), None)


async def finished_run(store: JobStore, run_id: str) -> FinishedRun | None:
    job = await store.get(run_id)
    return _read(job) if job and job.result else None


async def recent_runs() -> list[FinishedRun]:
    """Oldest first, without trials and replays."""
    async with open_database(agent_home() / "builder.db", MIGRATIONS) as database:
        jobs = await JobStore(database).done_since(datetime.now(UTC) - timedelta(days=RECENT_DAYS))
    return [
        _read(job) for job in jobs if not (job.request.get("trial") or job.request.get("replay"))
    ]


def _read(job: StoredJob) -> FinishedRun:
    report = RunResult.model_validate(job.result).report
    return FinishedRun(RunRequest.model_validate(job.request), report)
