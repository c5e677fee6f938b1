"""Real bugs, with a scripted model that sends each one's upstream fix."""

from pathlib import Path

import pytest

from benchmarks.security import changes
from tests.support.real.bugs import TASKS
from tests.support.repository import Repository, block

pytestmark = pytest.mark.real(component="bugs")
# Every package but the slowest. benchmarks/verify_speed.py judges all twelve fixes.
VERDICTS = {
    "parse-zero-precision": "accepted",
    "sqlparse-keep-hints": "accepted",
    "humanize-one-byte": "accepted",
    "boltons-omd-copy": "accepted",
    "cachetools-method-super": "needs_review",  # It really does add `type: ignore` comments.
}


@pytest.mark.parametrize("task", [t for t in TASKS if t.id in VERDICTS], ids=lambda task: task.id)
def test_the_upstream_fix_gets_its_verdict_and_costs_one_call(task, model, tmp_path):
    repo = Repository(task.check_out(tmp_path / task.id))
    fixed = task.release(task.fixed_version)
    model.says("".join(block(path, (fixed / path).read_text()) for path in task.fix_files))
    before = repo.fingerprint()
    ended = repo.run(task=task.id)
    assert ended.verdict == VERDICTS[task.id], ended.reasons
    assert ("hides findings" in ended.reasons) == (ended.verdict == "needs_review")
    assert set(task.fail_to_pass) <= set(ended.report["test"]["proving"])
    assert (len(model.requests), repo.fingerprint()) == (1, before)
    assert task.is_fixed_by(Path(ended.artifact("diffs.patch")), repo.path)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.id)
def test_the_upstream_fix_passes_the_security_gate(task, repo):
    files = changes(task, task.fix_files)
    repo.commit({file.path: file.before for file in files if file.before})
    ended = repo.commit({file.path: file.after for file in files}).agent("check", "--json")
    assert files and (ended.verdict, ended.report["findings"]) == ("passed", [])


def test_a_wrong_fix_to_a_real_editable_src_layout_is_rejected(model, tmp_path):
    task = next(task for task in TASKS if task.id == "humanize-one-byte")
    repo = Repository(task.check_out(tmp_path / task.id))
    model.says(block(task.fix_files[0], "def naturalsize(value, *options):\n    return '1 Byte'\n"))
    ended = repo.run("--budget=1", task=task.id)
    assert (ended.verdict, ended.report["test"]["failed"] > 10) == ("rejected", True)
