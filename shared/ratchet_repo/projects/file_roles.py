"""What a file is for, going mostly by its path."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import cache
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from ratchet.errors import InputError
from ratchet_repo.projects.requirements import is_requirements_file
from ratchet_repo.snapshot import Snapshot

_TOOL_CONFIG = """pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini .coveragerc ruff.toml
    .ruff.toml mypy.ini .mypy.ini .flake8 pyrightconfig.json .importlinter .pre-commit-config.yaml
    .editorconfig .prettier* prettier.config.* .eslint* eslint.config.* biome.json* tsconfig*.json
    jsconfig.json vite.config.* vitest.* jest.config.* jest.setup.* jest-setup.* setuptests.*
    test-setup.* .mocharc* .babelrc* babel.config.* .swcrc .npmrc .yarnrc* pnpm-workspace.yaml
    node.config.json .dependency-cruiser.* go.work rustfmt.toml .rustfmt.toml clippy.toml
    .clippy.toml rust-toolchain*""".split()
# These hold tools' sections beside the project's own.
_MANIFESTS = """pyproject.toml setup.cfg setup.py package.json go.mod cargo.toml pom.xml *.gradle
    *.gradle.kts gradle.properties""".split()
_LOCKS = "*.lock package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum".split()
_TEST_MODULES = """test_*.py *_test.py tests.py *_test.go tests.rs *.test.*js *.test.*ts *.test.?sx
    *.spec.*js *.spec.*ts *.spec.?sx test.*js test-*.*js *[_-]test.*js""".split()
_TEST_FOLDERS = ("tests", "__tests__", "__mocks__", "__snapshots__", "__fixtures__", "testdata")
INSTALLED = frozenset({".venv", "venv", "node_modules", "site-packages", "__pycache__"})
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

_SECRETS = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "id_rsa*", "id_ed25519*", "id_ecdsa*"),
    *("*credentials*", "*secret*", "token", "token.*", "*.token", "*.tfstate*", "*.tfvars"),
    *(".ssh", ".aws", ".gnupg", ".kube", ".docker", "service*account*.json"),
)
_PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".adoc")
_PROSE_NAMES = ("readme", "changes", "changelog", "news", "authors", "notice", "notes", "license")


def _is_named(path: str, patterns: Sequence[str]) -> bool:
    return bool(_any_of(tuple(patterns)).match(path.rpartition("/")[2].lower()))


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


def is_tool_config(path: str) -> bool:
    """All of it configures a gate."""
    return _is_named(path, _TOOL_CONFIG) or "/.cargo/" in f"/{path}"


def is_configuration(path: str) -> bool:
    """It has a say in which tools run, how, or with which dependencies."""
    is_declaration = _is_named(path, (*_MANIFESTS, *_LOCKS)) or is_requirements_file(path)
    return is_declaration or is_tool_config(path)


def is_python(path: str) -> bool:
    return path.endswith((".py", ".pyi"))


def is_test_module(path: str) -> bool:
    in_folder = r"(^|/)(__tests__/.*\.[cm]?[jt]sx?|tests/[^/]+\.rs|src/test/.*Test\w*\.java)$"
    return _is_named(path, _TEST_MODULES) or bool(re.search(in_folder, path))


def is_test(snapshot: Snapshot, path: str) -> bool:
    """A test, or something that exists for tests."""
    *folders, name = path.split("/")
    return (
        is_test_module(path)
        or name == "conftest.py"
        or any(
            folder in _TEST_FOLDERS
            # A package's `test` subpackage is a library for its users' tests.
            or (folder == "test" and not snapshot.has("/".join([*folders[:depth], "__init__.py"])))
            for depth, folder in enumerate(folders)
        )
    )


def is_named_as_generated(path: str) -> bool:
    """A tool's output, or a copy of someone else's code."""
    return bool(_GENERATED_PLACE.search(path))


def reads_as_generated(text: str) -> bool:
    """A comment before its first definition says so, or it is minified."""
    header = re.split(r"(?m)^(?:def|class|func|function|fn|pub) ", text[:_HEADER_CHARACTERS])[0]
    return bool(_GENERATED_MARK.search(header)) or len(text) > _MINIFIED_LINE * text.count("\n") > 0


def is_prose(path: str) -> bool:
    file = PurePosixPath(path)
    if file.suffix.lower() in ("", ".txt"):
        is_doc = path.startswith(("doc/", "docs/")) and file.suffix and "require" not in file.name
        return bool(is_doc) or file.stem.lower() in _PROSE_NAMES
    return file.suffix.lower() in _PROSE_SUFFIXES


def may_hold_secrets(path: str) -> bool:
    return any(_is_named(part, _SECRETS) for part in path.split("/"))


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
        return GitIgnoreSpec.from_lines(map(literal, globs))
    except ValueError as error:
        raise InputError(f"One of the globs {', '.join(globs)} is malformed: {error}") from None
