"""Follows a package.json's scripts through one another, down to the commands that they run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile

from ratchet_repo.manifests import document, table
from ratchet_repo.paths import joined
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.javascript.shell import Command, commands_in, line_of, unwrapped
from ratchet_repo.workflows import ci_jobs

MANAGERS = ("npm", "pnpm", "yarn", "bun", "nr")
_RUN_ALL = ("run-s", "run-p", "npm-run-all", "npm-run-all2")
_ELSEWHERE = re.compile(
    r"-[rwFC]|-ws|--(recursive|workspaces?|filter|prefix|dir|cwd|workspace-root)(=.*)?|workspaces?"
)
_BEFORE_A_NAME = ("run", "workspace", "workspaces")
_OWN_VERBS = """install i ci add audit publish pack dlx create link dedupe rebuild version view
    config set outdated ls why npm prune cache""".split()
_CONCURRENTLY_VALUES = re.compile(
    r"-[ncpsmlt]|--(names|prefix(-colors|-length)?|success|max-processes|restart-\w+|hide)"
)


def scripts_of(snapshot: Snapshot, folder: str) -> dict[str, str]:
    scripts = table(document(snapshot, joined(folder, "package.json")), "scripts")
    return {name: str(command) for name, command in scripts.items()}


def chain_of(snapshot: Snapshot, folder: str, script: str) -> list[Command]:
    """All that `npm run SCRIPT` runs, in order, with the scripts before and after it."""
    return list(_script(scripts_of(snapshot, folder), script, (), ()))


def ci_chain(snapshot: Snapshot, folder: str) -> list[Command]:
    """All that CI runs in this folder, as far as it can be known."""
    scripts = scripts_of(snapshot, folder)
    steps = (step for job in ci_jobs(snapshot) for step in job.steps if step.folder == folder)
    lines = dict.fromkeys(step.run for step in steps if "${{" not in step.run)
    return [command for line in lines for command in _line(scripts, line, ())]


def is_for_other_packages(command: Command) -> bool:
    if command.program in MANAGERS:
        own = _before_the_dashes(command.arguments)
        if command.program != "npm":  # The others hand on all that follows the script's name.
            own = list(takewhile(lambda word: word[:1] == "-" or word in _BEFORE_A_NAME, own))
        return any(map(_ELSEWHERE.fullmatch, own))
    return command.program in ("turbo", "nx", "lerna", "wsrun", "rush", "moon", "lage")


def _script(
    scripts: Mapping[str, str], name: str, arguments: Sequence[str], callers: tuple[str, ...]
) -> Iterator[Command]:
    if name in scripts and name not in callers:
        for part, more in ((f"pre{name}", ()), (name, arguments), (f"post{name}", ())):
            if part not in callers:
                line = f"{scripts.get(part, '')} {line_of(more)}"
                yield from _line(scripts, line, (*callers, part))


def _line(scripts: Mapping[str, str], line: str, callers: tuple[str, ...]) -> Iterator[Command]:
    for command in commands_in(line):
        yield from _followed(scripts, command._replace(script="".join(callers[-1:])), callers)


def _followed(
    scripts: Mapping[str, str], command: Command, callers: tuple[str, ...]
) -> Iterator[Command]:
    is_ours = not (command.folder or command.rest.endswith("&") or is_for_other_packages(command))
    called = _called(scripts, command, callers) if is_ours else None
    if called is None:
        yield command
    for one in called or ():
        rest = f"{one.rest} {command.rest}".strip()
        yield one._replace(lead=(*command.lead, *one.lead), rest=rest)


def _called(
    scripts: Mapping[str, str], command: Command, callers: tuple[str, ...]
) -> list[Command] | None:
    """None for a command that starts no script or other command of ours."""
    program, *arguments = command.words
    if program in _RUN_ALL:
        tasks = [
            word.split() for word in _before_the_dashes(arguments) if word.strip()[:1] not in "-"
        ]
        return [
            one
            for pattern, *more in tasks
            for name in _matching(scripts, pattern)
            for one in _script(scripts, name, [word for word in more if word != "--"], callers)
        ]
    if program in ("concurrently", "conc", "cross-env-shell"):
        return [one for line in _lines(scripts, command) for one in _line(scripts, line, callers)]
    if program == "node" and arguments[:1] == ["--run"]:
        program, arguments = "npm", ["run", *arguments[1:]]
    if program not in MANAGERS:
        return None
    verb, *more = _from_the_first_name(arguments)
    is_named = verb in ("run", "run-script") or program == "nr"
    name, *more = _from_the_first_name(more) if verb in ("run", "run-script") else (verb, *more)
    name = "test" if name == "t" and not is_named else name
    if not is_named and (verb in _OWN_VERBS or (program == "bun" and verb in ("test", "build"))):
        return None
    if name in scripts and (is_named or verb not in ("exec", "x")):
        kept = more[len(_before_the_dashes(more)) :] if program == "npm" else more
        return list(_script(scripts, name, [word for word in kept if word != "--"], callers))
    if program in ("npm", "nr") and is_named:
        return []
    words = _from_the_first_name(more) if name in ("exec", "x") else [name, *more]
    if not words[0] or (program == "bun" and "." in name) or (program == "npm" and name != "exec"):
        return None
    inner = unwrapped([word for word in words if word != "--"])._replace(script=command.script)
    return list(_followed(scripts, inner, callers)) if inner.words else []


def _lines(scripts: Mapping[str, str], command: Command) -> Iterator[str]:
    if command.program == "cross-env-shell":
        yield " ".join(command.arguments)
        return
    for before, word in pairwise(command.words):
        if short := re.fullmatch(r"(?:npm|pnpm|yarn|bun|node):([^\s(]+)(?:\(!(.+)\))?(.*)", word):
            names = _matching(scripts, short[1].replace("*", "**"))
            wanted = (name for name in names if not (short[2] and short[2] in name))
            yield from (f"npm run {name} -- {short[3]}" for name in wanted)
        elif not (word.startswith("-") or _CONCURRENTLY_VALUES.fullmatch(before)):
            yield word


def _matching(scripts: Mapping[str, str], glob: str) -> list[str]:
    pattern = re.sub(r"\\\*(\\\*)*", lambda stars: ".*" if stars[1] else "[^:]*", re.escape(glob))
    return [name for name in scripts if re.fullmatch(pattern, name)]


def _from_the_first_name(words: Sequence[str]) -> list[str]:
    start = next((n for n, word in enumerate(words) if not word.startswith("-")), None)
    return [""] if start is None else list(words[start:])


def _before_the_dashes(words: Sequence[str]) -> Sequence[str]:
    return words[: words.index("--")] if "--" in words else words


def chain_of_line(snapshot: Snapshot, folder: str, line: str) -> list[Command]:
    """All that a shell command runs in this folder."""
    return list(_line(scripts_of(snapshot, folder), line, ()))
