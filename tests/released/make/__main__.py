"""Makes a release's folder of samples, by running the Ratchet that this Python has installed.

Usage, in a checkout of the release: .venv/bin/python -m tests.released.make NAME
"""

import json
import os
import re
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from tests.released.make import cards, interfaces, settings, state
from tests.released.support.archive import pack
from tests.released.support.installation import installation
from tests.support.places import ROOT


def make(samples, work, monkeypatch):
    settings.snapshot(samples / "settings", work / "settings-home")
    with installation(work / "interfaces", monkeypatch) as empty, monkeypatch.context() as own:
        interfaces.snapshot(samples, empty, own)
        cards.snapshot(samples, empty.repo)
    workflows = (json.loads(file.read_text()) for file in sorted(ROOT.glob("n8n/*.json")))
    lines = (json.dumps(workflow, separators=(",", ":")) + "\n" for workflow in workflows)
    (samples / "workflows.jsonl").write_text("".join(lines))
    with installation(work / "state", monkeypatch) as used:
        state.fill(used)
        pack(used.root, samples / "state", used.placeholders)
    local = "|".join(map(re.escape, map(str, (work, sys.prefix, sys.base_prefix, Path.cwd()))))
    for file in filter(Path.is_file, samples.rglob("*")):
        found = re.search(rf"{local}|127\.0\.0\.1:\d{{5}}", file.read_text("latin-1"))
        assert not found, f"{file.relative_to(samples)} holds {found[0]}, which is this machine's."


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if (folder := Path(__file__).parents[1] / sys.argv[1]).exists():
        sys.exit(f"{folder} exists, and a release's samples are never made again.")
    with (
        tempfile.TemporaryDirectory() as work,
        pytest.MonkeyPatch.context() as monkeypatch,
        socket.socket() as no_engine,
    ):
        no_engine.bind(("127.0.0.1", 0))
        for name in os.environ.keys() - {"PATH", "HOME", "LANG"}:
            monkeypatch.delenv(name)
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{no_engine.getsockname()[1]}")
        make(Path(work, "samples"), Path(work).resolve(), monkeypatch)
        shutil.copytree(Path(work, "samples"), folder)


main()
