"""The commands that a Python project's own people run: in CI, tox, nox, Make and task runners."""

import ast
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from ratchet_repo.manifests import document, strings, table
from ratchet_repo.paths import joined, name_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.workflows import ci_jobs

Words = Sequence[str]
_SUBSTITUTION = re.compile(r"\{posargs:([^{}]*)\}|\$?\{\{.*?\}\}|\$?\{[^{}]*\}|\$\(\w+\)")


def own_commands(snapshot: Snapshot, folder: str) -> list[Words]:
    steps = (step for job in ci_jobs(snapshot) for step in job.steps)
    manifest = document(snapshot, joined(folder, "pyproject.toml"))
    lines = [
        *(step.run for step in steps if step.folder in (folder, "")),
        *(
            line
            for section in tox_sections(snapshot, folder)
            for line in _lines(section.get("commands"))
        ),
        *_nox(snapshot.text(joined(folder, "noxfile.py"))),
        *re.findall(r"(?m)^\t[@-]*(.*)", snapshot.text(joined(folder, "Makefile"))),
        *_lines(table(manifest, "tool", "pdm", "scripts")),
        *_lines(table(manifest, "tool", "poe", "tasks")),
        *_lines([table(e, "scripts") for e in table(manifest, "tool", "hatch", "envs").values()]),
    ]
    return [words for line in lines for part in line.split("&&") if (words := words_of(part))]


def words_of(line: str) -> Words:
    with suppress(ValueError):
        return shlex.split(_SUBSTITUTION.sub(lambda found: found[1] or "", line), comments=True)
    return []


def arguments_to(commands: Sequence[Words], *program: str) -> Iterator[Words]:
    """What follows these words, in each command that runs them and does not merely install them."""
    for words in (words for words in commands if not {"install", "add"}.intersection(words)):
        for start, word in enumerate(words):
            is_named = (name_of(word), *words[start + 1 : start + len(program)]) == program
            if is_named and words[start - 1] not in ("--with", "-e", "--group", "--extra"):
                yield words[start + len(program) :]
                break


def tox_sections(snapshot: Snapshot, folder: str) -> list[dict[str, Any]]:
    """The one for the tests comes first, and is empty if there is none."""
    ini = document(snapshot, joined(folder, "tox.ini"))
    inline = table(document(snapshot, joined(folder, "pyproject.toml")), "tool", "tox")
    toml = document(snapshot, joined(folder, "tox.toml")) or inline
    others = (section for name, section in ini.items() if name.startswith("testenv:"))
    first = table(ini, "testenv") or table(toml, "env_run_base")
    return [first, *others, *map(table, table(toml, "env").values())]


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from strings(value.replace("\\\n", " "))
    elif isinstance(value, dict):
        yield from (line for item in value.values() for line in _lines(item))
    elif isinstance(value, list):
        for item in value:
            yield from [shlex.join(strings(item))] if isinstance(item, list) else _lines(item)


def _nox(code: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "run":
                given = (part.value for part in node.args if isinstance(part, ast.Constant))
                yield shlex.join(map(str, given))
