"""Of each package's recipe, the parts that worked on the base, as a person types them."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ratchet.contracts import Contract
from ratchet.redaction import redact
from ratchet.settings.load import agent_home
from ratchet_ecosystems.base.by_hand import ByHand, typed_in
from ratchet_ecosystems.base.checker import Call
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.registry import ecosystem_for, usable_runners
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.overview import PackageOverview, overview


class TriedRecipe(Contract):
    """Lines of shell, for the package's folder."""

    folder: str
    language: str
    runtime: str  # With its release, where the recipe has one.
    services: tuple[str, ...]
    variables: tuple[str, ...]
    install: tuple[str, ...]
    build: tuple[str, ...]
    test: tuple[str, ...]
    check: tuple[str, ...]


class Tried(NamedTuple):
    """One package."""

    package: PackageOverview
    recipe: TriedRecipe | None  # None if it did not install, or no test passed.
    withheld: int = 0  # The lines that have a key or a path of this machine.


def tried_recipes(baseline: Baseline, checkout: Path) -> Iterator[Tried]:
    for environment, package in zip(baseline.environments, overview(baseline), strict=True):
        ours = (step for step in environment.build if step.title)
        if broken := next((s for s in ours if str(s) in baseline.broken_steps), None):
            package = package.model_copy(update={"fault": package.fault or f"{broken} fails"})
        if package.fault or not (package.passed or package.gives_only_a_status):
            yield Tried(package, None)
            continue
        call = Call(environment, baseline.base, Path())
        typed = ecosystem_for(environment.language).by_hand(call, checkout)
        parts = _parts(baseline, environment, package, typed)
        kept = {name: _shareable(lines, checkout) for name, lines in parts.items()}
        runtime = ecosystem_for(environment.language).runtime
        recipe = TriedRecipe(
            folder=package.folder,
            language=package.language,
            runtime=f"{runtime} {environment.release}".strip() or package.language,
            services=tuple(server.name for server in environment.services),
            **kept,
        )
        withheld = sum(len(set(lines)) - len(kept[name]) for name, lines in parts.items())
        yield Tried(package, recipe if recipe.test else None, withheld)


def _parts(
    baseline: Baseline, environment: Environment, package: PackageOverview, typed: ByHand
) -> dict[str, list[str]]:
    def lines_of(tool: str, remark: str) -> Iterator[str]:
        return (line + f"  # {remark}" * bool(remark) for line in typed.tools.get(tool, ()))

    is_blind = any(spot.is_collected for spot in package.blind_spots)
    remark = "Some tests could not run in the sandbox." if is_blind else ""
    remark = "Some tests fail already." if package.failed else remark
    variables = {**environment.variables, **environment.overrides.env, **typed.variables}
    return {
        "variables": [f"export {name}={shlex.quote(value)}" for name, value in variables.items()],
        "install": list(typed.install),
        "build": [
            typed_in(step.folder, environment.folder, typed.step(step.run))
            for step in (*environment.build, *environment.migrations)
            if not step.title and str(step) not in baseline.broken_steps
        ],
        "test": [line for r in usable_runners(environment) for line in lines_of(r.name, remark)],
        "check": [
            line
            for reading in baseline.readings
            if reading.environment is environment
            for line in lines_of(
                reading.checker.name, "It has findings already." if reading.diagnostics else ""
            )
        ],
    }


def _shareable(lines: Iterable[str], checkout: Path) -> tuple[str, ...]:
    places = {checkout, agent_home(), Path.home()} - {Path("/")}
    ours = "|".join(re.escape(str(place)) for place in places)
    private = re.compile(rf"(?<![\w.])({ours})(?![\w.-])|RATCHET_DEPS")
    return tuple(
        line for line in dict.fromkeys(lines) if redact(line) == line and not private.search(line)
    )
