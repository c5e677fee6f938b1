"""The commands that install what Ratchet's prepare step did."""

import re
import shlex
from collections.abc import Iterator

from ratchet_ecosystems.base.by_hand import way_to
from ratchet_ecosystems.python.environment import PythonEnvironment
from ratchet_ecosystems.python.needs import FOR_TESTS, FOR_WORK, Needs, needs_of, workspace_root
from ratchet_ecosystems.python.own_install import is_installable
from ratchet_ecosystems.python.prepare import PARTLY_INSTALLED, requirements_of
from ratchet_repo.manifests import document, table
from ratchet_repo.paths import folder_of, joined
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.requirements import canonical, is_requirements_file

# By lock file: the install, the options for an extra and a group, and how a program is started.
_MANAGERS = {
    "uv.lock": ("uv sync --frozen", "--extra", "--group", "uv run --no-sync "),
    "poetry.lock": ("poetry install", "--extras", "--with", "poetry run "),
    "pdm.lock": ("pdm sync", "--group", "--group", "pdm run "),
    "Pipfile.lock": ("pipenv sync --dev", "", "", "pipenv run "),
}


def install_lines(trusted: Snapshot, python: PythonEnvironment) -> tuple[list[str], str]:
    """With the words that start a program of what it makes."""
    is_partial = any(PARTLY_INSTALLED in lapse for lapse in python.not_checked)
    wanted = needs_of(trusted, python, FOR_TESTS if is_partial else FOR_WORK)
    root = workspace_root(trusted, python.folder)
    extras, groups = _chosen(trusted, python.folder, wanted)
    if lock := next((name for name in _MANAGERS if trusted.has(joined(root, name))), ""):
        first, extra, group, start = _MANAGERS[lock]
        first += "".join(f" {extra} {name}" for name in extras if extra)
        first += "".join(f" {group} {name}" for name in groups if group)
        pip, words, covered = f"{start}pip install", [*python.overrides.install], wanted
        if lock == "uv.lock":
            first += " --all-packages" * (root == python.folder and len(wanted.projects) > 1)
            first, pip = f"{first} --python {python.release}", "uv pip install"
    else:
        first, start = f"uv venv --allow-existing --python {python.release}", ".venv/bin/"
        pip, covered = "uv pip install", Needs(trusted)
        words = list(_pip_words(python, wanted, covered, extras, groups))
    planned = requirements_of(trusted, python)[-1 if is_partial else 0]["project"]["dependencies"]
    known = set(map(canonical, covered.requirements))
    words += sorted(requirement for requirement in planned if canonical(requirement) not in known)
    return [first, *([f"{pip} {shlex.join(words)}"] if words else [])], start


def _chosen(trusted: Snapshot, folder: str, wanted: Needs) -> tuple[list[str], list[str]]:
    """The project's extras and its groups, of those that were installed."""
    manifest = document(trusted, joined(folder, "pyproject.toml"))
    poetry = table(manifest, "tool", "poetry")
    extras = {
        *table(manifest, "project", "optional-dependencies"),
        *table(poetry, "extras"),
        *(g for path, g in wanted.groups if re.search(r"setup\.(py|cfg)$", path)),
    } - {"tests_require", "setup_requires"}
    groups = {*table(manifest, "dependency-groups"), *table(poetry, "group")}
    ours = sorted({group for path, group in wanted.groups if group and folder_of(path) == folder})
    return [name for name in ours if name in extras], [name for name in ours if name in groups]


def _pip_words(
    python: PythonEnvironment, wanted: Needs, covered: Needs, extras: list[str], groups: list[str]
) -> Iterator[str]:
    """`covered` is left with what these words install."""
    trusted = wanted.snapshot
    manifest = document(trusted, python.outer("pyproject.toml"))
    if is_installable(trusted, python.folder):
        covered.add_project(python.folder, extras)
        yield from ("-e", f".[{','.join(extras)}]" if extras else ".")
    elif table(manifest, "project"):
        covered.add_project(python.folder, extras)
        yield from ("-r", "pyproject.toml", *(f"--extra={extra}" for extra in extras))
    for home in wanted.projects:
        if home != python.folder and is_installable(trusted, home):
            covered.add_project(home)
            yield from ("-e", f"./{way_to(home, python.folder)}")
    for group in filter(table(manifest, "dependency-groups").__contains__, groups):
        covered.add_group(python.outer("pyproject.toml"), group)
        yield f"--group={group}"
    for path in filter(is_requirements_file, wanted.files):
        if path not in covered.files:
            covered.add(f"-r {path}", "")
            yield from ("-r", way_to(path, python.folder))
