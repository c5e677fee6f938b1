"""Ratchet installed outside its checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.places import ROOT
from tests.support.repository import FIX, committed_copy

pytestmark = pytest.mark.real(component="install")
UV = Path(sys.executable).with_name("uv")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_agent_run_works_when_installed_from(origin, calc, model, tmp_path):
    checkout = committed_copy(tmp_path / "checkout")
    source = f"git+{checkout.as_uri()}"
    if origin == "wheel":
        subprocess.run([UV, "build", "--quiet", "--out-dir", tmp_path, checkout], check=True)
        source = next(tmp_path.glob("*.whl"))
    home = tmp_path / "installed"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    pins = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run([UV, "pip", "install", "--quiet", "--python", home, *pins, source], check=True)
    model.says(FIX)
    command = [home / "bin/agent", "run", "--task=fix-add", "--json"]
    done = subprocess.run(command, cwd=calc.path, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "accepted")
    assert "Warning" not in done.stderr
    subprocess.run([home / "bin/agent", "init"], cwd=calc.path, check=True)
    assert list(home.glob("lib/*/site-packages/ratchet_cli/n8n/run.json"))
