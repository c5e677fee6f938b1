"""The security gate's routes."""

import tempfile
from pathlib import Path

from fastapi import FastAPI

from ratchet.concurrency import off_loop
from ratchet.contracts.jobs import Job
from ratchet.contracts.security import CheckReport, CheckRequest, Scan, ScanRequest
from ratchet.git.remotes import fetch_pull
from ratchet.service.app import create_service
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.service.limits import require_within_limits
from ratchet.service.progress import Progress
from ratchet.settings.load import load_settings
from ratchet_security.commits import check_commits
from ratchet_security.scan import scan

__all__ = ["check_commits", "create_app"]


async def check(request: CheckRequest, progress: Progress) -> CheckReport:
    await progress.stage("Checking the pull request")
    return await off_loop(_check, request)


def _check(request: CheckRequest) -> CheckReport:
    with tempfile.TemporaryDirectory() as folder:
        git = fetch_pull(request.remote, Path(folder, "fetched"))
        return check_commits(git, "trusted", request.remote.commit, request.card)


def create_app(hosting: Hosting) -> FastAPI:
    jobs = Jobs("security", CheckRequest, check, hosting)
    app = create_service("security", hosting.token, lambda _: jobs.running())
    add_job_routes(app, "/v1/checks", jobs, CheckRequest, Job[CheckReport])

    @app.post("/v1/scans")
    async def scan_files(request: ScanRequest) -> Scan:
        """Check a patch that the caller has in hand."""
        require_within_limits(request.card)
        return await off_loop(scan, request, load_settings())

    return app
