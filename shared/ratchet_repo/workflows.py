"""What a repository's CI does: GitHub's and Gitea's workflows, and GitLab's pipeline."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ratchet_repo.manifests import strings, table, tables, yaml_document
from ratchet_repo.snapshot import Snapshot

_WORKFLOW = re.compile(r"\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml")
_USUAL = re.compile(r"/(ci|main|build|check|.*test)[^/]*$")
_OCCASIONAL = re.compile(r"bench|codspeed|nightly|release|publish|deploy|downstream|fuzz|e2e")
_GITLAB = ".gitlab-ci.yml"
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
_SERVICE_PORT = re.compile(r"\$\{\{\s*job\.services\.[\w-]+\.ports\[['\"]?(\d+)['\"]?\]\s*\}\}")
_RUNS_TESTS = re.compile(
    r"\b(pytest|unittest|tox|nox|vitest|jest|mocha|ava|manage\.py test|coverage run)\b"
    r"|\b(npm|pnpm|yarn|bun|nr|make|just|turbo|nx|hatch|pdm|poe)\b.*\b(test|coverage)|\btests?\.(sh|py)"
)
_ONLY_NAMES_TESTS = re.compile(
    r"\b(install|sync) |^(cp|mv|rm|cat|echo|mkdir) |\btest[:-](types?|typecheck|lint|format)\b"
)
_ASSIGNMENT = re.compile(r"""(\w+)=("[^"]*"|'[^']*'|\S*)\s*""")
_EXPORT = re.compile(r"""export (.*)|echo ["']?(\w+=.*?)["']? *>> *"?\$\{?GITHUB_ENV.*""")


class Step(NamedTuple):
    """One shell command of a job."""

    run: str
    folder: str
    env: Mapping[str, str]  # With the workflow's and the job's. Secrets are left out.

    @property
    def runs_tests(self) -> bool:
        return bool(_RUNS_TESTS.search(self.run)) and not _ONLY_NAMES_TESTS.search(self.run)


class Job(NamedTuple):
    """A job, as it runs for the first value of each of its matrix's variables."""

    steps: tuple[Step, ...]
    services: Mapping[str, Mapping[str, Any]]  # By name: `image`, and perhaps `env` and `ports`.
    versions: Mapping[str, tuple[str, ...]]  # All of the matrix's, by runtime: `node`, `python`.
    actions: tuple[tuple[str, Mapping[str, str]], ...] = ()  # Each that it uses, with its inputs.


def ci_jobs(snapshot: Snapshot) -> list[Job]:
    """The workflows that are run on every change come first, going by their names."""
    found = snapshot.where(_is_a_workflow)
    files = sorted(
        found, key=lambda path: (bool(_OCCASIONAL.search(path)), not _USUAL.search(path))
    )
    return [job for path in files for job in _jobs_in(snapshot.text(path), path == _GITLAB)]


def _is_a_workflow(path: str) -> bool:
    return path == _GITLAB or bool(_WORKFLOW.fullmatch(path))


def testing_jobs(snapshot: Snapshot, folder: str) -> list[Job]:
    """Those that run tests in this folder or above it, the nearest first."""

    def depth(job: Job) -> int:
        homes = (step.folder for step in job.steps if step.runs_tests)
        return max((len(h) for h in homes if not h or f"{folder}/".startswith(f"{h}/")), default=-1)

    return sorted((j for j in ci_jobs(snapshot) if depth(j) >= 0), key=depth, reverse=True)


@lru_cache(maxsize=64)
def _jobs_in(text: str, is_gitlab: bool) -> tuple[Job, ...]:
    workflow = yaml_document(text)
    if is_gitlab:
        jobs = (_extended(workflow, table(j)) for name, j in workflow.items() if name[:1] != ".")
        return tuple(_gitlab(workflow, job) for job in jobs if "script" in job)
    return tuple(_github(workflow, table(job)) for job in table(workflow, "jobs").values())


def _github(workflow: dict[str, Any], job: dict[str, Any]) -> Job:
    known = _matrix(table(job, "strategy", "matrix"))
    env = _variables(table(workflow, "env") | table(job, "env"), known)
    known |= {f"env.{name}": [value] for name, value in env.items()}
    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
    steps: list[Step] = []
    actions: list[tuple[str, Mapping[str, str]]] = []
    versions: dict[str, tuple[str, ...]] = {}
    for step in tables(job.get("steps")):
        home = _filled((defaults | step).get("working-directory", ""), known)
        own = env | _variables(table(step, "env"), known)
        ours = list(_steps(_filled(step.get("run", ""), known), home, own))
        steps += ours
        for line in (s.run for s in ours if "GITHUB_ENV" in s.run and "if" not in step):
            env = env | _set_by(line)
        if "uses" in step:
            actions.append((str(step["uses"]), _variables(table(step, "with"), known)))
        for key, value in table(step, "with").items():
            if key.endswith("-version") and isinstance(value, str):
                named = _EXPRESSION.fullmatch(value)
                found = known.get(named[1], []) if named else strings(value)
                versions.setdefault(key.removesuffix("-version"), tuple(found))
    services = {
        name: table(service)
        | {"image": _filled(table(service).get("image", service), known)}
        | {"env": _variables(table(service, "env"), known)}
        for name, service in table(job, "services").items()
    }
    return Job(tuple(steps), services, versions, tuple(actions))


def _extended(pipeline: dict[str, Any], job: dict[str, Any], depth: int = 8) -> dict[str, Any]:
    parents = [table(pipeline, name) for name in strings(job.get("extends"))]
    parents += [table(job, "<<"), *tables(job.get("<<"))]
    layers = [*(_extended(pipeline, p, depth - 1) for p in parents if p and depth), job]
    variables = {k: v for layer in layers for k, v in table(layer, "variables").items()}
    return {k: v for layer in layers for k, v in layer.items()} | {"variables": variables}


def _gitlab(pipeline: dict[str, Any], own: dict[str, Any]) -> Job:
    job = pipeline | table(pipeline, "default") | own
    env = _variables(table(pipeline, "variables") | table(own, "variables"), {})
    script = "\n".join([*strings(job.get("before_script")), *strings(job.get("script"))])
    listed = job["services"] if isinstance(job.get("services"), list) else ()
    images = [str(table(service).get("name", service)) for service in listed]
    runtime = re.match(
        r"(\w+):(\d[\d.]*)", str(table(job, "image").get("name", job.get("image", "")))
    )
    return Job(
        tuple(_steps(script, "", env)),
        {image.partition(":")[0]: {"image": image, "env": env} for image in images},
        {runtime[1]: (runtime[2],)} if runtime else {},
    )


def _steps(script: str, folder: str, env: Mapping[str, str]) -> Iterator[Step]:
    lines = re.split(r"\n|&&", script.replace("\\\n", " "))
    is_compound = re.compile(r"""["'({]|\b(if|for|while|case)\b""").search
    for line in (part for ln in lines for part in ([ln] if is_compound(ln) else ln.split(";"))):
        if moved := re.fullmatch(r"\s*cd +(\S+)\s*", line):
            folder = posixpath.join(folder, moved[1])
        elif line.strip() and not line.lstrip().startswith("#"):
            home = posixpath.normpath(folder or ".")
            own = {**env, **_set_by(line.strip())}
            yield Step(line.strip(), "" if home == "." else home, own)
            env = own if line.lstrip().startswith("export ") else env


def _set_by(command: str) -> dict[str, str]:
    """The variables that it exports, or that stand before its program."""
    exported, found, at = _EXPORT.fullmatch(command), {}, 0
    text = (exported[1] or exported[2]) if exported else command
    while assigned := _ASSIGNMENT.match(text, at):
        found[assigned[1]], at = assigned[2].strip("\"'"), assigned.end()
    return {name: value for name, value in found.items() if "$" not in value}


def _matrix(matrix: dict[str, Any]) -> dict[str, list[str]]:
    known = {f"matrix.{name}": strings(values) for name, values in matrix.items()}
    for row in tables(matrix.get("include")):
        for name, value in row.items():
            known.setdefault(f"matrix.{name}", []).extend(strings(value))
    return known


def _filled(value: Any, known: Mapping[str, list[str]]) -> str:
    """An expression whose value is not known stays as it is."""
    text = _SERVICE_PORT.sub(r"\1", str(value))  # Left to CI to choose, so its own will do.
    return _EXPRESSION.sub(lambda found: (known.get(found[1]) or [found[0]])[0], text)


def _variables(given: dict[str, Any], known: Mapping[str, list[str]]) -> dict[str, str]:
    filled = {name: _filled(v, known) for name, v in given.items() if isinstance(v, str)}
    return {name: value for name, value in filled.items() if "${{" not in value}
