"""Makes a card's test ids start at the repository's root, wherever they were typed."""

import re
from itertools import takewhile
from os.path import lexists, realpath
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.errors import InputError
from ratchet.git.command import Git
from ratchet_repo.paths import folder_of, folders_above, joined
from ratchet_repo.projects.file_roles import is_test_module

_SELECTOR = re.compile(r"(.*?)((?:::| > ).*)?", re.S)


def with_ids_from_root(card: Card, root: Path, folder: Path) -> Card:
    """`folder` is where the user is. An id that could mean two tests is refused."""
    place = folder.resolve()
    inner = "/".join(place.relative_to(root).parts) if place.is_relative_to(root) else ""
    tests = (_from_root(test, root, inner) for typed in card.tests for test in _listed(typed))
    return card.model_copy(update={"tests": tuple(tests)})


def _listed(typed: str) -> list[str]:
    """Several may stand on one line. A comma in a title or among parameters divides nothing."""
    parts = [typed.partition(",")[0]]
    for part in typed.split(",")[1:]:
        path = re.split(r"::| > ", part.strip())[0]
        is_another = is_test_module(path) or re.fullmatch(r"[\w./-]+/", path)
        if is_another and " " not in path and parts[-1].count("[") == parts[-1].count("]"):
            parts.append(part.strip())
        else:
            parts[-1] += f",{part}"
    return parts


def _from_root(selector: str, root: Path, folder: str) -> str:
    parts = _SELECTOR.fullmatch(selector)
    assert parts
    path, rest = parts[1], parts[2] or ""
    if path.startswith("/"):
        return _inside(root, path) + rest
    if path in ("", "."):
        return (folder or path) + rest
    readings = [p for p in dict.fromkeys((joined(folder, path), path)) if lexists(root / p)]
    if not readings and (is_test_module(path) or "/" in path) and "..." not in path:
        readings = _absent(root, folder, path)
    if len(readings) > 1:
        name = re.split(r"::| > ", rest.partition("[")[0])[-1].encode()
        files = (p for p in readings if (root / p).is_file())
        readings = [p for p in files if name in (root / p).read_bytes()] or readings
    if len(readings) > 1:
        ids = " or ".join(f'"{reading}{rest}"' for reading in readings[:5])
        raise InputError(
            f'The card\'s test "{selector}" could mean {ids}. '
            "Write the one that you mean, and run from the repository's root."
        )
    return readings[0] + rest if readings else selector


def _inside(root: Path, path: str) -> str:
    real = Path(realpath(path))
    if real.is_relative_to(root):
        return str(real.relative_to(root))
    if lexists(root / path.lstrip("/")):  # As .gitignore writes a path from the root.
        return path.lstrip("/")
    raise InputError(f'The card\'s test "{path}" lies outside {root}. Give its path from there.')


def _absent(root: Path, folder: str, path: str) -> list[str]:
    """A file that the patch is to add, or one of a package that the user has since left."""

    def depth(start: str) -> int:
        """How many of the path's folders exist there."""
        folders = reversed(folders_above(path)[:-1])
        return len(list(takewhile(lambda inner: lexists(root / start / inner), folders)))

    likely = joined(folder, path) if depth(folder) >= depth("") else path
    if folder_of(path) and lexists(root / folder_of(likely)):
        return [likely]
    namesakes = [file for file in Git(root).records("ls-files") if file.endswith(f"/{path}")]
    return [file for file in namesakes if file.startswith(f"{folder}/")] or namesakes or [likely]
