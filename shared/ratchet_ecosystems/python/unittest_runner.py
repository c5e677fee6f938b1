"""Runs unittest's tests, on their own or through Django's `manage.py test`."""

import re

from ratchet_ecosystems.base.results import SuiteRun
from ratchet_ecosystems.base.runner import Runner, TestInvocation
from ratchet_ecosystems.python.runner import recorded
from ratchet_repo.paths import joined
from ratchet_repo.projects.probe import Project
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.python.commands import arguments_to, own_commands
from ratchet_repo.syntax.python.packaging import DJANGO, UNITTEST, django_home, unittest_files

_RECORDER = "ratchet_unittest.py"
_KEPT = re.compile(r"--(settings|pattern|top-level-directory|exclude-tag)=\S+")


async def _unittest(invocation: TestInvocation) -> SuiteRun:
    environment = invocation.environment
    found = map(environment.inner, unittest_files(invocation.state, environment.folder))
    named = tuple(f"{file}/" for file in invocation.files if file != ".")
    files = [file for file in found if not named or f"{file}/".startswith(named)]
    return await recorded(invocation, _RECORDER, [f"{invocation.box}/{_RECORDER}", "", *files])


async def _django(invocation: TestInvocation) -> SuiteRun:
    trusted = invocation.executor.configured(invocation.state.base)
    argv = [f"{invocation.box}/{_RECORDER}", *django_command(trusted, invocation.environment)]
    return await recorded(invocation, _RECORDER, argv)


def django_command(trusted: Snapshot, project: Project) -> list[str]:
    script = project.inner(joined(django_home(trusted, project.folder) or "", "manage.py"))
    own = next(arguments_to(own_commands(trusted, project.folder), "manage.py", "test"), ())
    options = _KEPT.finditer(re.sub(r"(--\S+) (?=[^-])", r"\1=", " ".join(own)))
    return [script, "test", "--noinput", *(option[0] for option in options)]


UNITTEST_RUNNER = Runner(UNITTEST, "", _unittest, can_trace=lambda _: True)
DJANGO_RUNNER = Runner(DJANGO, "django", _django, lambda _: True, migrates=lambda _: True)
