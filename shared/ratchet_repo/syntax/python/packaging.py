"""Python's projects, and how one shows that it uses a tool."""

import re
from collections.abc import Sequence
from typing import Any

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import folder_of, folders_above, joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.packaging import ALWAYS, Code, Packaging, Tool, outermost
from ratchet_repo.syntax.python.commands import arguments_to, own_commands
from ratchet_repo.syntax.python.requirements import (
    LOCKS,
    canonical,
    is_requirements_file,
    python_declared,
    python_manifests,
)

UNITTEST, DJANGO = "unittest", "manage.py test"
_PRE_COMMIT = ".pre-commit-config.yaml"
_TOOLS = {
    "ruff format": Tool(
        "format",
        {
            "*ruff.toml": r"^\[format\]|^format\.",
            "pyproject.toml": r"^\[tool\.ruff\.format\]",
            "Makefile": r"ruff format",
            "tox.ini": r"ruff format",
            _PRE_COMMIT: r"id: *ruff-format",
        },
    ),
    "black": Tool("format", {"pyproject.toml": r"^\[tool\.black\]", _PRE_COMMIT: r"id: *black *$"}),
    "ruff": Tool(
        "lint",
        {
            "*ruff.toml": "",
            "pyproject.toml": r"^\[tool\.ruff\b",
            _PRE_COMMIT: r"id: *ruff(-check)? *$",
        },
    ),
    "flake8": Tool(
        "lint",
        {
            ".flake8": "",
            "setup.cfg": r"^\[flake8\]",
            "tox.ini": r"^\[flake8\]",
            _PRE_COMMIT: r"id: *flake8 *$",
        },
    ),
    "mypy": Tool(
        "types",
        {
            "*mypy.ini": "",
            "pyproject.toml": r"^\[tool\.mypy\]",
            "setup.cfg": r"^\[mypy\]",
            _PRE_COMMIT: r"id: *mypy *$",
        },
    ),
    "pyright": Tool("types", {"pyrightconfig.json": "", "pyproject.toml": r"^\[tool\.pyright\]"}),
    "pytest": Tool("tests", ALWAYS),
    UNITTEST: Tool("tests", {}),
    DJANGO: Tool("tests", {}),
}
_GATE_SECTIONS = (
    "pytest",
    "ruff",
    "mypy",
    "coverage",
    "black",
    "flake8",
    "pyright",
    "importlinter",
)
_TOOL_CONFIGS = """pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini .coveragerc ruff.toml
    .ruff.toml mypy.ini .mypy.ini .flake8 pyrightconfig.json .importlinter""".split()
_ASIDE = re.compile(r"(^|/)(tests?|examples?|demo|docs|templates?|sandbox)\w*/")
_FIXTURES = re.compile(r"(^|/)(fixtures|testdata|examples?|docs|\.\w+|_?vendor|node_modules)/")
_NAMED_AS_TESTS = re.compile(r"test\w*\.py|\w+_tests?\.py")
_UNITTESTS = re.compile(
    r"^\s*class \w+\([^)]*Test|^def load_tests\(|^\s+(async )?def test\w*\(self", re.M
)
_PYTESTS = re.compile(r"^(import|from) pytest\b|^(async )?def test_\w*\(\)", re.M)


class PythonPackaging(Packaging):
    """pyproject.toml, setuptools' files and requirements lists."""

    markers = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
    tools = _TOOLS
    osv_name = "PyPI"
    manifests = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile")
    locks = LOCKS
    program_folders = (".ratchet/bin",)
    declarations = ("pyproject.toml", "setup.cfg", "setup.py")
    tool_configs = tuple(_TOOL_CONFIGS)
    hooks = (
        r"(^|/)(conftest|sitecustomize|usercustomize)(\.py|/)"
        r"|^(src/)?(_?pytest|pluggy|unittest|doctest|ratchet_(pytest|unittest))(\.py|/)"
        r"|(^|/)\.ratchet/|\.pth$|\.(dist|egg)-info/"
    )

    def project_folders(self, snapshot: Snapshot, code: Code) -> list[str]:
        tests = code.test_modules
        homes = code.marked | _homes_of_applications(snapshot, tests)
        marked = code.marked or homes
        tops = outermost(marked)
        is_whole = tops and not any(marked.isdisjoint(folders_above(test)) for test in tests)
        tops = tops if is_whole else [""] if code.files else []
        nested = (f for f in homes if self._stands_alone(snapshot, f, tests, tops))
        return sorted({*tops, *nested})

    def has_tests(self, tests: Sequence[str], modules: Sequence[str]) -> bool:
        return bool(modules)

    def tools_of(self, snapshot: Snapshot, folder: str, tests: Sequence[str]) -> list[str]:
        runner = _runner(snapshot, folder)
        return [runner if t == "pytest" else t for t in self.tools_shown(snapshot, [folder, ""])]

    def is_dependency_list(self, path: str) -> bool:
        return is_requirements_file(path)

    def locks_of(self, manifest: str) -> Sequence[str]:
        return (*self.locks, name_of(manifest).removesuffix(".in") + ".txt", "requirements.txt")

    def dependency_names(self, snapshot: Snapshot, path: str) -> set[str]:
        return {canonical(requirement) for _, requirement in python_declared(snapshot, path)} - {""}

    def providers(self, module: str) -> Sequence[str]:
        return [prefix + canonical(module) for prefix in ("", "py", "python-")]

    def gate_settings(self, snapshot: Snapshot, path: str) -> dict[str, Any]:
        if name_of(path) not in ("pyproject.toml", "setup.cfg"):
            return {}
        manifest = document(snapshot, path)
        sections = table(manifest, "tool") if name_of(path) == "pyproject.toml" else manifest
        return {
            k: v for k, v in sections.items() if k.removeprefix("tool:").startswith(_GATE_SECTIONS)
        }

    def _stands_alone(
        self, snapshot: Snapshot, folder: str, tests: list[str], tops: list[str]
    ) -> bool:
        """A nested package with tests, and with pytest settings or the only dependencies."""
        if not any(path.startswith(f"{folder}/") for path in tests):
            return False
        settings = " ".join(snapshot.text(joined(folder, name)) for name in self.markers)
        above = (top for top in tops if top in folders_above(folder))
        is_served = any(
            "[tool.uv.workspace]" in snapshot.text(joined(top, "pyproject.toml"))
            or any(
                not g
                for p in python_manifests(snapshot, top)
                for g, _ in python_declared(snapshot, p)
            )
            for top in above
        )
        has_needs = python_manifests(snapshot, folder) and not _ASIDE.search(f"{folder}/")
        return bool(re.search(r"\[(tool[.:])?pytest", settings) or (has_needs and not is_served))


def django_home(snapshot: Snapshot, folder: str) -> str | None:
    """The folder of the project's own manage.py."""
    scripts = (
        p
        for p in snapshot.paths
        if name_of(p) == "manage.py" and p.startswith(f"{folder}/".lstrip("/"))
    )
    own = (
        p for p in scripts if not _ASIDE.search(p[len(folder) :]) and "django" in snapshot.text(p)
    )
    return min(map(folder_of, own), key=len, default=None)


def unittest_files(snapshot: Snapshot, folder: str) -> list[str]:
    """Those that unittest would look in."""

    def has_tests(path: str) -> bool:
        if name_of(path) == "__init__.py":
            return "test" in path and "def load_tests(" in snapshot.text(path)
        return bool(
            _NAMED_AS_TESTS.fullmatch(name_of(path)) and _UNITTESTS.search(snapshot.text(path))
        )

    inside = (path for path in snapshot.paths if path.startswith(f"{folder}/".lstrip("/")))
    return [
        path for path in inside if has_tests(path) and not _FIXTURES.search(path[len(folder) :])
    ]


def is_all_unittest(snapshot: Snapshot, folder: str) -> bool:
    """Whether it has tests, and none that needs pytest."""
    named = (
        p for p in snapshot.paths if _NAMED_AS_TESTS.fullmatch(name_of(p)) and p.startswith(folder)
    )
    return bool(unittest_files(snapshot, folder)) and not any(
        _PYTESTS.search(snapshot.text(p)) for p in named
    )


def _runner(snapshot: Snapshot, folder: str) -> str:
    """pytest runs unittest's tests too, so it is taken unless the project does otherwise."""
    declared = {
        canonical(r)
        for p in python_manifests(snapshot, folder)
        for _, r in python_declared(snapshot, p)
    }
    commands = own_commands(snapshot, folder)

    def runs(*program: str) -> bool:
        return any(True for _ in arguments_to(commands, *program))

    if django_home(snapshot, folder) is not None and not runs("pytest"):
        return "pytest" if "pytest-django" in declared and not runs("manage.py", "test") else DJANGO
    is_plain = runs(UNITTEST) and not runs("pytest") and is_all_unittest(snapshot, folder)
    return UNITTEST if is_plain else "pytest"


def _homes_of_applications(snapshot: Snapshot, tests: Sequence[str]) -> set[str]:
    """Where nothing is packaged, a requirements file with tests below it marks a project."""
    homes = {folder_of(p) for p in snapshot.paths if name_of(p) in ("requirements.txt", "Pipfile")}
    return {
        home
        for home in homes
        if not _ASIDE.search(f"{home}/") and any(home in folders_above(test) for test in tests)
    }
