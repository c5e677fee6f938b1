"""OpenAPI documents. References are followed within the repository, and nowhere else."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from ratchet.contracts.findings import Diagnostic
from ratchet_gates.schemas.problems import problem
from ratchet_repo.manifests import table
from ratchet_repo.paths import folder_of
from ratchet_repo.snapshot import Snapshot

_DOCUMENTS = (".yaml", ".yml", ".json")
_MARK = re.compile(r"""(?m)^(\{\s*| {0,4})["']?(openapi|swagger)["']? *: *["']?\d""")
_MOST_NODES = 500_000  # YAML's aliases can spell out far more than was written.


def documents(snapshot: Snapshot, paths: Sequence[str]) -> list[str]:
    return [p for p in paths if p.endswith(_DOCUMENTS) and _MARK.search(snapshot.text(p))]


def touched(state: Snapshot, changed: Sequence[str]) -> list[str]:
    """Those that changed, and those that name a file that did."""
    names = [posixpath.basename(path) for path in changed if path.endswith(_DOCUMENTS)]
    if not names:
        return []
    known = {*documents(state, state.paths), *documents(state.base, changed)}
    return sorted(p for p in known if p in changed or any(n in state.text(p) for n in names))


def load(snapshot: Snapshot, path: str) -> dict[str, Any]:
    """Raises ValueError. Keys and dates come back as text, as JSON would have them."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    room = iter(range(_MOST_NODES))

    def plain(value: Any) -> Any:
        if next(room, None) is None:
            raise ValueError("it is too large")
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(plain, value))
        return value if isinstance(value, str | int | float | None) else str(value)

    try:
        return table(plain(YAML(typ="safe").load(snapshot.text(path).expandtabs(1))))
    except (YAMLError, RecursionError) as error:
        raise ValueError(getattr(error, "problem", None) or error) from None


def follow(snapshot: Snapshot, path: str, own: dict[str, Any], reference: str) -> Any:
    """What a `$ref` leads to; None if nothing."""
    file, _, pointer = unquote(reference).partition("#")
    with suppress(ValueError, LookupError, TypeError):
        other = posixpath.normpath(posixpath.join(folder_of(path), file))
        found: Any = (load(snapshot, other) or None) if file else own
        for step in pointer.split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            found = found[int(key) if isinstance(found, list) else key]
        return found
    return None


def problems(snapshot: Snapshot, paths: Sequence[str]) -> Iterator[Diagnostic]:
    for path in filter(snapshot.has, paths):
        try:
            spec = load(snapshot, path)
        except ValueError as error:
            yield problem("openapi", f"it does not parse: {error}", path)
            continue
        references = sorted(set(_references(spec)))
        local = (reference for reference in references if "://" not in reference)
        broken = [ref for ref in local if follow(snapshot, path, spec, ref) is None]
        for reference in broken:
            line = _line(snapshot, path, reference)
            yield problem("openapi", f"{reference} leads to nothing", path, line)
        is_whole = not broken and all(reference.startswith("#") for reference in references)
        for place, message in _violations(spec, is_whole):
            line = _line(snapshot, path, *place)
            yield problem("openapi", f"{'.'.join(place)}: {message}".lstrip(": "), path, line)


class _NoFetching(dict[str, Any]):
    """Claims every scheme, so that the validator never opens a URL or a file by itself."""

    def __contains__(self, _: object) -> bool:
        return True

    def __missing__(self, _: str) -> Any:
        return lambda uri: {}


def _violations(spec: dict[str, Any], is_whole: bool) -> Iterator[tuple[list[str], str]]:
    # Else it takes jsonschema-rs wherever that is installed, whose errors cannot be ranked.
    os.environ["OPENAPI_SPEC_VALIDATOR_SCHEMA_VALIDATOR_BACKEND"] = "jsonschema"
    from jsonschema.exceptions import best_match
    from openapi_spec_validator.shortcuts import get_validator_cls

    try:
        kind = get_validator_cls(spec)
        errors = list(kind.schema_validator.iter_errors(spec))
        if is_whole and not errors:
            closed = type(
                "Closed", (kind,), {"resolver_handlers": _NoFetching(file=lambda uri: {})}
            )
            errors = list(closed(spec).iter_errors())
    except Exception as error:  # It raises whatever a malformed document leads it to.
        yield [], f"it is not a valid OpenAPI document ({type(error).__name__})"
        return
    for found in errors:
        closest = best_match([found])
        yield [str(step) for step in closest.absolute_path], closest.message


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _references(item)


def _line(snapshot: Snapshot, path: str, *words: str) -> int:
    """The line of the last word, each looked for after the one before."""
    text, position = snapshot.text(path), 0
    for word in words:
        position = max(position, text.find(word, position))
    return text.count("\n", 0, position) + 1
