"""action.yml: its steps are run as a runner would run them."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.places import CACHE, ROOT
from tests.support.repository import BUGGY, FIXED, TESTS, Repository, committed_copy

pytestmark = pytest.mark.real(component="action")
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
INSTALL, *STEPS = ACTION["runs"]["steps"]


@dataclass
class Job:
    status: int
    log: str
    outputs: dict
    summary: str

    @property
    def commands(self):
        """The lines that a runner would obey."""
        found, resume = [], None
        for line in map(str.strip, self.log.splitlines()):
            if resume:
                resume = None if line == resume else resume
            elif line.startswith("::stop-commands::"):
                resume = f"::{line.split('::')[2]}::"
            elif line.startswith("::") or "##[" in line:
                found.append(line)
        return found


def run_steps(steps, action, workspace, pull=None, **inputs):
    temp = workspace.parent / "runner"
    temp.mkdir(exist_ok=True)
    files = {name: temp / name for name in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")}
    for file in files.values():
        file.write_text("")
    files["EVENT_PATH"].write_text(json.dumps({"pull_request": pull} if pull else {}))
    given = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
    given |= {name.replace("_", "-"): value for name, value in inputs.items()}
    context = {f"inputs.{name}": value for name, value in given.items()}
    context["github.base_ref"] = "main" if pull else ""

    def filled(text):
        def value(found):
            return next(filter(None, (context[name.strip()] for name in found[1].split("||"))), "")

        return re.sub(r"\$\{\{(.*?)\}\}", value, text)

    runner = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    runner |= {f"GITHUB_{name}": str(file) for name, file in files.items()}
    runner |= {"GITHUB_ACTION_PATH": str(action), "RUNNER_TEMP": str(temp)}
    runner |= {"RUNNER_OS": "Linux", "RUNNER_ENVIRONMENT": "self-hosted"}
    log = ""
    for step in steps:
        assert "${{" not in step["run"], "A value goes through the environment."
        (temp / "step.sh").write_text(step["run"])
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", temp / "step.sh"],
            cwd=workspace / filled(step.get("working-directory", ".")),
            env=runner | {name: filled(value) for name, value in step.get("env", {}).items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        log += done.stdout
        if done.returncode:
            break
    print(log)
    outputs = dict(line.split("=", 1) for line in files["OUTPUT"].read_text().splitlines())
    return Job(done.returncode, log, outputs, files["STEP_SUMMARY"].read_text())


@pytest.fixture(scope="module")
def action(tmp_path_factory):
    """The action's own checkout, after its first step."""
    checkout = committed_copy(tmp_path_factory.mktemp("action"))
    workspace = tmp_path_factory.mktemp("job") / "workspace"
    workspace.mkdir()
    (workspace / "venv.py").write_text("raise SystemExit('The pull request was obeyed.')")
    assert run_steps([INSTALL], checkout, workspace).status == 0
    return checkout


@pytest.fixture
def check_out(repo, tmp_path):
    """As actions/checkout does: one commit, the trial merge with a target that has moved on."""

    def with_edits(edits, ref="merge"):
        repo.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS})
        repo.git("checkout", "-b", "head")
        repo.edit(edits).commit().commit().git("checkout", "main")
        repo.commit({"other.py": "def untested():\n    return 1\n"}).git("checkout", "-b", "merge")
        repo.git("merge", "--no-edit", "head")
        repo.git("checkout", "main")
        repo.commit({"later.txt": "Later\n"})
        workspace = Repository(tmp_path / "workspace")
        workspace.git("remote", "add", "origin", repo.path.as_uri())
        workspace.git("fetch", "--no-tags", "--depth=1", "origin", f"+{ref}:refs/remotes/pull/1")
        workspace.git("checkout", "--detach", "refs/remotes/pull/1")
        return workspace.path

    return with_edits


def test_a_right_change_passes_whatever_its_title_and_description_hold(action, check_out):
    workspace, title = check_out(FIXED), '--help "$(touch pasted)" `touch pasted`'
    job = run_steps(STEPS, action, workspace, {"title": title, "body": "直" * 65_536})
    assert (job.status, job.outputs["verdict"], job.commands) == (0, "accepted", [])
    assert job.summary.startswith("### Ratchet: Accepted") and "1 file changed" in job.summary
    (card,) = (json.loads(f.read_text()) for f in workspace.glob(".agent/artifacts/*/*/card.json"))
    assert (card["goals"], card["context"][:2]) == ([title], "直直")
    assert not (workspace / "pasted").exists()


def test_a_broken_change_fails_on_its_line_and_its_output_is_not_obeyed(action, check_out):
    said = r"100%\n::warning::mine\r::warning::mine ##[warning]mine"
    edits = {"calc.py": ("return a * 2", f'raise ValueError("{said}")')}
    pull = {"title": "::warning::mine ##[warning]mine", "body": None}
    job = run_steps(STEPS, action, check_out(edits, "head"), pull, needs_review_blocks="false")
    assert (job.status, job.outputs["verdict"]) == (1, "rejected")
    verdict, finding = job.commands
    assert verdict.startswith("::error title=Ratchet%3A Rejected::")
    place = "file=calc.py,line=6,title=tests/test_calc.py%3A%3Atest_double"
    assert finding.startswith(f"::error {place}::") and "100%25%0A::warning::mine" in finding
    (result,) = json.loads(Path(job.outputs["sarif"]).read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "calc.py"},
        "region": {"startLine": 6},
    }


def test_a_team_chooses_whether_needs_review_fails_the_job(action, check_out):
    workspace = check_out({"calc.py": BUGGY + "\n\ndef half(a):\n    return a / 2\n"})
    for blocks, status in (("true", 1), ("false", 0)):
        job = run_steps(STEPS, action, workspace, {"title": "Half"}, needs_review_blocks=blocks)
        assert (job.status, job.outputs["verdict"]) == (status, "needs_review")
        assert job.commands[0].startswith("::warning title=Ratchet%3A Needs review::")


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "name a branch in the input base"),
        ({"base": "mian"}, "could not be fetched"),
        ({"base": "main", "needs_review_blocks": "no"}, "takes true or false"),
        ({"base": "main", "flags": "--quick\n--quikc"}, "gave no report"),
        ({"base": "main", "flags": "--commit HEAD"}, "--commit goes with neither"),
    ],
)
def test_what_cannot_be_judged_is_an_error_with_its_cause(action, check_out, inputs, cause):
    job = run_steps(STEPS, action, check_out(FIXED), **inputs)
    (command,) = job.commands
    assert (job.status, job.outputs["verdict"], cause in command) == (2, "error", True)


def test_actionlint_passes_the_documented_workflow_and_the_steps(repo):
    """It reads no action's steps, so it gets them as a workflow's."""
    workflow, upload, _ = re.findall(r"(?ms)^```yml\n(.*?)^```", (ROOT / "docs/ci.md").read_text())
    given = "".join(f"          {name}: x\n" for name in ACTION["inputs"])
    local = workflow.replace("OWNER/ratchet@main", "./") + f"        with:\n{given}" + upload
    steps = {
        "on": {"workflow_call": {"inputs": {n: {"type": "string"} for n in ACTION["inputs"]}}},
        "jobs": {"steps": {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"]}},
    }
    repo.write({"action.yml": (ROOT / "action.yml").read_text()})
    repo.write({".github/workflows/documented.yml": local})
    YAML().dump(steps, repo.path / ".github/workflows/steps.yml")
    programs = CACHE / "actionlint/bin"
    command = [programs / "actionlint", f"-shellcheck={programs / 'shellcheck'}"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
