"""The Python environment in which a project's tools run."""

import json
import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ratchet.errors import EnvironmentFault
from ratchet.settings.load import agent_home
from ratchet.storage import replace_file
from ratchet.text import digest, tail

_PARTS = ("bin", "lib", "lib64", "include", "share/zoneinfo")
DESCRIBE = """
import json, os, platform, sys
from importlib import metadata
packages, modules = {}, set(sys.builtin_module_names) | set(sys.modules)
for found in metadata.distributions():
    # Parsing all of the metadata would take a second in a large environment.
    text = found.read_text("METADATA") or found.read_text("PKG-INFO") or ""
    head = dict(x.partition(": ")[::2] for x in reversed(text[:4000].splitlines()))
    packages[head.get("Name", "").lower().replace("_", "-")] = head.get("Version", "")
    modules.update((found.read_text("top_level.txt") or "").split())
for folder in filter(os.path.isdir, sys.path):
    modules.update(name.partition(".")[0] for name in os.listdir(folder))
places = [sys.prefix, sys.base_prefix, sys.path]
print(json.dumps([platform.python_version(), *places, packages, sorted(modules)]))
"""


@dataclass(frozen=True)
class Interpreter:
    """One Python program, and what is installed for it."""

    program: Path
    version: str
    packages: dict[str, str]  # Versions by name.
    modules: frozenset[str]  # The top-level names that it can import.
    search_path: tuple[Path, ...]
    installation: tuple[Path, ...]  # What must be visible for it to start.

    @classmethod
    def describe(cls, program: Path) -> Self:
        """Asked again only when something has been installed or removed."""
        file = agent_home() / "cache/interpreters-1" / digest(f"{program} {DESCRIBE}")[:24]
        with suppress(OSError, ValueError):
            stamps, output = json.loads(file.read_bytes())
            if (known := cls.from_description(program, output))._stamps() == stamps:
                return known
        python, output = cls._asked(program)
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            replace_file(file, json.dumps([python._stamps(), output]).encode())
        return python

    def _stamps(self) -> list[int]:
        folders = [*self.search_path, *self.installation]
        settings = (file for f in folders for glob in ("*.pth", "*.cfg") for file in f.glob(glob))
        places = (self.program, *folders, *sorted(settings))
        return [place.stat().st_ctime_ns if place.exists() else 0 for place in places]

    @classmethod
    def _asked(cls, program: Path) -> tuple[Self, str]:
        try:
            done = subprocess.run(
                [program, "-I", "-B", "-c", DESCRIBE],
                cwd="/",
                env={},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=60,
                start_new_session=True,
            )
            if done.returncode:
                raise ValueError(tail(done.stderr, 2))
            return cls.from_description(program, done.stdout), done.stdout
        except (OSError, ValueError, IndexError, subprocess.TimeoutExpired) as error:
            raise EnvironmentFault(
                f"{program} does not work as Python 3.8 or later ({error}). "
                "Create that environment again."
            ) from error

    @classmethod
    def from_description(cls, program: Path, output: str) -> Self:
        """`output` is what the program printed for DESCRIBE."""
        version, prefix, base, search, packages, modules = json.loads(output.splitlines()[-1])
        # Not all of it: a prefix such as ~/.local also holds the user's own data.
        prefixes = {Path(base), *(link.parent.parent for link in _links(program))}
        parts = {root / part for root in prefixes - {Path("/")} for part in _PARTS}
        if prefix != base:
            parts = {Path(prefix)} | {part for part in parts if not part.is_relative_to(prefix)}
        installation = sorted(part for part in parts if part.exists())
        search_path = tuple(path for path in map(Path, search) if path.is_absolute())
        return cls(program, version, packages, frozenset(modules), search_path, tuple(installation))


def _links(program: Path) -> list[Path]:
    """Every name through which the program is reached."""
    chain = [program]
    while chain[-1].is_symlink() and len(chain) < 20:
        chain.append(Path(os.path.normpath(chain[-1].parent / chain[-1].readlink())))
    return [*chain, program.resolve()]
