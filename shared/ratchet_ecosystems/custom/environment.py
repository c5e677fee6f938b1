"""What a package's own commands get: their programs, their neighbours' and a prepare step."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer, with_deps
from ratchet_ecosystems.base.toolchains import parts_of
from ratchet_repo.projects.probe import Project
from ratchet_sandbox.protocol import HOST, SYSTEM_PATH


async def equip_own_commands(
    installer: Installer, project: Project, others: Sequence[Environment]
) -> Environment:
    package = project.overrides
    around = [
        environment
        for environment in others
        if environment.holds(project.folder) and not environment.fault
    ]
    names = [
        argv[0] for argv in (package.prepare, *(c.run for c in package.commands.values())) if argv
    ]
    homes = _homes(names) if installer.executor.sandbox.system == HOST else []
    environment = Environment.of(
        project,
        programs=(
            *(p for environment in around for p in environment.programs),
            *(h / "bin" for h in homes),
        ),
        readable=(
            *(path for environment in around for path in environment.readable),
            *(part for home in homes for part in parts_of(home)),
        ),
        env={name: value for environment in around for name, value in environment.env.items()},
        mounts=tuple({m.place: m for environment in around for m in environment.mounts}.values()),
    )
    if not package.prepare:
        return environment
    files = installer.manifests(project.folder)
    folder = await installer.prepared(environment, files, [[package.prepare]], (files, package.env))
    commands = {
        name: command.model_copy(update={"run": tuple(with_deps(w, folder) for w in command.run)})
        for name, command in package.commands.items()
    }
    env = {name: with_deps(value, folder) for name, value in package.env.items()}
    return replace(
        environment,
        readable=(*environment.readable, folder),
        env={**environment.env, "RATCHET_DEPS": str(folder)},
        overrides=package.model_copy(update={"commands": commands, "env": env}),
    )


def _homes(names: Sequence[str]) -> list[Path]:
    """Where the user's PATH has the programs that the system's folders lack."""
    lacking = [
        name for name in names if "/" not in name and not shutil.which(name, path=SYSTEM_PATH)
    ]
    programs = [Path(found).resolve() for found in map(shutil.which, lacking) if found]
    homes = [program.parents[1] for program in programs if program.parent.name == "bin"]
    return homes + [Path(home) for home in [os.environ.get("JAVA_HOME")] if home]
