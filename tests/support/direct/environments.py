"""Environments for direct tests. Nothing is looked for or installed."""

import sys
from functools import cache
from pathlib import Path

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.python.environment import PythonEnvironment
from ratchet_ecosystems.python.interpreter import Interpreter


@cache
def our_python():
    return Interpreter.describe(Path(sys.executable))


def environment(language, tools=(), versions=None):
    """A project at the repository's root. `versions` says what is installed there."""
    fields = {"tools": tools, "versions": versions or {}}
    if language == "python":
        return PythonEnvironment("", language, **fields, interpreter=our_python())
    return Environment("", language, **fields)
