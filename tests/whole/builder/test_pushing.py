"""The builder pushes an approved patch with real git, or leaves the branch alone."""

import asyncio
import base64

import pytest

from ratchet.contracts.jobs import Job
from ratchet.contracts.pushes import PushRequest, PushResult
from ratchet.contracts.runs import Remote, RunRequest, RunResult
from ratchet.errors import EnvironmentFault, InputError
from ratchet.service.client import JobClient
from ratchet.service.jobs import Hosting
from ratchet_cli.host.services import hosted_builder
from tests.support.repository import BUGGY

pytestmark = pytest.mark.anyio


async def test_a_patch_lands_once_and_only_on_the_head_that_it_was_approved_for(calc, home):
    def tip():
        return calc.git("rev-parse", "topic").strip()

    head = calc.card("other").commit().git("rev-parse", "HEAD").strip()
    calc.git("branch", "topic")
    patch = calc.write({"calc.py": BUGGY.replace("a - b", "a + b")}).git("diff")
    run = RunRequest(
        remote=Remote(url=str(calc.path), ref="topic", trusted_ref="main", commit=head),
        slug="fix-add",
        patch_base64=base64.b64encode(patch.encode()).decode(),
    )
    hosting = Hosting(home, "token", "http://n8n.invalid", 1, standing=True)
    async with (
        hosted_builder(hosting) as http,
    ):

        def outcome(path, kind, request):
            return JobClient(http, path, Job[kind]).result_of(request, lambda _: asyncio.sleep(0))

        async def push(**changes):
            usual = {"run_id": report.run_id, "branch": "topic", "head": head, "approver": "a\nb"}
            signed = {"patch_sha256": report.patch_sha256, "approved_at": 1_800_000_000}
            request = PushRequest(**usual | signed | changes)
            return (await outcome("/v1/pushes", PushResult, request)).commit

        with pytest.raises(InputError, match='Did you mean "fix-add"'):
            await outcome("/v1/runs", RunResult, run.model_copy(update={"slug": "fix-ad"}))
        report = (await outcome("/v1/runs", RunResult, run)).report
        files = f"/v1/runs/{report.run_id}/artifacts"
        assert "+    return a + b" in (await http.get(f"{files}/diffs.patch")).text
        assert (await http.get(f"{files}/%2E%2E")).status_code == 404

        for wrong in (
            {"patch_sha256": "0"},
            {"head": "0" * 40},
            {"run_id": "x"},
            {"branch": "a:b"},
        ):
            with pytest.raises(InputError):
                await push(**wrong)
        ahead = calc.git("commit-tree", "-p", head, "-m", "More", "HEAD^{tree}").strip()
        for moved in (ahead, calc.git("rev-parse", "HEAD^").strip()):
            calc.git("branch", "--force", "topic", moved)
            assert (await push(), tip()) == (None, moved)

        calc.git("branch", "--force", "topic", head)
        (lock := calc.path / ".git/refs/heads/topic.lock").touch()
        with pytest.raises(EnvironmentFault, match="AGENT_GIT_TOKEN needs write access"):
            await push()
        lock.unlink()
        assert await push() == await push() == tip() != head  # As when a killed job resumes.
    assert calc.git("diff", head, "topic") == patch
    assert calc.git("log", "-1", "--format=%P%n%(trailers)", "topic").split("\n")[:3] == [
        head,
        f"Ratchet-Run: {report.run_id}",
        "Approved-by: a b",
    ]
