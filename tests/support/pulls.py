"""A builder's jobs for a pull request, with a local repository as the forge."""

import asyncio
from contextlib import asynccontextmanager

from ratchet.contracts.jobs import Job
from ratchet.contracts.pushes import PushRequest, PushResult
from ratchet.contracts.runs import Remote, RunRequest, RunResult
from ratchet.service.client import JobClient
from ratchet.service.jobs import Hosting
from ratchet_cli.host.services import hosted_builder


class Pulls:
    """The pull request is the branch that is checked out, and its target is `main`."""

    def __init__(self, http, repo):
        self.http, self.repo = http, repo

    async def run(self, card=None, remote=None, **fields):
        branch = self.repo.git("branch", "--show-current").strip()
        usual = {"url": str(self.repo.path), "ref": branch, "trusted_ref": "main"}
        source = Remote(commit=self.repo.head, **usual | (remote or {}))
        request = RunRequest(remote=source, card=card or {"goals": "Add", "kind": "auto"}, **fields)
        return (await self._result("runs", RunResult, request)).report

    async def push(self, report, branch, **fields):
        signed = {"patch_sha256": report.patch_sha256, "approved_at": 1_800_000_000}
        signed |= {"run_id": report.run_id, "head": report.base_commit, "approver": "someone"}
        request = PushRequest(branch=branch, **signed, **fields)
        return (await self._result("pushes", PushResult, request)).commit

    def _result(self, route, kind, request):
        jobs = JobClient(self.http, f"/v1/{route}", Job[kind])
        return jobs.result_of(request, lambda _: asyncio.sleep(0))


@asynccontextmanager
async def pulls_of(repo, home):
    hosting = Hosting(home, "token", "http://n8n.invalid", 1, standing=True)
    async with hosted_builder(hosting, learns=True) as http:
        yield Pulls(http, repo)
