"""Sorts a patch's files by what a change to each can alter."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from ratchet.cards import TASKS_DIR
from ratchet_gates.limits.tool_config import changes_a_gate
from ratchet_gates.schemas.data_model import is_migration
from ratchet_judge.diff.code import CodeChange, code_change
from ratchet_judge.diff.unrunnable import AT_THE_TOP
from ratchet_repo.file_names import is_prose
from ratchet_repo.manifests import changed_keys, document, table
from ratchet_repo.paths import name_of
from ratchet_repo.projects.changes import ecosystem_of, is_lock
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import hunks
from ratchet_repo.syntax.languages import LANGUAGES, family_of, syntax_of

# For people, editors and forges. Neither the program nor its build reads them.
_BESIDE_THE_PROGRAM = re.compile(
    rf"{AT_THE_TOP}(docs?|website(?=/(docs|blog|static)/)|change(log\.d|s))/"
    r"|(^|/)\.(vscode|idea|changeset|devcontainer)/|^\.(github|gitea)/(?!actions/|scripts/)"
    r"|\.(png|jpe?g|gif|svg|ico|webp|mdx|cff)$"
    r"|(^|/)(\.(git|prettier|eslint)ignore|\.git-blame-ignore-revs|\.mailmap|CODEOWNERS"
    r"|(LICEN[CS]E|COPYING)[\w.-]*|\.?(renovate|codecov|readthedocs|mkdocs|all-contributors)[\w.]*)$"
)
_DESCRIBES = re.compile(
    r"((project|package|tool\.poetry|metadata)\.)?(version|description|readme|licen[cs]e[\w-]*"
    r"|authors?|maintainers|contributors|keywords|classifiers|urls|homepage|repository|bugs"
    r"|funding|documentation)(\..*)?"
)
_DECLARES = re.compile(
    r"(?i)(?!exports|imports|scripts).*(dependenc|requires$|require\b|catalog).*"
    r"|(overrides|resolutions|pnpm|packageManager)\b.*"
)


@dataclass
class Roles:
    """A file that is in none of these, and is not in `code.lines`, cannot alter what runs."""

    code: CodeChange
    tests: list[str] = field(default_factory=list)
    migrations: list[str] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)  # Of CI's actions and of hooks.
    others: list[str] = field(default_factory=list)  # Data, templates, links and the like.


def roles_in(state: Snapshot, is_test: Callable[[str], bool], settings: Collection[str]) -> Roles:
    """`settings` configure the gates, and are seen to elsewhere."""
    roles, sources = Roles(CodeChange()), list[str]()
    for path in (path for path in state.changes if path not in settings):
        if not state.is_plain(path) and not (is_prose(path) or is_test(path)):
            roles.others.append(path)
        elif is_test(path):
            roles.tests.append(path)
        elif _is_a_step(path):
            roles.migrations.append(path)
        elif family_of(path):
            sources += [] if syntax_of(path).is_stub(path) else [path]
        elif not is_prose(path):
            _sort_data(state, path, roles)
    roles.code = code_change(state, sources)
    return roles


def _is_a_step(path: str) -> bool:
    """One migration, as against the code around them."""
    is_numbered = re.search(r"/versions/|(^|/)migrat\w+/(.*/)?\D{0,2}\d", path)
    return bool(is_numbered) and (is_migration(path) or path.endswith(".sql"))


def _sort_data(state: Snapshot, path: str, roles: Roles) -> None:
    is_list = is_lock(path) or any(s.packaging.is_dependency_list(path) for s in LANGUAGES)
    if is_list or name_of(path) in ("go.mod", "go.sum"):
        roles.dependencies.append(path)
    elif ecosystem_of(path):
        old, new = document(state.base, path), document(state, path)
        keys = [key for key in changed_keys(old, new) if not _DESCRIBES.fullmatch(key)]
        # Of these conditions, the first that holds is taken.
        keys += [key for key in ("exports", "imports") if str(old.get(key)) != str(new.get(key))]
        roles.dependencies += [path] * any(map(_DECLARES.fullmatch, keys))
        roles.others += [path] * (not all(map(_DECLARES.fullmatch, keys)))
    elif changes_a_gate((), state, path):
        roles.versions.append(path)
    elif not (
        _BESIDE_THE_PROGRAM.search(path)
        or _is_same_data(state, path)
        or _follows_a_release(state, path)
    ):
        is_new_card = path.startswith(f"{TASKS_DIR}/") and not state.base.has(path)
        roles.others += [] if is_new_card else [path]


def _is_same_data(state: Snapshot, path: str) -> bool:
    """Whether only its comments or its layout change."""
    is_readable = path.endswith((".json", ".toml")) and path not in state.modes
    return is_readable and bool(new := document(state, path)) and new == document(state.base, path)


def _follows_a_release(state: Snapshot, path: str) -> bool:
    """Whether it only takes the new number that the patch gives to one of its own packages."""
    old, new = state.base.lines(path), state.lines(path)
    sides = [(old[a.start : a.stop], new[b.start : b.stop]) for a, b in hunks(old, new)]
    return bool(sides and path not in state.modes) and any(
        all([line.replace(was, now) for line in before] == after for before, after in sides)
        for was, now in _releases(state)
    )


def _releases(state: Snapshot) -> Iterator[tuple[str, str]]:
    for path in (path for path in state.edited if ecosystem_of(path) and not is_lock(path)):
        sides = document(state.base, path), document(state, path)
        for keys in ((), ("project",), ("package",), ("metadata",), ("tool", "poetry")):
            was, now = (table(side, *keys).get("version") for side in sides)
            if isinstance(was, str) and isinstance(now, str) and "." in was:
                yield was, now
