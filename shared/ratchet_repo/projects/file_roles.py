"""What a file is for, going mostly by its path."""

import re
from collections.abc import Sequence
from functools import cache

from pathspec import GitIgnoreSpec

from ratchet.errors import InputError
from ratchet_repo.file_names import is_named
from ratchet_repo.globs import readings
from ratchet_repo.paths import joined
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import LANGUAGES, family_of, syntax_of

_PACKAGINGS = [syntax.packaging for syntax in LANGUAGES]
_TOOL_CONFIG = (
    *(".pre-commit-config.yaml", ".editorconfig"),
    *(name for packaging in _PACKAGINGS for name in packaging.tool_configs),
)
_TOOL_FOLDERS = {name for packaging in _PACKAGINGS for name in packaging.tool_config_folders}
_DECLARATIONS = ("*.lock", *(name for packaging in _PACKAGINGS for name in packaging.declarations))
# They say how tests are run: with which version, variables, services and steps.
_RECIPES = """.nvmrc .node-version .python-version .tool-versions mise.toml .mise.toml .env.test
    .env.example .env.sample .env.template .env.dist compose.y*ml docker-compose*.y*ml
    .gitlab-ci.yml runtime.txt noxfile.py tox.toml uv.toml pipfile""".split()
_WORKFLOW = re.compile(r"\.(github|gitea|forgejo)/workflows/")
_TEST_MODULES = tuple(name for syntax in LANGUAGES for name in syntax.tests.modules)
_TEST_PATHS = "|".join(filter(None, (syntax.tests.module_paths for syntax in LANGUAGES)))
_IN_TEST_FOLDER = re.compile(f"(^|/)({_TEST_PATHS})$")
_PACKAGE_MARKERS = [syntax.package_marker for syntax in LANGUAGES if syntax.package_marker]
_TEST_FOLDERS = ("tests", "__tests__", "__mocks__", "__snapshots__", "__fixtures__", "testdata")
_FIXTURES = re.compile(
    r"(^|/)(_*fixtures?_*|test[_-]?data|(tests?|spec)/(.*/)?(data|cases|samples))/"
)
_GENERATED_PLACE = re.compile(
    r"(^|/)(_?vendor(ed)?|third[_-]?party|(__)?generated(__)?|bower_components|dist|\.yarn)/"
    r"|(_pb2(_grpc)?\.pyi?|\.pb(\.gw)?\.go|[.-]min\.js|\.(gen|generated|bundle)\.\w+)$"
)
_GENERATED_MARK = re.compile(
    r"^[ \t]*(#|//|/?\*|\"{3})\W*(.*@generated\b|.*\bgenerated\b.*\bdo not (edit|modify)\b"
    r"|((this )?(file|code|module) (is |was |has been )?)?(auto(matically)?[- ]?)?generated"
    r" (by|from|with|automatically)\b|(this (file|code) (is|was) )?auto-?generated\W*$)",
    re.I | re.M,
)
_HEADER_CHARACTERS = 1000
_MINIFIED_LINE = 300  # Characters, on average.


def is_tool_config(path: str) -> bool:
    """All of it configures a gate."""
    return is_named(path, _TOOL_CONFIG) or not _TOOL_FOLDERS.isdisjoint(path.split("/")[:-1])


def is_configuration(path: str) -> bool:
    """It has a say in which tools run, how, or with which dependencies."""
    is_list = any(packaging.is_dependency_list(path) for packaging in _PACKAGINGS)
    is_recipe = is_named(path, _RECIPES) or bool(_WORKFLOW.match(path))
    return is_list or is_recipe or is_named(path, _DECLARATIONS) or is_tool_config(path)


def is_test_module(path: str) -> bool:
    return is_named(path, _TEST_MODULES) or bool(_IN_TEST_FOLDER.search(path))


def is_test(snapshot: Snapshot, path: str) -> bool:
    """A test, or something that exists for tests."""
    *folders, name = path.split("/")

    def is_package(depth: int) -> bool:
        return any(snapshot.has(joined(*folders[:depth], marker)) for marker in _PACKAGE_MARKERS)

    return (
        is_test_module(path)
        or name in syntax_of(path).tests.support
        or any(
            # A package's `test` subpackage is a library for its users' tests.
            folder in _TEST_FOLDERS or (folder == "test" and not is_package(depth))
            for depth, folder in enumerate(folders)
        )
    )


def is_fixture(snapshot: Snapshot, path: str) -> bool:
    """Something that tests read, and that may be malformed on purpose."""
    is_data = is_test(snapshot, path) and not (family_of(path) or is_tool_config(path))
    return is_data or bool(_FIXTURES.search(path))


def is_named_as_generated(path: str) -> bool:
    """A tool's output, or a copy of someone else's code."""
    return bool(_GENERATED_PLACE.search(path))


def reads_as_generated(text: str) -> bool:
    """A comment before its first definition says so, or it is minified."""
    header = re.split(r"(?m)^(?:def|class|func|function|fn|pub) ", text[:_HEADER_CHARACTERS])[0]
    return bool(_GENERATED_MARK.search(header)) or len(text) > _MINIFIED_LINE * text.count("\n") > 0


def matches(globs: Sequence[str], path: str) -> bool:
    """Globs work as in .gitignore, but brackets are literal: `app/[id]/**` means that folder."""
    return _compiled(tuple(globs)).match_file(path)


@cache
def _compiled(globs: tuple[str, ...]) -> GitIgnoreSpec:
    def literal(glob: str) -> str:
        escaped = glob.replace("\\[", "[").replace("\\]", "]").replace("[", "\\[")
        if escaped in (".", ""):
            return "**"
        # A plain name means that one file or folder, not its namesakes at any depth.
        return escaped if escaped.startswith(("/", "!")) or "*" in escaped else f"/{escaped}"

    try:
        return GitIgnoreSpec.from_lines(
            literal(glob) for typed in globs for glob in readings(typed)
        )
    except ValueError as error:
        raise InputError(f"One of the globs {', '.join(globs)} is malformed: {error}") from None
