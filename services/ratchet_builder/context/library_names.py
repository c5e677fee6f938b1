"""The symbols of other people's code that an error is about."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator

from ratchet.contracts.docs import Lookup
from ratchet.contracts.findings import Diagnostic
from ratchet_ecosystems.base.environment import Environment
from ratchet_gates.baseline.measure import Baseline
from ratchet_repo.graph.resolve import go_module, node_package
from ratchet_repo.projects.requirements import canonical
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.imports import imports_in
from ratchet_repo.syntax.languages import family_of

_LONGEST_NAME = 200
_DOTTED = re.compile(r"(?<![\w./-])[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+", re.ASCII)
_CALLED = re.compile(r"(?<![\w.])([A-Za-z_][\w.]*)\(", re.ASCII)
# How Python, mypy and pyright word a wrong call, and a member that is not there.
_CALLEE = re.compile(
    r"""(\w+)(?:\.__\w+__)?\(\) (?:got|takes|missing|argument)|(?:for|to) "(\w+)\""""
)
_MISSING = (
    re.compile(r"""['"](?P<owner>[\w.]+)['"](?: object)? has no attribute ['"](?P<name>\w+)"""),
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'"),
    re.compile(r""""(?P<name>\w+)" is not a known attribute of module "(?P<owner>[\w.]+)"""),
)


def symbols_in(error: Diagnostic, state: Snapshot, baseline: Baseline) -> Iterator[Lookup]:
    """Each with its library, at the version that the file's project has installed."""
    place = error.frames[-1] if error.frames else error
    environment, family = baseline.environment_of(place.path), family_of(place.path)
    if environment is None:
        return
    text = state.text(place.path)
    if family == "python":
        # A test's own line mostly calls the test runner.
        number = 0 if baseline.is_test(place.path) else place.line or 0
        line = "".join(state.lines(place.path)[number - 1 : number])
        found = _python(error.message, line, text)
    else:
        found = _imported(error.message, place.path, state, environment)
    for library, symbol in found:
        version = environment.versions.get(library) or environment.versions.get(
            canonical(library), ""
        )
        if len(symbol) <= _LONGEST_NAME and re.fullmatch(r"\w[\w./-]*", symbol):
            is_plain = re.fullmatch(r"\d[\w.+!-]{,40}", version)
            yield Lookup(symbol=symbol, library=library, version=version if is_plain else "")


def _python(message: str, line: str, text: str) -> Iterator[tuple[str, str]]:
    bound = _bindings(text)
    written = [*_DOTTED.findall(text), *bound]

    def in_full(name: str) -> str:
        head, dot, rest = name.partition(".")
        return bound.get(head, head) + dot + rest

    def as_written(last: str) -> str:
        """An error gives only the end of a name. The file knows the rest."""
        full = (in_full(name) for name in written if name.partition(".")[0] in bound)
        return next((name for name in full if name.endswith(f".{last}")), last)

    missing = (found for pattern in _MISSING for found in pattern.finditer(message))
    names = [f"{as_written(found['owner'])}.{found['name']}" for found in missing]
    names += [as_written(a or b) for a, b in _CALLEE.findall(message)]
    names += _DOTTED.findall(message)
    names += [in_full(name) for name in _CALLED.findall(line) if name.partition(".")[0] in bound]
    for name in names:
        head = name.partition(".")[0]
        if head in sys.stdlib_module_names or hasattr(builtins, head):
            yield "python", name
        elif head:
            yield head.lower(), name


def _bindings(text: str) -> dict[str, str]:
    """What each imported name stands for."""
    try:
        nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    bound = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for item in node.names:
                head = item.name.partition(".")[0]
                bound[item.asname or head] = item.name if item.asname else head
        elif isinstance(node, ast.ImportFrom) and not node.level:
            bound |= {item.asname or item.name: f"{node.module}.{item.name}" for item in node.names}
    return bound


def _imported(
    message: str, path: str, state: Snapshot, environment: Environment
) -> Iterator[tuple[str, str]]:
    """In JavaScript and Go, a module mostly goes by the last part of its path."""
    family = family_of(path)
    if family not in ("javascript", "go"):
        return
    modules = (item.module.removeprefix("node:") for item in imports_in(path, state.text(path)))
    by_name = {module.rpartition("/")[2]: module for module in modules if module[:1] != "."}
    for name in _DOTTED.findall(message):
        head, _, member = name.partition(".")
        if (module := by_name.get(head)) is None:
            continue
        if family == "javascript":
            package = node_package(module)
            yield package if package in environment.versions else "node", f"{package}.{member}"
        elif "." not in module and not f"{module}/".startswith(
            f"{go_module(state, environment.folder)}/"
        ):
            yield "go", f"{module}.{member}"
