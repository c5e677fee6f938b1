"""The names of a repository's tables, models and messages."""

import re
from collections.abc import Iterator, Sequence

from ratchet_repo.graph.index import Graph
from ratchet_repo.manifests import document, table
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.trees import suffix_of

_MOST_NAMES = 60  # Of each kind.
_GRAPHQL = ("graphql", r"^[ \t]*(?:type|input|interface|enum|union) +(\w+)")
_BY_SUFFIX = {
    **dict.fromkeys(("graphql", "graphqls", "gql"), _GRAPHQL),
    "prisma": ("prisma", r"^[ \t]*(?:model|view|enum) +(\w+) *\{"),
    "proto": ("protobuf", r"^(?:message|enum|service) +(\w+)"),
    "sql": ("sql", r"(?i)^[ \t]*create +table +(?:if +not +exists +)?(?:\S+\.)?[\"`\[]?(\w+)"),
}
# By the package that a file imports.
_BY_LIBRARY = {
    "pydantic": r"^class (\w+)\(.*\bBaseModel\b",
    "sqlalchemy": r"^class (\w+)\(.*\n(?:[ \t].*\n|\n)*?[ \t]+__tablename__",
    "django": r"^class (\w+)\(.*\bmodels\.Model\b",
    "zod": r"\bconst (\w+) *= *z\s*\.object\(",
}
_OPENAPI = re.compile(r"""(?m)^\{?[ \t]*["']?(openapi|swagger)["']? *: *["']?\d""")
_YAML_SECTION = re.compile(r"(?m)^( *)(?:schemas|definitions): *\n((?:\1 .*\n|\n)*)")


def schemas_in(graph: Graph, paths: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """By kind. A kind of document is there even if it names nothing."""
    found: dict[str, dict[str, None]] = {}
    for path in paths:
        for kind, names in _read(graph, path):
            found.setdefault(kind, {}).update(dict.fromkeys(names))
    return {kind: tuple(found[kind])[:_MOST_NAMES] for kind in sorted(found)}


def _read(graph: Graph, path: str) -> Iterator[tuple[str, list[str]]]:
    snapshot, suffix = graph.snapshot, suffix_of(path)
    if path in graph.files:
        packages = {item.module.partition(".")[0] for item in graph.files[path].imports}
        for library in packages & _BY_LIBRARY.keys():
            if names := re.findall(_BY_LIBRARY[library], snapshot.text(path), re.M):
                yield library, names
    elif suffix in _BY_SUFFIX and snapshot.is_small(path):
        kind, pattern = _BY_SUFFIX[suffix]
        yield kind, re.findall(pattern, snapshot.text(path), re.M)
    elif suffix in ("json", "yaml", "yml") and _is_openapi(snapshot, path):
        yield "openapi", _components(snapshot, path)


def _is_openapi(snapshot: Snapshot, path: str) -> bool:
    return snapshot.is_small(path) and bool(_OPENAPI.search(snapshot.text(path)))


def _components(snapshot: Snapshot, path: str) -> list[str]:
    if path.endswith(".json"):
        whole = document(snapshot, path)
        return list(table(whole, "components", "schemas") or table(whole, "definitions"))
    # Parsing a large YAML document takes seconds, and only one level of its keys is wanted.
    section = _YAML_SECTION.search(snapshot.text(path))
    keys = re.findall(r"(?m)^( +)[\"']?([\w.-]+)[\"']?:", section[2]) if section else []
    return [name for indent, name in keys if indent == keys[0][0]]
