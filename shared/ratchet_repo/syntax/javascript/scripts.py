"""What the scripts of a package.json run."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import joined
from ratchet_repo.snapshot import Snapshot

_WRAPPERS = ("npx", "cross-env", "env", "pnpm", "yarn", "exec", "c8", "nyc")


class Script(NamedTuple):
    """The step of a package.json script that starts a test runner."""

    runner: str
    env: dict[str, str]
    arguments: list[str]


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
    scripts = scripts_of(snapshot, folder)
    for step in re.split(r"&&|;", scripts.get(script, "")) if depth else ():
        other = re.fullmatch(r"\s*(?:npm|pnpm|yarn)(?: run)? (\S+)\s*", step)
        if other and other[1] in scripts:
            yield from steps_of(snapshot, folder, other[1], depth - 1)
        else:
            with suppress(ValueError):
                yield shlex.split(step)


def scripts_of(snapshot: Snapshot, folder: str) -> dict[str, str]:
    scripts = table(document(snapshot, joined(folder, "package.json")), "scripts")
    return {name: str(command) for name, command in scripts.items()}


def steps_before_tests(snapshot: Snapshot, folder: str) -> list[str]:
    return [shlex.join(words) for words in steps_of(snapshot, folder, "pretest")]
