"""The names of the standard library and of packages in a Python error."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator

from ratchet_ecosystems.base.library_symbols import DOTTED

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


def library_names(message: str, line: str, text: str) -> Iterator[tuple[str, str]]:
    """Each after its library. `text` is the file that has the line."""
    bound = _bindings(text)
    written = [*DOTTED.findall(text), *bound]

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
    names += DOTTED.findall(message)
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
