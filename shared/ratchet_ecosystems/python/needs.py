"""What a Python project's tests and checks need installed, going by its own files."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from itertools import pairwise
from typing import Any

from ratchet.errors import EnvironmentFault
from ratchet_ecosystems.base.recipe import job_for
from ratchet_repo.manifests import document, strings, table, tables
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.projects.file_roles import is_test
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.commands import tox_sections, words_of
from ratchet_repo.syntax.python.packaging import django_home
from ratchet_repo.syntax.python.requirements import (
    canonical,
    is_requirements_file,
    listed_requirements,
    python_declared,
    python_manifests,
)

FOREIGN = r"\b(npm|npx|pnpm|yarn|bunx?|nr|node|vitest|jest|mocha|turbo|nx|cargo|go|mvn|gradlew?)\b"
FOR_TESTS = re.compile("test", re.I)
FOR_WORK = re.compile("test|dev|lint|typ|check|style|format|mypy|^(local|ci)$", re.I)
_NEVER = re.compile(r"doc|min$|minim|lowest|oldest", re.I)
_ONLY_FOR_CI = re.compile(
    r"pip|uv|wheel|build|twine|poetry|pdm|hatch|pipenv|pipx|virtualenv|pre-commit|codecov|coveralls"
    r"|[tn]ox(-.*)?"
)
_NAMES_A_GROUP = ("--extra", "--extras", "-E", "--group", "-G", "--with")
_URL = re.compile(r"(?:-e +)?([a-z+]+://.*?(?:#egg=([\w.-]+).*|/([\w.-]+?)(?:\.git)?(?:@[^/]*)?))")
_FIND_LINKS = re.compile(r"^\s*(?:-f|--find-links)[ =]+(\S+)", re.M)
_PATH = re.compile(
    r"(?:-e +)?(?:[\w.-]+ *@ *)?(?:file:(?:///\$?\{\w+\}/)?|(?=\.))([^\[#]*)(?:\[(.*)\])?.*"
)


@dataclass
class Needs:
    """Gathers requirements, following the repository's own projects and included files."""

    snapshot: Snapshot
    requirements: set[str] = field(default_factory=set)
    projects: dict[str, None] = field(default_factory=dict)  # The repository's own, by folder.
    files: dict[str, None] = field(default_factory=dict)  # The manifests that were read.
    wheels: dict[str, str] = field(default_factory=dict)  # Committed ones' paths, by name.
    groups: set[tuple[str, str]] = field(default_factory=set)  # Each with its manifest first.

    def add_project(self, folder: str, extras: Iterable[str] = ()) -> None:
        self.projects[folder] = None
        for name in ("pyproject.toml", "setup.cfg", "setup.py"):
            for group in ("", *extras):
                self.add_group(joined(folder, name), group)
            for path in _dynamic_lists(self.snapshot, joined(folder, name)):
                self.add(f"-r {path}", folder)

    def add_group(self, path: str, group: str) -> None:
        if self.snapshot.has(path) and (path, group) not in self.groups:
            self.groups.add((path, group))
            self._add_file(path)
            for own, requirement in python_declared(self.snapshot, path):
                if canonical(own) == canonical(group) or is_requirements_file(path):
                    self.add(requirement, folder_of(path))

    def add(self, requirement: str, folder: str) -> None:
        name, extras = canonical(requirement), re.findall(r"^[\w.-]+ *\[(.*?)\]", requirement)
        if included := re.fullmatch(r"-r *(\S+)", requirement):
            self._add_list(_inside(folder, included[1]))
        elif requirement.endswith(".whl") and self.snapshot.has(
            wheel := _inside(folder, requirement)
        ):
            self.requirements.add(self._add_wheel(wheel))
        elif path := _PATH.fullmatch(requirement):
            home = "" if is_requirements_file(folder + "/x.txt") else folder
            self.add_project(self._local(_inside(home, path[1].strip())), _names(path[2] or ""))
        elif name and (own := self._own(name, folder)) is not None:
            self.add_project(own, _names("".join(extras)))
        elif url := _URL.fullmatch(requirement):
            self.requirements.add(f"{url[2] or url[3]} @ {url[1]}")
        elif name:
            self.requirements.add(requirement)

    def _add_file(self, path: str) -> None:
        self.files[path] = None
        for linked in _FIND_LINKS.findall(self.snapshot.text(path)):
            homes = (_inside(folder_of(path), linked), _inside("", linked))
            for file in self.snapshot.paths:
                if file.endswith(".whl") and folder_of(file) in homes:
                    self._add_wheel(file)

    def _add_wheel(self, path: str) -> str:
        name = canonical(name_of(path).partition("-")[0])
        self.wheels[name] = path
        return name

    def _add_list(self, path: str) -> None:
        if (path, "") not in self.groups and self.snapshot.has(path):
            self.groups.add((path, ""))
            self._add_file(path)
            for requirement in listed_requirements(self.snapshot.text(path)):
                self.add(requirement, folder_of(path))

    def _own(self, name: str, folder: str) -> str | None:
        """One of the repository's own projects is never asked of an index."""
        for home in folders_above(joined(folder, ".")):
            sources = table(
                document(self.snapshot, joined(home, "pyproject.toml")), "tool", "uv", "sources"
            )
            for key, source in sources.items():
                path = next(iter(tables(source)), table(source)).get("path", "")
                if canonical(key) == name and path and not str(path).endswith(".whl"):
                    return self._local(_inside(home, str(path)))
        manifests = (p for p in self.snapshot.paths if name_of(p) == "pyproject.toml")
        homes = (folder_of(path) for path in manifests if not is_test(self.snapshot, path))
        return next((home for home in homes if own_name(self.snapshot, home) == name), None)

    def _local(self, folder: str) -> str:
        if not any(
            self.snapshot.has(joined(folder, n))
            for n in ("pyproject.toml", "setup.py", "setup.cfg")
        ):
            if not folder:
                return folder
            raise EnvironmentFault(
                f"The dependency at {folder} is no project of this repository, so it cannot be "
                "installed. Make a .venv that has it."
            )
        return folder


def needs_of(snapshot: Snapshot, project: Project, groups: re.Pattern[str]) -> Needs:
    """With the groups that match, and those that CI and tox ask for."""
    needs, folder = Needs(snapshot), project.folder
    named, installs = _asked_for(snapshot, project)
    root = workspace_root(snapshot, folder)
    homes = [folder, *(_members(snapshot, root) if root == folder else ())]
    for home in homes:
        needs.add_project(home)
    around = [root, django_home(snapshot, folder) or folder]
    manifests = [
        path
        for home in dict.fromkeys([*homes, *around])
        for path in python_manifests(snapshot, home)
    ]
    for path in manifests or python_manifests(snapshot, ""):
        for group in dict.fromkeys(group for group, _ in python_declared(snapshot, path)):
            is_asked = not group or canonical(group) in named
            if is_asked or (("*" in named or groups.search(group)) and not _NEVER.search(group)):
                needs.add_group(path, group)
    for requirement in (*installs, *project.overrides.install):
        needs.add(requirement, folder)
    return needs


def own_name(snapshot: Snapshot, folder: str) -> str:
    return canonical(str(metadata(snapshot, folder).get("name", "")))


def metadata(snapshot: Snapshot, folder: str) -> dict[str, Any]:
    found = document(snapshot, joined(folder, "pyproject.toml"))
    return table(found, "tool", "poetry") | table(found, "project")


def workspace_root(snapshot: Snapshot, folder: str) -> str:
    return next(
        (h for h in folders_above(joined(folder, ".")) if folder in _members(snapshot, h)), folder
    )


def _members(snapshot: Snapshot, root: str) -> list[str]:
    listed = table(document(snapshot, joined(root, "pyproject.toml")), "tool", "uv", "workspace")
    homes = (
        [folder_of(path) for path in snapshot.paths if name_of(path) == "pyproject.toml"]
        if listed
        else []
    )

    def is_under(key: str, home: str) -> bool:
        globs = (_inside(root, glob) for glob in strings(listed.get(key)))
        return any(fnmatch(home, glob) and home.count("/") == glob.count("/") for glob in globs)

    return [home for home in homes if is_under("members", home) and not is_under("exclude", home)]


def _asked_for(snapshot: Snapshot, project: Project) -> tuple[set[str], list[str]]:
    """The groups, with `*` for all, and the requirements that the tests get in CI and tox."""
    tox = tox_sections(snapshot, project.folder)[0]
    named = {
        n
        for key in ("extras", "dependency_groups")
        for line in strings(tox.get(key))
        for n in _names(line)
    }
    installs = [line for line in strings(tox.get("deps")) if not re.match(r"[\w{},!-]+: ", line)]
    installs = [re.sub(r"\{tox_?(inidir|root)\}/?", "", line) for line in installs]
    steps = job_for(snapshot, project, FOREIGN).steps
    for words in (
        words_of(step.run.replace("=", " ") if "pip" not in step.run else step.run)
        for step in steps
    ):
        named |= {"*"} if "--all-extras" in words else set()
        named |= {
            n for flag, value in pairwise(words) if flag in _NAMES_A_GROUP for n in _names(value)
        }
        if "install" in words and re.search(r"\bpip3?\b", " ".join(words)):
            installs += _installed_by_pip(words[words.index("install") :])
    wanted = [line for line in installs if not _ONLY_FOR_CI.fullmatch(canonical(line))]
    return named, [line for line in wanted if not re.search(r"[{$*]|~=$|==$", line)]


def _installed_by_pip(words: Iterable[str]) -> Iterator[str]:
    """Only pytest's plugins by name, since CI may have another index for the rest."""
    for before, word in pairwise(words):
        if before == "-r":
            yield f"-r {word}"
        elif word.startswith((".[", "pytest")):
            yield word


def _dynamic_lists(snapshot: Snapshot, path: str) -> list[str]:
    dynamic = table(document(snapshot, path), "tool", "setuptools", "dynamic", "dependencies")
    return strings(dynamic.get("file")) if path.endswith(".toml") else []


def _names(text: str) -> list[str]:
    return [canonical(name) for name in re.findall(r"\w[\w.-]*", text)]


def _inside(folder: str, path: str) -> str:
    found = posixpath.normpath(posixpath.join(folder, path))
    return "" if found == "." else found
