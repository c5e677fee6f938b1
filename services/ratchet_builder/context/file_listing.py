"""A repository's files in few words: a line for each folder."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from ratchet_repo.paths import folder_of, name_of

_MOST_IN_A_FOLDER = 60
_MOST_UNLISTED = 40


def listing(paths: Iterable[str], characters: int, near: Collection[str] = ()) -> list[str]:
    """The root and the `near` folders come first. Those that do not fit are only counted."""
    names: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        names[folder_of(path)].append(name_of(path))
    lines, unlisted = {}, Counter[str]()
    for folder in sorted(names, key=lambda f: (f not in ("", *near), f[:1] == ".", f.count("/"))):
        more = len(names[folder]) - _MOST_IN_A_FOLDER
        line = " ".join(names[folder][:_MOST_IN_A_FOLDER]) + f" and {more} more" * (more > 0)
        if len(folder) + len(line) <= characters:
            lines[folder], characters = line, characters - len(folder) - len(line)
        else:
            unlisted["/".join(folder.split("/")[:2])] += len(names[folder])
    for folder, count in unlisted.most_common(_MOST_UNLISTED):
        lines[folder] = f"{lines.get(folder, '')} ({count} not listed)".lstrip()
    return [f"{folder or '.'}/: {lines[folder]}" for folder in sorted(lines)]
