"""Answers one question about the objects that a Python program has, once it is loaded.

It runs in the sandbox, in the project's own environment, so it keeps to Python 3.8 and the
standard library.
"""

from __future__ import annotations

import dis
import gc
import importlib
import inspect
import json
import os
import pkgutil
import re
import sys
from contextlib import suppress
from functools import reduce
from typing import Any


def _load(module: str) -> Any:
    with suppress(BaseException):  # What it defined before it failed is still of use.
        return importlib.import_module(module)
    return None


def _classes(name: str) -> list[type]:
    seen, pending = {id(object): object}, [object]
    while pending:
        below = [cls for cls in type.__subclasses__(pending.pop()) if id(cls) not in seen]
        seen.update((id(cls), cls) for cls in below)
        pending += below
    return [cls for cls in seen.values() if cls.__name__ == name.rpartition(".")[2]]


def _attributes(cls: type) -> set[str]:
    """With those that its methods give an instance."""
    names = set(dir(cls))
    for base in cls.__mro__:
        names.update(getattr(base, "__dataclass_fields__", ()))
        for method in filter(inspect.isfunction, vars(base).values()):
            steps = dis.get_instructions(inspect.unwrap(method))
            names.update(step.argval for step in steps if step.opname == "STORE_ATTR")
    return names


def contents(name: str) -> set[str]:
    """Of a module, with the submodules that nothing has imported yet."""
    module = _load(name)
    below = pkgutil.iter_modules(getattr(module, "__path__", []))
    return {*dir(module), *(item.name for item in below)} if module else set()


def members(owner: str, module: str, receiver: str) -> set[str]:
    """Of the classes and the module of this name, or of what a module calls `receiver`."""
    names = {name for cls in _classes(owner) for name in _attributes(cls)}
    names |= contents(owner) if owner in sys.modules else set()
    with suppress(AttributeError, KeyError):
        names = names or set(dir(reduce(getattr, receiver.split("."), sys.modules[module])))
    return names


def parameters(function: str) -> set[str]:
    """Of every function, method and class of this name."""
    owner, _, name = function.rpartition(".")
    homes = [*_classes(owner), *sys.modules.values(), str, bytes, list, dict]
    found = [getattr(home, "__dict__", {}).get(name) for home in homes]
    live = filter(inspect.isfunction, gc.get_objects())
    found += [item for item in live if f".{item.__qualname__}".endswith(f".{function}")]
    names: set[str] = set()
    for item in filter(callable, [*found, *_classes(function)]):
        try:
            names.update(inspect.signature(item).parameters)
        except (TypeError, ValueError):
            names.update(re.findall(r"(\w+)=", inspect.getdoc(item) or ""))
    return names


def fitting(imports: list[list[str]], attributes: list[str], is_called: bool) -> list[int]:
    """The indexes of the imports, each a module and a name in it, that can be used like this.

    Of those that lead to one object, only the first.
    """
    found: dict[int, int] = {}
    for index, (module, name) in enumerate(imports):
        value = _load(module)
        if value and name:
            is_public = name in getattr(value, "__all__", [name])
            value = getattr(value, name, None) if is_public else None
        if value is None or (is_called and not callable(value)):
            continue
        if all(hasattr(value, item) or _load(f"{module}.{item}") for item in attributes):
            found.setdefault(id(value), index)
    return list(found.values())


def _main() -> None:
    request = json.loads(sys.argv.pop())
    answers = os.dup(1)
    os.dup2(2, 1)  # The project's modules may print.
    gc.disable()
    for module in request["load"]:
        _load(module)
    answer = globals()[request["question"]](*request["arguments"])
    os.write(answers, json.dumps(sorted(answer)).encode())
    os._exit(0)


if __name__ == "__main__":
    _main()
