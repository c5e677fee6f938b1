"""The dependencies that manifests declare. No project code runs to find them."""

from ratchet_repo.projects.file_roles import is_configuration
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import LANGUAGES


def dependency_names(snapshot: Snapshot, path: str) -> set[str]:
    """For a manifest of any language; empty for any other file."""
    return {n for syntax in LANGUAGES for n in syntax.packaging.dependency_names(snapshot, path)}


def declared_names(snapshot: Snapshot) -> set[str]:
    """In all of the repository's manifests."""
    manifests = snapshot.where(is_configuration)
    return {name for path in manifests for name in dependency_names(snapshot, path)}


def declared_beside(base: Snapshot, state: Snapshot, path: str) -> set[str]:
    """In all of the base's manifests for the same language as this one."""
    return {
        name
        for syntax in LANGUAGES
        if syntax.packaging.dependency_names(state, path)
        for manifest in base.where(is_configuration)
        for name in syntax.packaging.dependency_names(base, manifest)
    }


def providers_of(module: str) -> set[str]:
    """The names under which an imported module may be declared."""
    return {module, *(name for syntax in LANGUAGES for name in syntax.packaging.providers(module))}


def stub_providers_of(module: str) -> set[str]:
    return {name for syntax in LANGUAGES for name in syntax.packaging.stub_providers(module)}
