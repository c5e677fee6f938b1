import base64
import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from ratchet.contracts.jobs import Job
from ratchet.contracts.verifications import (
    BaselineRequest,
    BaselineResult,
    Verification,
    VerificationRequest,
)
from ratchet.errors import InputError
from ratchet.service.client import JobClient
from ratchet.service.jobs import Hosting
from ratchet_cli.host.services import hosted_judge
from tests.support.repository import FIX, FIXED
from tests.support.scripted_model import Fail

CARD = {"goals": ["add should add"], "tests": ["tests/test_calc.py::test_add"]}
TEST = "tests/test_calc.py::test_add"


def patch_of(repo, edits):
    with repo.edited(edits) as patch:
        return base64.b64encode(patch.encode()).decode()


class Judge:
    def __init__(self, http, repo):
        self.http, self.stages = http, []
        self.source = {"repo": str(repo.path), "card": CARD}
        self.verifications = JobClient(http, "/v1/verifications", Job[Verification])

    async def hear(self, event):
        self.stages.append(event.text)

    async def verify(self, patch, **more):
        request = VerificationRequest(**self.source | more, patch_base64=patch)
        return await self.verifications.result_of(request, self.hear)

    async def measure(self, session):
        jobs = JobClient(self.http, "/v1/baselines", Job[BaselineResult])
        return await jobs.result_of(BaselineRequest(**self.source, session=session), self.hear)


@asynccontextmanager
async def judge_of(repo, home):
    async with hosted_judge(Hosting(home, "token", "", 2, standing=False)) as http:
        yield Judge(http, repo)


@pytest.mark.anyio
async def test_a_patch_is_verified_from_its_source_and_no_callers_findings(calc, home):
    patch = patch_of(calc, FIXED)
    async with judge_of(calc, home) as judge:
        made_up = {"evidence": {"scope": "code", "provingTests": [TEST]}, "gatesRun": ["tests"]}
        body = {**judge.source, "patchBase64": patch, **made_up}
        assert (await judge.http.post("/v1/verifications", json=body)).status_code == 422
        empty = (await judge.verify("")).report
        assert (empty.verdict, empty.fault, empty.reasons) == (
            "error",
            "input",
            ("The patch is empty.",),
        )
        found = await judge.verify(patch)
    assert (found.report.verdict, found.evidence.proving_tests) == ("accepted", (TEST,))
    assert Path(found.report.artifacts_dir, "diffs.patch").read_text() == found.diff != ""


@pytest.mark.anyio
async def test_a_session_measures_its_base_once_and_leaves_nothing_behind(calc, home):
    wrong, right = patch_of(calc, {"calc.py": ("a - b", "a * b")}), patch_of(calc, FIXED)
    async with judge_of(calc, home) as judge:
        base = await judge.measure("one")
        assert {test.id: test.status for test in base.tests.results}[TEST] == "failed"
        calc.commit({"tests/test_calc.py": "def test_add():\n    pass\n"})
        first = await judge.verify(wrong, session="one")
        assert (first.report.verdict, [e.test for e in first.gates.errors]) == ("rejected", [TEST])
        assert (await judge.verify(right, session="one")).report.verdict == "accepted"
        assert judge.stages.count("Measuring the baseline") == 1
        with pytest.raises(InputError, match="another source, card or settings"):
            await judge.verify(right, session="one", card={"goals": ["Something else"]})

        request = VerificationRequest(**judge.source, session="one", patch_base64=wrong)
        under_way = await judge.verifications.submit(request)
        assert (await judge.http.delete("/v1/sessions/one")).status_code == 204
        assert (await judge.http.get(f"/v1/verifications/{under_way}")).status_code == 404
        assert not list((home / "work").iterdir())
    assert not (calc.path / ".agent/artifacts").exists()


def test_a_green_patch_is_kept_when_the_judge_model_fails_on_it(calc, model):
    model.says(FIX, Fail(400))
    ended = calc.run("--judge-model=openai/judge")
    assert (ended.status, ended.verdict, "a + b" in ended.patch) == (3, "error", True)


def test_agent_verify_loads_no_builder(calc):
    with calc.edited(FIXED) as patch:
        pass
    command = ["-X", "importtime", "-m", "ratchet_cli", "verify", "--task=fix-add", "--patch=-"]
    done = subprocess.run(
        [sys.executable, *command, "--json"],
        cwd=calc.path,
        input=patch,
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout)["verdict"] == "accepted"
    assert "ratchet_judge.verify" in done.stderr and "ratchet_builder" not in done.stderr
