"""A Python project's environment."""

from dataclasses import dataclass, field

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.python.interpreter import Interpreter


@dataclass(frozen=True, kw_only=True)
class PythonEnvironment(Environment):
    """With the interpreter that runs the project."""

    # A stored baseline is keyed by the repr, and this holds a set, whose order varies.
    interpreter: Interpreter = field(repr=False)
    import_roots: tuple[str, ...] = ()  # From the repository's root.


def as_python(environment: Environment) -> PythonEnvironment:
    """Only an environment with a fault has no interpreter, and nothing runs there."""
    assert isinstance(environment, PythonEnvironment)
    return environment


def python_of(environment: Environment) -> str:
    return str(as_python(environment).interpreter.program)
