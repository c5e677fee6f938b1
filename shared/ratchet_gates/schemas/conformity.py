"""Whether the code has what the card's contracts promise. It goes by names, and runs nothing."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet_gates.schemas import graphql, interfaces, openapi
from ratchet_gates.schemas.data_model import is_migration, wanted_fields
from ratchet_gates.schemas.problems import problem, squashed
from ratchet_repo.manifests import table
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of

RULE = "conformity"
_LITERAL = re.compile(r"""["'`](?:[A-Z]+ +)?([\w/{}:<>.-]*/[\w/{}:<>.-]*)["'`]""")
_NEARBY_LINES = 2


def is_contract(state: Snapshot, path: str) -> bool:
    is_stored = path.endswith((".sql", ".prisma")) or is_migration(path)
    sides = (openapi.documents(side, [path]) for side in (state, state.base))
    return is_stored or bool(graphql.documents([path])) or any(sides)


def unimplemented(card: Card, state: Snapshot, paths: Sequence[str]) -> Iterator[Diagnostic]:
    if not (card.interfaces or card.data_model):
        return
    code = {p: state.text(p) for p in paths if family_of(p) and not is_migration(p)}
    words = {squashed(word) for text in code.values() for word in set(re.findall(r"\w+", text))}
    promised = {f"{e}.{name}": name for e, names in wanted_fields(card).items() for name in names}
    for wanted in map(interfaces.as_mapping, card.interfaces):
        if interfaces.is_route(wanted):
            method, shape = str(wanted.get("method") or ""), interfaces.shape_of(wanted["path"])
            title = f"{method.upper()} {wanted['path']}".strip()
            if not any(_serves(path, text, method, shape) for path, text in code.items()):
                yield problem(RULE, f"no code serves the contract's {title}")
            for name in _required_by(state, paths, shape, method.lower()):
                promised[f"field {name} of {title}"] = name
        elif interfaces.is_graphql(wanted) and (key := interfaces.field_key(wanted)):
            promised[wanted[key]] = wanted[key].rpartition(".")[2]
    for title, name in promised.items():
        if words.isdisjoint(start + squashed(name) for start in ("", "resolve", "get")):
            yield problem(RULE, f"no code names the contract's {title}")


def _serves(path: str, text: str, method: str, shape: str) -> bool:
    """A route may be mounted under a prefix, or be given by its file's place."""
    has_method = re.compile(rf"(?i)(?<![a-z]){re.escape(method)}").search
    if shape and f"{shape}/" in re.sub(r"\[[^\]]*\]", "{}", f"/{path}").rpartition(".")[0] + "/":
        return bool(has_method(text))
    lines = text.split("\n")
    for number, line in enumerate(lines):
        for own in map(interfaces.shape_of, _LITERAL.findall(line)):
            around = "\n".join(lines[max(0, number - _NEARBY_LINES) : number + _NEARBY_LINES + 1])
            is_end = own == shape or (own and shape.endswith("/" + own.lstrip("/")))
            if is_end and (method.lower() == "get" or has_method(around)):  # GET is the default.
                return True
    return False


def _required_by(state: Snapshot, paths: Sequence[str], shape: str, method: str) -> Iterator[str]:
    """The required properties of an operation's request and of its successful responses."""
    for path in openapi.documents(state, paths):
        for spec, operation in interfaces.operations(state, path, shape, method):
            responses = table(operation, "responses").items()
            pending: list[Any] = [table(operation).get("requestBody")]
            pending += [body for status, body in responses if status.startswith("2")]
            followed = set()
            for node in pending:
                if isinstance(target := table(node).get("$ref"), str) and target not in followed:
                    followed.add(target)
                    pending.append(openapi.follow(state, path, spec, target))
                if isinstance(required := table(node).get("required"), list):
                    yield from map(str, required)
                pending += node if isinstance(node, list) else table(node).values()
