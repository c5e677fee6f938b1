"""What may be tried when a Python project's tests do not run on the base."""

import re
from collections.abc import Iterator, Sequence

from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.causes import missing_in, package_of
from ratchet_ecosystems.base.environment import Environment, Step
from ratchet_ecosystems.base.mends import with_step
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.python.needs import needs_of
from ratchet_repo.projects.requirements import providers_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.packaging import django_home
from ratchet_repo.syntax.python.requirements import canonical

# What a project can need without declaring it, by what is said in its absence.
_UNDECLARED = {
    r"unrecognized arguments:.* --cov": "pytest-cov",
    r"unrecognized arguments:.* (-n|--numprocesses)": "pytest-xdist",
    r"fixture 'mocker' not found": "pytest-mock",
    r"async def functions are not natively": "pytest-asyncio",
    r"No module named '(pkg_resources|distutils|setuptools)'": "setuptools<81",
}
# With no lock, pytest may be newer than a plugin allows.
_OUTGROWN_PLUGIN = "PluginValidationError"


def python_mends(
    trusted: Snapshot, environment: Environment, failures: Sequence[Result]
) -> Iterator[Package]:
    said, home = (
        "\n".join(result.message for result in failures),
        django_home(trusted, environment.folder),
    )
    if "staticfiles manifest" in said and home is not None:
        yield with_step(environment, Step("python manage.py collectstatic --noinput", home))
    if environment.installer:  # Nothing is added to the user's own environment.
        yield from _installs(trusted, environment, said)


def _installs(trusted: Snapshot, environment: Environment, said: str) -> Iterator[Package]:
    """A module's name is never taken for a package's: it could be a stranger's."""
    declared = needs_of(trusted, environment, re.compile("")).requirements
    absent = sorted(
        r for r in declared if canonical(r) not in environment.versions and ";" not in r
    )
    names = {name for module in missing_in(said) for name in providers_of(package_of(module))}
    known = [wanted for sign, wanted in _UNDECLARED.items() if re.search(sign, said)]
    if _OUTGROWN_PLUGIN in said and (release := environment.versions.get("pytest")):
        known.append(f"pytest<{release.partition('.')[0]}")
    named = [*known, *(r for r in absent if canonical(r) in names)]
    for wanted in (named, absent if names and not named else []):
        if set(wanted).difference(environment.overrides.install):
            yield Package(install=tuple(dict.fromkeys((*environment.overrides.install, *wanted))))
