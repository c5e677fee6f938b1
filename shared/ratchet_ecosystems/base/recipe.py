"""What every ecosystem reads alike of a recipe: CI's job, variables, steps and versions."""

import io
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

import tomli_w
from dotenv import dotenv_values

from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.environment import Environment, Step
from ratchet_repo.paths import folders_above, joined
from ratchet_repo.projects.probe import Project
from ratchet_repo.projects.tool_signs import TOOLS
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.workflows import Job, testing_jobs

# The sandbox and the runners' adapters decide these.
_OURS = re.compile(
    r"PATH|HOME|USER|TMPDIR|\w*COLORS?|(npm_config|PIP|UV|COVERAGE|RATCHET)_\w+", re.I
)
_NEEDS_A_BROWSER = re.compile(r"playwright|cypress|e2e|browser")
_GENERATES = re.compile(
    r"collectstatic|compile|generate|codegen|typegen|protoc|\bbuild|\bbundle\b|prepare\b"
    r"|svelte-kit sync|^(cp|mkdir|touch) "
)
_IS_NO_STEP = re.compile(
    r"\b(install|docker|sudo|apt(-get)?|curl|wget|echo|if|then|for|lint|docs?|sphinx|storybook|pip)\b"
    r"|\$\{\{|GITHUB_|-m build|\b(uv|poetry|pdm|hatch|flit) build|^\W"
)
_IN_ITS_ENVIRONMENT = re.compile(r"^(uv|poetry|pdm|pipenv|hatch) run( -\S+)* ")
_ELSEWHERE = re.compile(r"cd (\S+|'[^']*') && (.*)", re.S)
_LONGEST_LINE = 90
Equipped = TypeVar("Equipped", bound=Environment)


def job_for(trusted: Snapshot, project: Project, foreign: str) -> Job:
    """The job that tests a project. `foreign` is a pattern for other ecosystems' commands."""

    def tests_of(job: Job) -> list[str]:
        return [s.run for s in job.steps if s.runs_tests and not re.search(foreign, s.run)]

    jobs = [job for job in testing_jobs(trusted, project.folder) if tests_of(job)]
    plain = (job for job in jobs if not all(map(_NEEDS_A_BROWSER.search, tests_of(job))))
    job = next(plain, Job((), {}, {}))
    ours = (step for step in job.steps if not step.runs_tests or step.run in tests_of(job))
    return job._replace(steps=tuple(ours))


def variables(trusted: Snapshot, project: Project, job: Job) -> dict[str, str]:
    testing = next((step.env for step in job.steps if step.runs_tests), {})
    homes = dict.fromkeys(("", project.folder))
    found = {
        k: v for home in homes for k, v in variables_in(trusted, joined(home, ".env.test")).items()
    }
    return {
        name: value
        for name, value in {**found, **testing}.items()
        if "$" not in value and not _OURS.fullmatch(name) and name not in project.overrides.env
    }


def variables_in(trusted: Snapshot, path: str) -> dict[str, str]:
    """Nothing is filled in from this process's own variables."""
    found = dotenv_values(stream=io.StringIO(trusted.text(path)), interpolate=False)
    return {
        name: value
        for name, value in found.items()
        if value and re.fullmatch(r"\w+", name) and not _OURS.fullmatch(name)
    }


def generating_steps(trusted: Snapshot, job: Job, foreign: str) -> Iterator[Step]:
    """What CI makes before it runs the tests."""
    for step in takewhile(lambda step: not step.runs_tests, job.steps):
        run = _IN_ITS_ENVIRONMENT.sub("", step.run).removeprefix("./")
        is_ours = not (_IS_NO_STEP.search(run) or re.search(foreign, run))
        if (
            is_ours
            and _GENERATES.search(run)
            and any(map(Project(step.folder, "").holds, trusted.paths))
        ):
            yield Step(_IN_ITS_ENVIRONMENT.sub("", step.run), step.folder)


def pinned_version(trusted: Snapshot, folder: str, tool: str, *files: str) -> tuple[str, str]:
    """From the nearest version file, with its path, or else empty.

    `tool` is a pattern for its name in asdf and mise.
    """
    patterns = {
        **dict.fromkeys(files, r"^\s*([^#\s]+)"),
        ".tool-versions": rf"^(?:{tool})\s+(\S+)",
        **dict.fromkeys(("mise.toml", ".mise.toml"), rf"""^(?:{tool})\s*=\s*\[?["']([^"']+)"""),
    }
    for home in folders_above(joined(folder, ".")):
        for name, pattern in patterns.items():
            if found := re.search(pattern, trusted.text(path := joined(home, name)), re.M):
                return found[1], path
    return "", ""


def with_steps(environment: Equipped, found: Iterable[Step]) -> Equipped:
    """Add the steps that were found, or those that the settings give in their place."""
    given = environment.overrides.build
    steps = found if given is None else (_step(text, environment.folder) for text in given)
    return replace(environment, build=tuple(dict.fromkeys((*environment.build, *steps))))


def steps_as_written(environment: Environment, *more: Step) -> tuple[str, ...]:
    """As the `build` setting takes them."""

    def written(step: Step) -> str:
        way = posixpath.relpath(f"/{step.folder}", f"/{environment.folder}")
        return step.run if way == "." else f"cd {shlex.quote(way)} && {step.run}"

    return tuple(
        written(step) for step in dict.fromkeys((*environment.build, *more)) if not step.title
    )


def _step(text: str, folder: str) -> Step:
    if moved := _ELSEWHERE.fullmatch(text):
        home = posixpath.normpath(posixpath.join(folder, moved[1].strip("'")))
        if not home.startswith(("..", "/")):
            return Step(moved[2], "" if home == "." else home)
    return Step(text, folder)


def combined(first: Package, second: Package) -> Package:
    """Where both say something, the first stands."""
    told = {name: getattr(first, name) for name in first.model_fields_set}
    return second.model_copy(update=told | {"env": second.env | first.env})


def as_toml(environment: Environment) -> str:
    """The recipe in the form that .agent/config.toml takes."""
    given = environment.overrides
    recipe = {
        "version": environment.release,
        "tools": [tool for tool in environment.tools if tool in TOOLS],
        "install": list(given.install),
        "build": list(steps_as_written(environment)),
        "services": [server.name for server in environment.services],
        "env": {**environment.variables, **given.env},
    }
    told = {key: value for key, value in recipe.items() if value}
    text = tomli_w.dumps({"packages": {environment.folder or ".": told}})
    return re.sub(r"\[\n +(.*?),\n\]", _on_one_line, text, flags=re.S).strip()


def _on_one_line(array: re.Match[str]) -> str:
    short = "[" + re.sub(r"\n +", " ", array[1]) + "]"
    return short if len(short) < _LONGEST_LINE else array[0]
