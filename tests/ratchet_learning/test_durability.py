import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.support.experiences import rows
from tests.support.places import ROOT

pytestmark = pytest.mark.real(component="runs")
WRITER = """import asyncio, itertools, sys
from ratchet.settings.load import load_settings
from ratchet_cli.host.services import hosted_learning, one_command
from tests.support.experiences import experience

async def write(http, name):
    for n in itertools.count():
        (await http.post("/v1/runs", json=experience(runId=f"{name}-{n}"))).raise_for_status()
        print(f"{name}-{n}", flush=True)

async def main():
    async with hosted_learning(one_command(load_settings())) as http:
        await asyncio.gather(*(write(http, f"{sys.argv[1]}{n}") for n in range(3)))

asyncio.run(main())
"""


def test_writers_in_three_processes_are_killed_and_nothing_acknowledged_is_lost(home):
    options = {"stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
    with ExitStack() as exits:
        commands = ([sys.executable, "-c", WRITER, name] for name in "abc")
        writers = [exits.enter_context(subprocess.Popen(c, **options)) for c in commands]
        for writer in writers:
            exits.callback(writer.kill)
        acknowledged = [writer.stdout.readline().strip() for writer in writers for _ in range(40)]
        for writer in writers:
            assert writer.poll() is None
            writer.kill()
            acknowledged += writer.stdout.read().split("\n")[:-1]
    whole = "SELECT run FROM signals JOIN model_router USING (run) GROUP BY run HAVING COUNT(*) = 4"
    assert set(rows(home, whole)) == set(rows(home, "SELECT id FROM runs"))
    assert set(acknowledged) <= {run for (run,) in rows(home, whole)}
