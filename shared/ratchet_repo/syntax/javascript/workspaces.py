"""Which package.json files make projects, and which project runs whose tests."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.javascript.purposes import runner_of
from ratchet_repo.syntax.javascript.scripts import opaque_steps, runner_steps

_SAMPLES = re.compile(r"(^|/)_*(examples?|samples?|demos?|playgrounds?|fixtures?|sandbox)_*(/|$)")
_OF_A_PACKAGE = ("name", "scripts", "dependencies", "devDependencies", "workspaces")
_PROJECTS = re.compile(r"""\b(?:projects|workspace)["']?\s*:\s*\[(.*)""", re.S)
_CONFIGS = {"vitest": r"vite(st)?\.(config|workspace|projects)\..*", "jest": r"jest\.config\..*"}


def is_a_project(snapshot: Snapshot, folder: str, test_modules: Sequence[str]) -> bool:
    """Not a file that only sets `type`, nor a sample that has no tests of its own to run."""
    if not (above := packages_above(snapshot, folder)):
        return True
    if _SAMPLES.search(folder[len(above[0]) :]):
        has_tests = any(path.startswith(f"{folder}/") for path in test_modules)
        return has_tests and bool(scripted_runners(snapshot, folder))
    return any(map(document(snapshot, joined(folder, "package.json")).get, _OF_A_PACKAGE))


def packages_above(snapshot: Snapshot, folder: str) -> list[str]:
    """The nearest first."""
    homes = folders_above(folder) if folder else []
    return [home for home in homes if snapshot.has(joined(home, "package.json"))]


def scripted_runners(snapshot: Snapshot, folder: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(runner_of, runner_steps(snapshot, folder)))))


def runs_its_own_tests(snapshot: Snapshot, folder: str) -> bool:
    return bool(opaque_steps(snapshot, folder)) or any(
        not is_run_from_above(snapshot, folder, runner)
        for runner in scripted_runners(snapshot, folder)
    )


def is_run_from_above(snapshot: Snapshot, folder: str, runner: str) -> bool:
    """Whether a package above runs this one's tests, with the same runner."""
    steps = [step for step in runner_steps(snapshot, folder) if runner_of(step) == runner]
    for home in packages_above(snapshot, folder):
        if runner in scripted_runners(snapshot, home):
            inner = folder[len(home) :].lstrip("/")
            globs = _projects_of(snapshot, home, runner)
            if len(steps) < 2 and any(_takes_in(glob, inner) for glob in globs):
                return not any(_takes_in(g[1:], inner) for g in globs if g.startswith("!"))
            if not (steps or _configs_in(snapshot, folder, runner)):
                return True
    return False


def _configs_in(snapshot: Snapshot, folder: str, runner: str) -> list[str]:
    pattern = _CONFIGS.get(runner, "")
    return [
        p for p in snapshot.paths if folder_of(p) == folder and re.fullmatch(pattern, name_of(p))
    ]


def _projects_of(snapshot: Snapshot, folder: str, runner: str) -> list[str]:
    """The texts in the runner's list of projects. Most configurations are code."""
    listed = table(document(snapshot, joined(folder, "package.json")), runner).get("projects")
    lists = [str(listed or "")]
    for path in _configs_in(snapshot, folder, runner):
        text = snapshot.text(path)
        found = _PROJECTS.findall(text) if ".config." in name_of(path) else [text]
        lists += [part.partition("]")[0] for part in found]
    return re.findall(r"""["'`]([^"'`\s]+)["'`]""", " ".join(lists))


def _takes_in(glob: str, folder: str) -> bool:
    path = posixpath.normpath(glob.removeprefix("<rootDir>/"))
    parts = re.sub(r"/[^/]*\.config[^/]*$", "", path).split("/")
    if "**" in parts:
        return fnmatchcase(folder, "/".join(parts))
    names = folder.split("/")
    return len(names) == len(parts) and all(map(fnmatchcase, names, parts))
