"""Gives a Python project's checkers the versions and the scope that the project gives them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ratchet.errors import EnvironmentFault
from ratchet.text import clip
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.toolchains import toolchain
from ratchet_ecosystems.node.environment import NODE
from ratchet_ecosystems.python.environment import PythonEnvironment
from ratchet_ecosystems.python.pre_commit import Hook, hooks_of
from ratchet_ecosystems.python.prepare import prepare_tool, with_uv
from ratchet_ecosystems.python.versions import Wish, python_for
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.commands import Words, arguments_to, own_commands

_COMMANDS = {
    "ruff": ("ruff", "check"),
    "ruff format": ("ruff", "format"),
    "black": ("black",),
    "flake8": ("flake8",),
    "mypy": ("mypy",),
}
_WITHOUT_ADAPTER = (
    *("pylint", "isort", "ty", "pyrefly", "basedpyright", "pytype", "stubtest", "bandit"),
    *(
        "codespell",
        "pydocstyle",
        "pycodestyle",
        "pyflakes",
        "sphinx-build",
        "mkdocs",
        "lint-imports",
    ),
)


async def with_checkers(
    installer: Installer, environment: PythonEnvironment, wish: Wish
) -> PythonEnvironment:
    trusted = installer.trusted
    commands, hooks = own_commands(trusted, environment.folder), list(hooks_of(trusted))
    used = {hook.tool: hook for hook in reversed(hooks) if hook.tool in environment.tools}
    environment = replace(
        environment,
        hooks=used,
        targets={
            t: found for t in _COMMANDS if (found := _targets(trusted, environment, commands, t))
        },
        not_checked=(*environment.not_checked, *_not_run(environment, commands, hooks)),
    )
    for hook in used.values():
        environment = await _at_its_version(installer, environment, hook, wish)
    if "pyright" in environment.tools and "pyright" in environment.versions:  # It wraps a script.
        with suppress(EnvironmentFault):
            node = await toolchain(installer, Project(environment.folder, ""), NODE)
            environment = replace(
                environment,
                programs=environment.programs + node.programs,
                readable=environment.readable + node.readable,
                # An older one asks npm for its program, which would wait a minute for the network.
                env={
                    **environment.env,
                    "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
                    "npm_config_offline": "true",
                },
            )
    return environment


async def _at_its_version(
    installer: Installer, environment: PythonEnvironment, hook: Hook, wish: Wish
) -> PythonEnvironment:
    """A newer linter has rules that the project has never been held to."""
    is_right = environment.versions.get(hook.package) == hook.version and not hook.dependencies
    if is_right or not hook.version:
        return environment
    try:
        uv = await with_uv(installer, Project(environment.folder, environment.language))
        python = await python_for(installer, uv, wish)
        wanted = (f"{hook.package}=={hook.version}", *hook.dependencies)
        folder = await prepare_tool(installer, uv, python, wanted)
    except EnvironmentFault as fault:
        return replace(
            environment,
            tools=tuple(tool for tool in environment.tools if tool != hook.tool),
            not_checked=(*environment.not_checked, f"{environment.label(hook.tool)}: {fault}"),
        )
    return replace(
        environment,
        versions={**environment.versions, hook.package: hook.version},
        readable=tuple(dict.fromkeys((*environment.readable, *python.installation, folder))),
        pinned={**environment.pinned, hook.package: str(folder / "env/bin/python")},
    )


def _targets(
    trusted: Snapshot, project: Project, commands: Sequence[Words], tool: str
) -> tuple[str, ...]:
    """The files and folders that the project runs a tool on. Empty for all."""
    found: list[str] = []
    for arguments in arguments_to(commands, *_COMMANDS[tool]):
        paths = (word.removeprefix("./").rstrip("/") for word in arguments if word[:1] != "-")
        named = [path for path in paths if _has_code(trusted, project.outer(path))]
        if not named:
            return ()
        found += named
    return tuple(dict.fromkeys(found))


def _has_code(trusted: Snapshot, path: str) -> bool:
    return any(f"{p}/".startswith(f"{path}/") and p.endswith(".py") for p in trusted.paths)


def _not_run(project: Project, commands: Sequence[Words], hooks: Sequence[Hook]) -> Iterator[str]:
    if others := [
        tool for tool in _WITHOUT_ADAPTER if any(True for _ in arguments_to(commands, tool))
    ]:
        yield f"{project.label(', '.join(others))}: the project runs this, and Ratchet does not"
    if names := [hook.name for hook in hooks if not hook.tool and hook.name not in project.tools]:
        yield f"pre-commit's other hooks: {clip(', '.join(dict.fromkeys(names)), 160)}"
