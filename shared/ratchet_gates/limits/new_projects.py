"""The projects that a patch founds, and the files that set them up."""

from collections.abc import Iterable
from fnmatch import fnmatch

from ratchet_repo.paths import folders_above, joined, name_of
from ratchet_repo.projects.changes import ecosystem_of
from ratchet_repo.projects.probe import Project, probe
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.syntax import Syntax
from ratchet_repo.syntax.languages import LANGUAGES, family_of

# They say where packages come from, which stays the trusted commit's to say.
_SOURCES = (".npmrc", ".yarnrc*", "bunfig.toml", "pnpm-workspace.yaml")


def founded_in(state: Snapshot) -> list[Project]:
    """Those with a new manifest, where the base has nothing of their language to be judged by."""
    if not any(ecosystem_of(path) and not state.base.has(path) for path in state.edited):
        return []
    return [project for project in probe(state) if _is_new(project, state.base)]


def set_up_of(projects: Iterable[Project], state: Snapshot) -> set[str]:
    """Their own manifests and settings. The base has none that these could weaken."""
    return {
        path
        for project in projects
        for path in state.edited
        if project.holds(path) and not state.base.has(path) and _sets_up(_syntax(project), path)
    }


def _syntax(project: Project) -> Syntax:
    return next(syntax for syntax in LANGUAGES if syntax.family == project.language)


def _is_new(project: Project, base: Snapshot) -> bool:
    above = folders_above(project.outer("manifest"))
    markers = (joined(home, name) for home in above for name in _syntax(project).packaging.markers)
    code = (path for path in base.paths if family_of(path) == project.language)
    return not any(map(base.has, markers)) and not any(map(project.holds, code))


def _sets_up(syntax: Syntax, path: str) -> bool:
    packaging, name = syntax.packaging, name_of(path).lower()
    own = (*packaging.tool_configs, *packaging.manifests, *packaging.locks, *syntax.tests.support)
    is_own = packaging.is_dependency_list(path) or any(fnmatch(name, n.lower()) for n in own)
    return is_own and not any(fnmatch(name, pattern) for pattern in _SOURCES)
