"""Whatever a repository's settings hold, reading its recipe gives one or a clear error."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
import tomli_w
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ratchet.errors import RatchetError
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.recipe import generating_steps, job_for, variables
from ratchet_ecosystems.node.build import build_steps
from ratchet_ecosystems.node.ci_steps import with_unrun_steps
from ratchet_ecosystems.node.managers import manager_of
from ratchet_ecosystems.node.script_steps import with_script_steps
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_ecosystems.python.collection import collecting_options
from ratchet_ecosystems.python.needs import FOREIGN
from ratchet_ecosystems.python.own_install import backend_requirements
from ratchet_ecosystems.python.prepare import requirements_of
from ratchet_ecosystems.python.versions import wish_of
from ratchet_ecosystems.services.detection.migrations import migrations_of
from ratchet_ecosystems.services.detection.needs import needs_of
from ratchet_repo.projects.probe import probe
from ratchet_repo.snapshot import Snapshot

STEPS = [
    {"uses": "actions/setup-python@v5", "with": {"python-version": "${{ matrix.python }}"}},
    {"run": "python manage.py migrate\npytest -q\nnpm test", "env": {"A": "1"}},
]
JOB = {
    "strategy": {"matrix": {"python": ["3.12"], "include": [{"python": "3.11"}]}},
    "services": {"db": {"image": "postgres:16", "ports": ["5432:5432"], "env": {"B": "2"}}},
    "defaults": {"run": {"working-directory": "."}},
    "steps": STEPS,
}
DOCUMENTS = {
    ".github/workflows/ci.yml": {"env": {"C": "3"}, "jobs": {"test": JOB}},
    ".gitlab-ci.yml": {
        ".base": {"image": "node:22", "variables": {"D": "4"}},
        "test": {"extends": ".base", "services": [{"name": "redis"}], "script": ["npm test"]},
    },
    "compose.yaml": {"services": {"db": {"image": "mysql", "environment": ["E=5"], "ports": [1]}}},
    ".pre-commit-config.yaml": {
        "repos": [{"repo": "ruff", "rev": "v0.5.0", "hooks": [{"id": "ruff", "args": ["-q"]}]}]
    },
    "package.json": {
        "name": "shop",
        "packageManager": "pnpm@9.1.0",
        "devEngines": {"packageManager": {"name": "pnpm"}},
        "workspaces": ["packages/*"],
        "scripts": {"pretest": "npm run build", "build": "tsc", "test": "vitest run"},
        "devDependencies": {"vitest": "^3", "pg": "file:./pg"},
    },
    "pyproject.toml": {
        "build-system": {"requires": ["hatchling"]},
        "project": {
            "name": "shop",
            "requires-python": ">=3.9",
            "dependencies": ["psycopg"],
            "optional-dependencies": {"test": ["pytest"]},
        },
        "dependency-groups": {"dev": [{"include-group": "lint"}], "lint": ["ruff"]},
        "tool": {
            "uv": {"sources": {"psycopg": {"index": "a"}}, "index": [{"name": "a", "url": "x"}]},
            "poetry": {"dependencies": {"python": "^3.9", "attrs": {"version": "~1.2"}}},
            "tox": {"env_run_base": {"commands": [["pytest"]], "set_env": {"F": "6"}}},
        },
    },
    "uv.lock": {
        "package": [
            {
                "name": "attrs",
                "version": "1.2",
                "source": {"registry": "x"},
                "dependencies": [{"name": "six"}],
            }
        ]
    },
}
CODE = {"a.py": b"", "tests/test_a.py": b"def test_a(): ...", "a.ts": b"", "a.test.ts": b""}
ODD = ("", "\0 ${{ ' \\", 7, True, [], [[1]], [{}], {"a": {"b": []}})
WORDS = st.sampled_from(
    [
        *"npm pnpm yarn run test vitest pytest tox python -m -c cd env A=1 -- --x= sh make".split(),
        *(
            "&&",
            "||",
            ";",
            "|",
            "(",
            ")",
            "'",
            '"',
            "\\",
            "\n",
            "$(",
            "${{",
            "}}",
            "`",
            "#",
            ">",
            "\0",
        ),
    ]
)


def saved(path, document):
    is_toml = path.endswith((".toml", ".lock"))
    return (tomli_w.dumps(document) if is_toml else json.dumps(document)).encode()


def read_the_recipe(files):
    trusted = Snapshot(Path("/absent"), frozenset(), CODE | files)
    with suppress(RatchetError):
        for project in probe(trusted):
            job, environment = job_for(trusted, project, FOREIGN), Environment.of(project)
            env = variables(trusted, project, job)
            list(generating_steps(trusted, job, FOREIGN))
            needs_of(trusted, project, env), migrations_of(trusted, project.folder, env)
            if project.language == "python":
                wish_of(trusted, project, job.versions.get("python", ()))
                requirements_of(trusted, project), backend_requirements(trusted, [""])
                collecting_options(trusted, project)
            else:
                manager_of(Workspace.around(trusted, project.folder))
                list(build_steps(trusted, environment, job))
                with_unrun_steps(with_script_steps(environment, trusted), trusted)
        return True


def with_one_part_odd(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        for part in (*ODD, *with_one_part_odd(value[key])):
            changed = value.copy()
            changed[key] = part
            yield changed


@pytest.mark.real(component="fuzzing")
@pytest.mark.parametrize("path", DOCUMENTS)
def test_any_part_of_a_file_may_have_any_shape(path):
    manifests = {name: saved(name, DOCUMENTS[name]) for name in ("package.json", "pyproject.toml")}
    assert read_the_recipe(manifests | {path: saved(path, DOCUMENTS[path])})
    for document in with_one_part_odd(DOCUMENTS[path]):
        read_the_recipe(manifests | {path: saved(path, document)})


@pytest.mark.real(component="fuzzing")
@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(WORDS, max_size=8).map(" ".join))
def test_any_command_line_can_be_read(line):
    job = {"jobs": {"test": {"steps": [{"run": f"{line}\npytest\nnpm test"}]}}}
    assert read_the_recipe(
        {
            "package.json": json.dumps({"scripts": {"test": line, "pretest": line}}).encode(),
            ".github/workflows/ci.yml": json.dumps(job).encode(),
            "tox.ini": f"[testenv]\ncommands = {line}\n".encode(),
            "Makefile": f"test:\n\t{line}\n".encode(),
            "pyproject.toml": b"",
        }
    )
