"""A tool's adapter, run on what the real tool once printed.

A recording that is missing is made with the real tool, which scripts/components installs.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from ratchet.settings.load import Settings
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.runner import Selection
from ratchet_ecosystems.registry import checkers_of
from ratchet_gates.testing.run import run_tests
from ratchet_sandbox.protocol import HOST, Outcome
from ratchet_workspace.kept.copies import Copies
from tests.support.direct.environments import environment
from tests.support.places import CACHE, ROOT
from tests.support.projects import TOOLCHAIN_PATH

RECORDINGS = ROOT / "tests/ratchet_ecosystems/recordings"


async def diagnostics(tool, recording, language, state, scratch):
    project = environment(language, tools=(tool,))
    (checker,) = checkers_of(project)
    with _Recorded(recording, scratch) as sandbox:
        executor = Executor(
            sandbox, Settings(), scratch, scratch, {}, Copies.of(state, scratch / "spares")
        )
        async with executor.copy(state) as tree:
            return await checker.check(executor, tree, project, state.base)


async def results(tool, recording, language, state, scratch):
    project = environment(language, (tool,), versions={tool.split()[0]: "99.0.0"})
    with _Recorded(recording, scratch, keeps_reports=True) as sandbox:
        executor = Executor(
            sandbox, Settings(), scratch, scratch, {}, Copies.of(state, scratch / "spares")
        )
        return await run_tests(executor, [project], state, Selection(60, 300))


class _Recorded:
    """A sandbox that answers each command with the next outcome in its file."""

    name, system = "recorded", HOST

    def __init__(self, name, scratch, keeps_reports=False):
        self._file = RECORDINGS / f"{name.replace(' ', '-')}.json"
        self._scratch, self._keeps_reports = scratch, keeps_reports
        self._is_new = not self._file.exists()
        self._steps = [] if self._is_new else json.loads(self._file.read_text())

    def __enter__(self):
        return self

    def __exit__(self, fault, *_):
        if self._is_new and not fault:
            self._file.write_text(json.dumps(self._steps, indent=1, ensure_ascii=False) + "\n")
            pytest.fail(f"Recorded {self._file}. Read it before you commit it.")

    def root(self, tree):
        return tree.copy

    async def run(self, command):
        if self._is_new:
            self._steps.append(step := self._record(command))
        else:
            step = self._steps.pop(0)

        def text(lines):
            return "\n".join(lines).replace("/REPO", str(command.tree.copy))

        for name, lines in step["reports"].items():
            (command.writable[0] / name).write_text(text(lines))
        return Outcome(step["status"], text(step["stdout"]), text(step["stderr"]), 1)

    def _record(self, command):
        copy, modules = command.tree.copy, CACHE / "node/node_modules"
        places = {copy: "/REPO", self._scratch: "/SCRATCH", CACHE: "/TOOLS", Path.home(): "/HOME"}

        def lines(text):
            for place, name in places.items():
                text = text.replace(str(place), name)
            return text.split("\n")

        def reports():
            return set(command.writable[0].iterdir()) if self._keeps_reports else set()

        if (copy / "package.json").exists():
            (copy / "node_modules").symlink_to(modules)
        env = {**os.environ, "PATH": f"{modules}/.bin:{TOOLCHAIN_PATH}", **command.env}
        env.pop("RUST_BACKTRACE", None)  # A sandbox would not pass it on.
        handed = reports()
        done = subprocess.run(command.argv, cwd=copy, env=env, capture_output=True, text=True)
        return {
            "status": done.returncode,
            "stdout": lines(done.stdout),
            "stderr": lines(done.stderr),
            "reports": {file.name: lines(file.read_text()) for file in reports() - handed},
        }
