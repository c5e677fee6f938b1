"""The test and check commands."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ratchet_ecosystems.base.by_hand import ByHand, way_to
from ratchet_ecosystems.base.checker import Call
from ratchet_ecosystems.python.by_hand.install import install_lines
from ratchet_ecosystems.python.checks import hooks_arguments, mypy_scope
from ratchet_ecosystems.python.collection import collecting_options
from ratchet_ecosystems.python.environment import PythonEnvironment, as_python
from ratchet_ecosystems.python.unittest_runner import django_command
from ratchet_repo.paths import folder_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.packaging import DJANGO, UNITTEST, unittest_files

_CHECKS = {
    "ruff": ("ruff", "check"),
    "ruff format": ("ruff", "format", "--check"),
    "black": ("black", "--check"),
    "flake8": ("flake8",),
}
_MOST_NAMED = 8


def python_by_hand(call: Call, checkout: Path) -> ByHand:
    python, trusted = as_python(call.environment), call.base
    programs = python.interpreter.program.parent
    install: Sequence[str] = ()
    if python.installer:
        install, start = install_lines(trusted, python)
    elif programs.is_relative_to(checkout):
        start = shlex.quote(way_to(str(programs.relative_to(checkout)), python.folder)) + "/"
    else:
        start = ""
    commands = {
        "pytest": ("python", "-m", "pytest", *collecting_options(trusted, python)),
        UNITTEST: ("python", "-m", "unittest", *_unittest_scope(trusted, python)),
        DJANGO: ("python", *django_command(trusted, python)),
        "mypy": ("mypy", *mypy_scope(call)),
        "pyright": ("pyright",),
        **{
            tool: (*words, *hooks_arguments(call, tool), *python.targets.get(tool, (".",)))
            for tool, words in _CHECKS.items()
        },
    }

    def step(line: str) -> str:
        is_ours = (programs / line.partition(" ")[0]).is_file() and not line.startswith("/")
        return start + line if is_ours else line

    roots = [way_to(root, python.folder) for root in python.import_roots if root[:1] != "/"]
    is_installed = any(own.title for own in python.build)
    return ByHand(
        install,
        {tool: [_started(python, tool, words, start)] for tool, words in commands.items()},
        step,
        {"PYTHONPATH": ":".join(roots)} if roots and not is_installed else {},
    )


def _started(python: PythonEnvironment, tool: str, words: Sequence[str], start: str) -> str:
    """A checker has the version and the files that pre-commit gives it."""
    hook, is_pinned = python.hooks.get(tool), words[0] in python.pinned
    if hook and (
        hook.files or hook.excluded or (is_pinned and (hook.dependencies or tool == "mypy"))
    ):
        return shlex.join(["uvx", "pre-commit", "run", hook.name, "--all-files"])
    if is_pinned:
        return shlex.join(["uvx", f"{words[0]}@{python.versions[words[0]]}", *words[1:]])
    return start + shlex.join(words)


def _unittest_scope(trusted: Snapshot, python: PythonEnvironment) -> list[str]:
    files = [python.inner(path) for path in unittest_files(trusted, python.folder)]
    folders = sorted(set(map(folder_of, files)))
    is_one_folder = len(files) > _MOST_NAMED and len(folders) == 1
    return ["discover", "-s", folders[0] or "."] if is_one_folder else files
