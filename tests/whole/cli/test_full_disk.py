"""AGENT_HOME on a small disk of its own, which fills up in the middle of a run."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.repository import AGENT, FIX
from tests.support.services import agent_up
from tests.support.waiting import eventually, free_ports

CARD = {"goals": "add should add", "tests": "tests/test_calc.py::test_add"}


class SmallDisk:
    """It exists for one process, and is reached from here through that process's root."""

    def __init__(self, home):
        home.mkdir()
        self._home, self._pid = home, home.with_name("pid")
        walls = "--dev-bind", "/", "/", "--size", str(32 * 2**20), "--tmpfs", str(home)
        announce = "sh", "-c", 'echo $$ >"$0"; exec "$@"', str(self._pid)
        self.launcher = "bwrap", "--die-with-parent", *walls, *announce

    @property
    def path(self):
        return Path(f"/proc/{self._pid.read_text().strip()}/root{self._home}")

    def fill(self, leaving=0):
        with suppress(OSError), (self.path / "ballast").open("ab", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))
        os.truncate(self.path / "ballast", (self.path / "ballast").stat().st_size - leaving)


@pytest.fixture
def disk(home):
    return SmallDisk(home)


@pytest.mark.parametrize("leaving", [0, 2**19])
def test_a_run_says_that_the_disk_is_full_and_blames_no_patch(calc, model, disk, leaving):
    before = calc.fingerprint()
    model.answer = lambda _: disk.fill(leaving) or FIX
    command = [*disk.launcher, AGENT, "run", "--task=fix-add", "--json"]
    done = subprocess.run(command, cwd=calc.path, capture_output=True, text=True, timeout=300)
    report = json.loads(done.stdout)
    assert (done.returncode, report["verdict"]) == (3, "error"), done.stderr
    assert "is full" in report["reasons"][0] or "No space left" in report["reasons"][0]
    assert "Traceback" not in done.stderr and "has a bug" not in done.stderr
    assert calc.fingerprint() == before


def test_a_service_ends_its_run_takes_no_other_and_recovers(calc, model, disk, home, monkeypatch):
    monkeypatch.setenv("AGENT_PORT", str(free_ports(6)))
    monkeypatch.setenv("AGENT_TOKEN", "a-token-for-a-small-disk")
    (home / "token").write_text(os.environ["AGENT_TOKEN"])
    request = {"repo": str(calc.path), "card": CARD, "dryRun": True}
    with agent_up(home, disk.launcher) as (_, builder):

        def ending(run):
            job = builder.get(f"/v1/runs/{run.json()['id']}").json()
            return job["state"] not in ("queued", "running") and job

        model.answer = lambda _: disk.fill() or FIX
        first = builder.post("/v1/runs", json=request)
        ended = eventually(lambda: ending(first), 300)
        assert "is full" in json.dumps(ended) and "accepted" not in json.dumps(ended)
        disk.fill()
        refused = builder.post("/v1/runs", json=request)
        assert (refused.status_code, "is full" in refused.text) == (503, True)

        (disk.path / "ballast").unlink()
        model.answer = lambda _: FIX
        second = builder.post("/v1/runs", json=request)
        assert eventually(lambda: ending(second), 300)["result"]["report"]["verdict"] == "accepted"
        assert ending(first) == ended
        assert not list((disk.path / "work").iterdir())
