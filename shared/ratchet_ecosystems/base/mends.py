"""What may be tried, in any language, when the base's tests do not run."""

import re
import shlex
from collections.abc import Iterator, Sequence

from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.causes import unset_variables
from ratchet_ecosystems.base.environment import Environment, Step
from ratchet_ecosystems.base.recipe import steps_as_written, variables_in
from ratchet_ecosystems.base.results import Result
from ratchet_repo.paths import joined
from ratchet_repo.snapshot import Snapshot

_EXAMPLES = (".env.example", ".env.sample", ".env.template", ".env.dist", ".env.test")
# By the end of a variable's name. None of them leads anywhere.
_PLACEHOLDERS = {
    r"PORT": "1",
    r"(URL|URI|ENDPOINT)": "http://localhost",
    r"HOSTS?": "localhost",
    r"(MAIL|FROM)": "test@example.invalid",
    r"_ENV": "test",
    r"": "placeholder-for-tests-0123456789abcdef",
}


def with_variables(
    trusted: Snapshot, environment: Environment, failures: Sequence[Result]
) -> Iterator[Package]:
    """The example's values, then that file as .env, and then made-up values."""
    known = {*environment.env, *environment.overrides.env}
    unset = {
        n for text in {r.message for r in failures} for n in unset_variables(text, trusted)
    } - known
    homes = dict.fromkeys((environment.folder, ""))
    for home, name in [(h, n) for h in homes for n in _EXAMPLES if trusted.has(joined(h, n))][:1]:
        given = {
            k: v for k, v in variables_in(trusted, joined(home, name)).items() if k not in known
        }
        given.pop("NODE_ENV", None)  # An example is for development, and runners set their own.
        if any(re.search(r"\.env\b", result.message) for result in failures):
            yield with_step(environment, Step(f"cp {shlex.quote(name)} .env", home))
        if wanted := {name: given[name] for name in unset & given.keys()}:
            yield Package(env=wanted)
        if given.keys() - unset:
            yield Package(env=given)
    if unset:
        yield Package(env={name: _placeholder(name) for name in sorted(unset)})


def with_step(environment: Environment, *steps: Step) -> Package:
    return Package(build=steps_as_written(environment, *steps))


def _placeholder(name: str) -> str:
    return next(value for ending, value in _PLACEHOLDERS.items() if re.search(f"{ending}$", name))
