"""Schemathesis on every route of `agent up`, with no network and only one folder to write to."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.real(component="fuzzing")
SCRIPT = """
agent up >up.log 2>&1 &
until grep -q ^Ready up.log; do kill -0 $! || exit; sleep 0.2; done
for port in 8710 8711 8712 8713 8714 8715; do
  schemathesis run "http://127.0.0.1:$port/openapi.json" --header "Authorization: Bearer $AGENT_TOKEN" \\
    --phases fuzzing --mode all --max-examples 15 --seed 1 --no-color --no-shrink --suppress-health-check all \\
    --checks not_a_server_error,response_schema_conformance || status=1
done
exit ${status:-0}
"""
# 503 is how a service says that something it needs, such as Ollama, is away.
CONFIG = '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", "503"]\n'


def test_no_request_makes_a_service_crash_or_break_its_schema(tmp_path, home):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    walls = "--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/"
    rooms = "--dev", "/dev", "--proc", "/proc", "--bind", tmp_path, tmp_path
    env = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "AGENT_HOME": home}
    env |= {"HOME": tmp_path, "TMPDIR": tmp_path, "AGENT_TOKEN": "a-token-for-fuzzing"}
    command = ["bwrap", *walls, *rooms, "sh", "-c", SCRIPT]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    log = (tmp_path / "up.log").read_text()
    assert (done.returncode, "Traceback" in log) == (0, False), done.stdout + done.stderr + log
    assert done.stdout.count(" generated, ") == 6
