"""Installs a project itself, in each copy and with no network, so that what it generates exists."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from ratchet_ecosystems.base.environment import Step
from ratchet_ecosystems.python.interpreter import Interpreter
from ratchet_ecosystems.python.needs import metadata, own_name
from ratchet_repo.manifests import document, strings, table
from ratchet_repo.paths import joined
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.requirements import SETUP, python_declared

OWN_ENVIRONMENT = ".ratchet"  # In the project's folder.
_FOR_EDITABLES = ("editables", "wheel")  # Backends ask for these only once they run.


def is_installable(snapshot: Snapshot, folder: str) -> bool:
    manifest = document(snapshot, joined(folder, "pyproject.toml"))
    tools = table(manifest, "tool")
    switches = (("poetry", "package-mode"), ("uv", "package"), ("pdm", "distribution"))
    if any(table(tools, tool).get(key) is False for tool, key in switches):
        return False
    has_programs = table(manifest, "project").keys() & {"scripts", "entry-points"}
    return bool(
        "build-system" in manifest or has_programs or snapshot.has(joined(folder, "setup.py"))
    )


def backend_requirements(snapshot: Snapshot, folders: Iterable[str]) -> list[str]:
    found: set[str] = set()
    for folder in (folder for folder in folders if is_installable(snapshot, folder)):
        system = table(document(snapshot, joined(folder, "pyproject.toml")), "build-system")
        found |= {*(strings(system.get("requires")) or ["setuptools"]), *_FOR_EDITABLES}
        found |= {r for g, r in python_declared(snapshot, joined(folder, "setup.py")) if g == SETUP}
    return sorted(found)


def stand_in_metadata(snapshot: Snapshot, folders: Iterable[str]) -> dict[str, bytes]:
    """It answers for the version of a project that cannot be installed."""
    return {
        f"own/{name.replace('-', '_')}-0.dist-info/METADATA": (
            f"Metadata-Version: 2.1\nName: {name}\n"
            f"Version: {metadata(snapshot, f).get('version', 0)}\n"
        ).encode()
        for f in folders
        if (name := own_name(snapshot, f))
    }


def installation(folder: str, projects: Iterable[str], prepared: Path, python: Interpreter) -> Step:
    """Into an environment of the copy's own, which sees all that the prepared one has."""
    packages = f"lib/python{'.'.join(python.version.split('.')[:2])}/site-packages"
    own = shlex.quote(joined(folder, OWN_ENVIRONMENT))
    chained = (
        f"import site; site.addsitedir({str(prepared / 'env' / packages)!r})\n{prepared / 'own'}"
    )
    editable = shlex.join(word for home in projects for word in ("--editable", f"./{home}"))
    program = shlex.quote(str(python.program))
    backend = shlex.quote(str(prepared / "backend"))
    script = (
        f"uv venv --quiet --no-project --no-config --python {program} {own}",
        f"printf '%s\\n' {shlex.quote(chained)} >{own}/{packages}/~prepared.pth",
        f'PYTHONPATH={backend} PATH="$PATH":{backend}/bin uv pip install --quiet --offline '
        f"--no-config --no-sources --no-deps --no-build-isolation --python {own} {editable}",
    )
    title = f"installing the project{f' in {folder}' if folder else ''}"
    return Step(" && ".join(script), "", title, reads_tests=False)
