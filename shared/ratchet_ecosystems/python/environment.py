"""A Python project's environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.python.interpreter import Interpreter
from ratchet_ecosystems.python.own_install import OWN_ENVIRONMENT
from ratchet_ecosystems.python.pre_commit import Hook


@dataclass(frozen=True, kw_only=True)
class PythonEnvironment(Environment):
    """With the interpreter that runs the project."""

    # A stored baseline is keyed by the repr, and this holds a set, whose order varies.
    interpreter: Interpreter = field(repr=False)
    import_roots: tuple[str, ...] = ()  # From the repository's root.
    hooks: Mapping[str, Hook] = field(default_factory=dict)  # pre-commit's, by checker.
    targets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Likewise, its commands'.
    pinned: Mapping[str, str] = field(default_factory=dict)  # Interpreters that have one tool each.

    def is_in_scope(self, tool: str, path: str) -> bool:
        if self.inner(path).startswith(f"{OWN_ENVIRONMENT}/"):
            return False
        hook, targets = self.hooks.get(tool), self.targets.get(tool, ())
        is_targeted = f"{self.inner(path)}/".startswith(tuple(f"{t}/" for t in targets))
        return is_targeted or (hook.takes(path) if hook else not targets) or not path

    def python_in(self, root: Path) -> str:
        """The interpreter that has the project itself, in a copy at this place."""
        if any(step.title for step in self.build):
            return str(root / self.folder / OWN_ENVIRONMENT / "bin/python")
        return str(self.interpreter.program)


def as_python(environment: Environment) -> PythonEnvironment:
    """Only an environment with a fault has no interpreter, and nothing runs there."""
    assert isinstance(environment, PythonEnvironment)
    return environment


def python_of(environment: Environment) -> str:
    return str(as_python(environment).interpreter.program)
