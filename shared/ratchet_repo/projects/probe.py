"""Finds a repository's projects, and the tools that each is configured to use."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ratchet.errors import InputError, did_you_mean
from ratchet.settings.overrides import Package
from ratchet_repo.file_names import INSTALLED
from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.projects.file_roles import is_test, is_test_module
from ratchet_repo.projects.tool_signs import TOOLS
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.packaging import Code
from ratchet_repo.syntax.base.syntax import Syntax
from ratchet_repo.syntax.languages import DEFAULT_LANGUAGE, LANGUAGES, family_of, syntax_of

_NOT_PROJECTS = INSTALLED | {"vendor", "third_party", "fixtures", "templates"}


@dataclass(frozen=True)
class Project:
    """A folder whose code in one language is installed, tested and checked together."""

    folder: str  # Empty for the repository's root.
    language: str  # A family. Empty for a package that only its own commands check.
    tools: tuple[str, ...] = ()
    has_tests: bool = False
    overrides: Package = field(default_factory=Package)

    def holds(self, path: str) -> bool:
        return not self.folder or f"{path}/".startswith(self.folder + "/")

    def owns(self, path: str) -> bool:
        """Whether it is one of the project's own source or test files."""
        return self.holds(path) and self.language in ("", family_of(path))

    def outer(self, path: str) -> str:
        """From the project's own way of naming a file or test to the repository's."""
        return joined(self.folder, path)

    def inner(self, path: str) -> str:
        return path[len(self.folder) :].lstrip("/")

    def label(self, tool: str) -> str:
        return f"{tool} in {self.folder}" if self.folder else tool


def probe(snapshot: Snapshot, packages: Mapping[str, Package] | None = None) -> list[Project]:
    return list(snapshot.recalled(f"projects {packages!r}", lambda: _probe(snapshot, packages)))


def _probe(snapshot: Snapshot, packages: Mapping[str, Package] | None) -> list[Project]:
    paths = [path for path in snapshot.paths if _NOT_PROJECTS.isdisjoint(path.split("/"))]
    projects = [project for syntax in LANGUAGES for project in _projects(snapshot, syntax, paths)]
    for folder, package in (packages or {}).items():
        projects = list(_overridden(snapshot, projects, folder, package))
    # So that the first test can be added to a repository that has no code yet.
    runners = (name for name, t in DEFAULT_LANGUAGE.packaging.tools.items() if t.gate == "tests")
    return projects or [Project("", DEFAULT_LANGUAGE.family, (next(runners),))]


def _projects(snapshot: Snapshot, syntax: Syntax, paths: list[str]) -> Iterator[Project]:
    packaging = syntax.packaging
    files = [path for path in paths if syntax_of(path) is syntax]
    marked = {
        folder_of(path)
        for path in paths
        if name_of(path) in packaging.markers and not is_test(snapshot, path)
    }
    code = Code(marked, files, list(filter(is_test_module, files)))
    for folder in packaging.project_folders(snapshot, code):
        project = Project(folder, syntax.family)
        tests = [path for path in files if project.holds(path) and is_test(snapshot, path)]
        yield replace(
            project,
            tools=tuple(packaging.tools_of(snapshot, folder, tests)),
            has_tests=packaging.has_tests(tests, list(filter(is_test_module, tests))),
        )


def _overridden(
    snapshot: Snapshot, projects: list[Project], written: str, package: Package
) -> Iterator[Project]:
    folder = re.sub(r"^\.(/|$)", "", written.replace("\\", "/")).strip("/")
    if not any(map(Project(folder, "").holds, snapshot.paths)):
        raise InputError(f'The packages setting names "{written}", which has no committed file.')
    known = list(TOOLS)
    for tool in set(package.tools or ()).difference(known):
        hint = did_you_mean(tool, known) or " Give it as one of the package's commands."
        raise InputError(f'The packages setting names an unknown tool, "{tool}".{hint}')
    yield from (project for project in projects if project.folder != folder)
    here = {project.language: project for project in projects if project.folder == folder}
    for syntax in LANGUAGES:
        language, tools = syntax.family, syntax.packaging.tools
        project = here.get(language, Project(folder, language))
        chosen = project.tools if package.tools is None else package.tools
        own = package.model_copy(update={"commands": {}, "prepare": ()})
        if (ours := tuple(tool for tool in tools if tool in chosen)) or language in here:
            yield replace(project, tools=ours, overrides=own)
    if package.commands:
        has_tests = any(command.gate == "tests" for command in package.commands.values())
        yield Project(folder, "", tuple(package.commands), has_tests, package)
