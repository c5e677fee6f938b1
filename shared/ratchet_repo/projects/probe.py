"""Finds a repository's projects, and the tools that each is configured to use."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ratchet.errors import InputError, did_you_mean
from ratchet.settings.overrides import Package
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.projects.file_roles import INSTALLED, is_test, is_test_module
from ratchet_repo.projects.tool_signs import OPAQUE_SCRIPT, TOOLS, tools_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of

MANIFESTS = {
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"),
    "javascript": ("package.json",),
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
}
_NOT_PROJECTS = INSTALLED | {"vendor", "third_party", "fixtures", "templates"}


@dataclass(frozen=True)
class Project:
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
    paths = [path for path in snapshot.paths if _NOT_PROJECTS.isdisjoint(path.split("/"))]
    projects = []
    for language in MANIFESTS:
        code = [path for path in paths if family_of(path) == language]
        for folder in _folders(snapshot, language, paths, code):
            project = Project(folder, language)
            tests = [path for path in code if project.holds(path) and is_test(snapshot, path)]
            has_tests = any(map(is_test_module, tests)) if language == "python" else bool(tests)
            tools = tuple(tools_of(snapshot, language, folder, tests))
            projects.append(replace(project, tools=tools, has_tests=has_tests))
    projects = [_without_delegation(project, projects) for project in projects]
    for folder, package in (packages or {}).items():
        projects = list(_overridden(snapshot, projects, folder, package))
    # So that the first Python test can be added to a repository that has no code yet.
    return projects or [Project("", "python", ("pytest",))]


def _folders(snapshot: Snapshot, language: str, paths: list[str], code: list[str]) -> list[str]:
    marked = {
        folder_of(path)
        for path in paths
        if name_of(path) in MANIFESTS[language] and not is_test(snapshot, path)
    }
    if language in ("go", "javascript"):  # Their tools stop at a nested manifest.
        return sorted(marked) or ([""] if code and language == "javascript" else [])
    outermost = sorted(f for f in marked if not f or marked.isdisjoint(folders_above(f)))
    if language == "rust":
        return outermost
    tests = filter(is_test_module, code)
    if outermost and not any(marked.isdisjoint(folders_above(test)) for test in tests):
        nested = [folder for folder in sorted(marked) if _stands_alone(snapshot, folder, code)]
        return sorted({*outermost, *nested})
    return [""] if code else []


def _stands_alone(snapshot: Snapshot, folder: str, code: list[str]) -> bool:
    """A nested Python package with tests and pytest settings of its own."""
    settings = " ".join(snapshot.text(joined(folder, name)) for name in MANIFESTS["python"])
    has_tests = any(path.startswith(f"{folder}/") and is_test_module(path) for path in code)
    return has_tests and bool(re.search(r"\[(tool[.:])?pytest", settings))


def _without_delegation(project: Project, projects: list[Project]) -> Project:
    """A workspace's own test script only calls its members', which are run directly."""
    others = (p for p in projects if p.language == project.language and p is not project)
    if any(project.holds(other.folder) and other.has_tests for other in others):
        return replace(project, tools=tuple(t for t in project.tools if t != OPAQUE_SCRIPT))
    return project


def _overridden(
    snapshot: Snapshot, projects: list[Project], written: str, package: Package
) -> Iterator[Project]:
    folder = re.sub(r"^\.(/|$)", "", written.replace("\\", "/")).strip("/")
    if not any(map(Project(folder, "").holds, snapshot.paths)):
        raise InputError(f'The packages setting names "{written}", which has no committed file.')
    known = [tool for tools in TOOLS.values() for tool in tools]
    for tool in set(package.tools or ()).difference(known):
        hint = did_you_mean(tool, known) or " Give it as one of the package's commands."
        raise InputError(f'The packages setting names an unknown tool, "{tool}".{hint}')
    yield from (project for project in projects if project.folder != folder)
    here = {project.language: project for project in projects if project.folder == folder}
    for language, tools in TOOLS.items():
        project = here.get(language, Project(folder, language))
        chosen = project.tools if package.tools is None else package.tools
        own = Package(env=package.env)
        if (ours := tuple(tool for tool in tools if tool in chosen)) or language in here:
            yield replace(project, tools=ours, overrides=own)
    if package.commands:
        has_tests = any(command.gate == "tests" for command in package.commands.values())
        yield Project(folder, "", tuple(package.commands), has_tests, package)
