"""How a project shows that it uses a tool."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple

from ratchet_repo.paths import folder_of, joined, name_of
from ratchet_repo.projects.manifests import document, table
from ratchet_repo.snapshot import Snapshot

OPAQUE_SCRIPT = "npm test"
_PRE_COMMIT = ".pre-commit-config.yaml"
_ALWAYS = {"": ""}
# For each tool: files, and what one of them says if the project uses that tool.
_SIGNS: dict[str, dict[str, dict[str, str]]] = {
    "python": {
        "ruff format": {
            "*ruff.toml": r"^\[format\]|^format\.",
            "pyproject.toml": r"^\[tool\.ruff\.format\]",
            "Makefile": r"ruff format",
            "tox.ini": r"ruff format",
            _PRE_COMMIT: r"id: *ruff-format",
        },
        "black": {"pyproject.toml": r"^\[tool\.black\]", _PRE_COMMIT: r"id: *black *$"},
        "ruff": {
            "*ruff.toml": "",
            "pyproject.toml": r"^\[tool\.ruff\b",
            _PRE_COMMIT: r"id: *ruff(-check)? *$",
        },
        "flake8": {
            ".flake8": "",
            "setup.cfg": r"^\[flake8\]",
            "tox.ini": r"^\[flake8\]",
            _PRE_COMMIT: r"id: *flake8 *$",
        },
        "mypy": {
            "*mypy.ini": "",
            "pyproject.toml": r"^\[tool\.mypy\]",
            "setup.cfg": r"^\[mypy\]",
            _PRE_COMMIT: r"id: *mypy *$",
        },
        "pyright": {"pyrightconfig.json": "", "pyproject.toml": r"^\[tool\.pyright\]"},
        "pytest": _ALWAYS,
    },
    "javascript": {
        "prettier": {".prettierrc*": "", "prettier.config.*": "", "package.json": r'"prettier\b'},
        "eslint": {".eslintrc*": "", "eslint.config.*": "", "package.json": r'"eslintConfig"'},
        "biome": {"biome.json*": ""},
        "tsc": {"tsconfig.json": ""},
        "vitest": {"vitest.config.*": "", "package.json": r'"vitest" *:'},
        "jest": {"jest.config.*": "", "package.json": r'"jest" *:'},
        "node --test": {},
        OPAQUE_SCRIPT: {},
    },
    "go": {"gofmt": _ALWAYS, "go vet": _ALWAYS, "go test": _ALWAYS},
    "rust": {"rustfmt": _ALWAYS, "clippy": _ALWAYS, "cargo test": _ALWAYS},
}
TOOLS = {language: tuple(signs) for language, signs in _SIGNS.items()}
# The tools of each gate but the tests'.
CHECKERS = {
    "format": ("ruff format", "black", "prettier", "gofmt", "rustfmt"),
    "lint": ("ruff", "flake8", "eslint", "biome", "go vet", "clippy"),
    "types": ("mypy", "pyright", "tsc"),
}
_NODE_RUNNERS = ("vitest", "jest", "node --test", OPAQUE_SCRIPT)
_WRAPPERS = ("npx", "cross-env", "env", "pnpm", "yarn", "exec", "c8", "nyc")


class Script(NamedTuple):
    """The step of a package.json script that starts a test runner."""

    runner: str
    env: dict[str, str]
    arguments: list[str]


def tools_of(snapshot: Snapshot, language: str, folder: str, tests: Sequence[str]) -> list[str]:
    homes = (folder, "") if language == "python" else (folder,)
    files = [path for path in snapshot.paths if folder_of(path) in homes]

    def says(name: str, pattern: str) -> bool:
        named = (path for path in files if fnmatchcase(name_of(path), name))
        return not name or any(
            not pattern or re.search(pattern, snapshot.text(p), re.M) for p in named
        )

    found = [
        tool for tool, signs in _SIGNS[language].items() if any(map(says, signs, signs.values()))
    ]
    if language != "javascript":
        return found
    checkers = [tool for tool in found if tool not in _NODE_RUNNERS]
    runners = [tool for tool in found if tool in _NODE_RUNNERS]
    if script := script_for_tests(snapshot, folder):
        return [*checkers, script.runner]
    if any("node:test" in snapshot.text(path) for path in tests):
        runners.append("node --test")
    command = _scripts(snapshot, folder).get("test", "")
    if command and "no test specified" not in command:
        runners.append(OPAQUE_SCRIPT)
    return [*checkers, *runners[:1]]


def script_for_tests(snapshot: Snapshot, folder: str) -> Script | None:
    for words in steps_of(snapshot, folder, "test"):
        lead = list(takewhile(lambda w: w in _WRAPPERS or re.match(r"\w+=", w), words))
        env = dict(word.split("=", 1) for word in lead if "=" in word)
        program, *arguments = words[len(lead) :] or [""]
        if program == "node" and "--test" in arguments:
            return Script("node --test", env, arguments)
        inner = next((n for n, a in enumerate(arguments) if re.search(r"/jest(\.js)?$", a)), None)
        if program == "node" and inner is not None:
            options = {"NODE_OPTIONS": " ".join(arguments[:inner])}
            return Script("jest", env | options, arguments[inner + 1 :])
        if program in ("vitest", "jest"):
            return Script(program, env, arguments)
    return None


def steps_of(snapshot: Snapshot, folder: str, script: str, depth: int = 3) -> Iterator[list[str]]:
    """The commands of a script, as words, following those that run another script."""
    scripts = _scripts(snapshot, folder)
    for step in re.split(r"&&|;", scripts.get(script, "")) if depth else ():
        other = re.fullmatch(r"\s*(?:npm|pnpm|yarn)(?: run)? (\S+)\s*", step)
        if other and other[1] in scripts:
            yield from steps_of(snapshot, folder, other[1], depth - 1)
        else:
            with suppress(ValueError):
                yield shlex.split(step)


def _scripts(snapshot: Snapshot, folder: str) -> dict[str, str]:
    scripts = table(document(snapshot, joined(folder, "package.json")), "scripts")
    return {name: str(command) for name, command in scripts.items()}
