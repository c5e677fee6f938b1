"""Has pytest collect what the project's own command does, and unittest's files besides."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ratchet_repo.paths import name_of
from ratchet_repo.projects.file_roles import is_test_module
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.commands import arguments_to, own_commands
from ratchet_repo.syntax.python.packaging import unittest_files

_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
_BY_DEFAULT = re.compile(r"test_.*\.py|.*_test\.py")
_KEPT = re.compile(
    r"--doctest-(modules|glob=.*)|--(ds|dc|import-mode|asyncio-mode)=.*|--benchmark-(disable|skip)"
    r"|-[cp].+"
)
_TAKES_A_VALUE = re.compile(r"-[cp]|--(ds|dc|import-mode|asyncio-mode|doctest-glob)")
_OWN_SWITCH = re.compile(r"""addoption\(\s*["'](--[\w-]+)["'],[^()]*store_true""")


def collecting_options(trusted: Snapshot, project: Project) -> list[str]:
    question = f"pytest's options in {project.folder}"
    return trusted.recalled(question, lambda: list(_options(trusted, project)))


def _options(trusted: Snapshot, project: Project) -> Iterator[str]:
    settings = "".join(trusted.text(project.outer(name)) for name in _SETTINGS)
    modules = [p for p in trusted.paths if project.owns(p) and is_test_module(p)]
    is_all_there_is = not any(_BY_DEFAULT.fullmatch(name_of(path)) for path in modules)
    found = [*unittest_files(trusted, project.folder), *(modules if is_all_there_is else ())]
    names = sorted(
        {n for n in map(name_of, found) if not _BY_DEFAULT.fullmatch(n)} - {"__init__.py"}
    )
    if names and "python_files" not in settings:
        yield f"--override-ini=python_files=test_*.py *_test.py {' '.join(names)}"
    own = next(arguments_to(own_commands(trusted, project.folder), "pytest"), ())
    conftests = (trusted.text(p) for p in trusted.paths if name_of(p) == "conftest.py")
    switches = {name for text in conftests for name in _OWN_SWITCH.findall(text)}
    whole = (
        a + "=" * a.startswith("--") + b if _TAKES_A_VALUE.fullmatch(a) and b else a
        for a, b in pairwise([*own, ""])
    )
    options = [word for word in whole if _KEPT.fullmatch(word) or word in switches]
    yield from options
    places = [
        w
        for w in own
        if any(f"{p}/".startswith(project.outer(w).rstrip("/") + "/") for p in trusted.paths)
    ]
    if places and any("doctest" in option for option in options):  # Or it would import every file.
        yield f"--override-ini=testpaths={' '.join(places)}"
