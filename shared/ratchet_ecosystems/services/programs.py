"""Finds a service's server among this machine's programs."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from ratchet_ecosystems.base.toolchains import parts_of
from ratchet_ecosystems.services.kinds.kind import Kind

# Where distributions keep servers that are not on everyone's PATH.
_FOLDERS = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "usr/sbin", "usr/libexec")


class Program(NamedTuple):
    """A server, and what a sandbox must show for it to run."""

    path: Path
    readable: tuple[Path, ...]


def find_program(kind: Kind) -> Program | None:
    """The one on PATH, or else the newest of the system's."""
    others = [folder for glob in _FOLDERS for folder in sorted(Path("/").glob(glob), key=_age)]
    for folder in (*os.get_exec_path(), *map(str, others)):
        for name in kind.programs if Path(folder).is_absolute() else ():
            if found := shutil.which(name, path=folder):
                # Redis acts by the name that it is called by, so that stays as it is.
                beside = Path(found).resolve().with_name(name)
                path = beside if beside.exists() else Path(found).resolve()
                return Program(path, _installation(path.parents[1]))
    return None


def _age(folder: Path) -> list[int]:
    return [-int(number) for number in re.findall(r"\d+", str(folder))]


def _installation(home: Path) -> tuple[Path, ...]:
    if home.is_relative_to("/usr"):  # Every sandbox has that.
        return ()
    share = home / "share"  # In a prefix such as ~/.local, it holds the user's own data.
    has_its_own = (home / "conda-meta").is_dir() or any(share.glob("*.bki"))
    data = [share] if has_its_own else [share / name for name in ("postgresql", "mysql", "english")]
    return (*parts_of(home), *filter(Path.is_dir, (home / "sbin", *data)))
