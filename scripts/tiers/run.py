"""Installs and runs components, each in a pytest of its own, and records each pass."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scripts.tiers.components import Component
from scripts.tiers.record import record_pass

_CORES = os.cpu_count() or 1


def install(root: Path, components: Sequence[Component]) -> list[Component]:
    """Gives those that have all that they need."""

    def succeeds(script: str, *names: str) -> bool:
        return not subprocess.call([root / "scripts" / script, *names])

    extras = sorted({extra for component in components for extra in component.extras})
    # The extras compile while the programs download. Only one apt can run at a time.
    can_compile = bool(extras) and succeeds("components", "compiler")
    with ThreadPoolExecutor() as pool:
        has_extras = pool.submit(lambda: can_compile and succeeds("install", "dev", *extras))
        ready = [c for c in components if succeeds("components", *c.programs)]
    return [component for component in ready if has_extras.result() or not component.extras]


def run_components(
    root: Path, components: Sequence[Component], digests: Mapping[str, str]
) -> list[Component]:
    """Gives those that passed. One runs on each core, and the last to start may use them all."""
    sharing = [component for component in components if not component.needs_every_core]

    def passes(component: Component) -> bool:
        spreads = component.spread and [component] == sharing[-1:]
        workers = [f"--numprocesses={_CORES}", f"--dist={component.spread}"] if spreads else []
        has_passed = _pytest(root, component, "not long", workers) == pytest.ExitCode.OK
        if has_passed:
            record_pass(root, component.name, digests[component.name])
        return has_passed

    with ThreadPoolExecutor(_CORES) as pool:  # After Ctrl-C, `map` starts no more.
        passed = [c for c, ok in zip(sharing, pool.map(passes, sharing), strict=True) if ok]
    return passed + [c for c in components if c.needs_every_core and passes(c)]


def run_long_tests(root: Path, components: Sequence[Component]) -> bool:
    def passes(component: Component) -> bool:
        status = _pytest(root, component, "long")
        return status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)

    with ThreadPoolExecutor(_CORES) as pool:
        return all(list(pool.map(passes, components)))


def _pytest(root: Path, component: Component, marks: str, options: Sequence[str] = ()) -> int:
    selection = f'real(component="{component.name}") and {marks}'
    command = [sys.executable, "-m", "pytest", "--quiet", "--durations=5", "-m", selection]
    print(f"==> {component.name}: started", flush=True)
    started = time.monotonic()
    done = subprocess.run(
        [*component.launcher, *command, *options, *component.tests],
        cwd=root,
        env=os.environ | {"PYTEST_ADDOPTS": ""},  # It could leave tests out of a recorded pass.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    seconds = time.monotonic() - started
    print(f"==> {component.name}: ended after {seconds:.0f} s\n{done.stdout}", flush=True)
    return done.returncode
