"""Python's projects, and how one shows that it uses a tool."""

import re
from collections.abc import Sequence
from typing import Any

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import folders_above, joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.packaging import ALWAYS, Code, Packaging, Tool, outermost
from ratchet_repo.syntax.python.requirements import canonical, is_requirements_file, python_declared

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


class PythonPackaging(Packaging):
    """pyproject.toml, setuptools' files and requirements lists."""

    markers = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
    tools = _TOOLS
    osv_name = "PyPI"
    manifests = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile")
    locks = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
    declarations = ("pyproject.toml", "setup.cfg", "setup.py")
    tool_configs = tuple(_TOOL_CONFIGS)
    hooks = (
        r"(^|/)(conftest|sitecustomize|usercustomize)(\.py|/)"
        r"|^(src/)?(_?pytest|pluggy|unittest|doctest|ratchet_pytest)(\.py|/)"
        r"|\.pth$|\.(dist|egg)-info/"
    )

    def project_folders(self, snapshot: Snapshot, code: Code) -> list[str]:
        tops, tests = outermost(code.marked), code.test_modules
        if tops and not any(code.marked.isdisjoint(folders_above(test)) for test in tests):
            nested = [f for f in code.marked if self._stands_alone(snapshot, f, tests)]
            return sorted({*tops, *nested})
        return [""] if code.files else []

    def has_tests(self, tests: Sequence[str], modules: Sequence[str]) -> bool:
        return bool(modules)

    def tools_of(self, snapshot: Snapshot, folder: str, tests: Sequence[str]) -> list[str]:
        return self.tools_shown(snapshot, [folder, ""])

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

    def _stands_alone(self, snapshot: Snapshot, folder: str, tests: list[str]) -> bool:
        """A nested package with tests and pytest settings of its own."""
        settings = " ".join(snapshot.text(joined(folder, name)) for name in self.markers)
        has_tests = any(path.startswith(f"{folder}/") for path in tests)
        return has_tests and bool(re.search(r"\[(tool[.:])?pytest", settings))
