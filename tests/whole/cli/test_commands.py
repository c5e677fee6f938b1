import json
import signal
import subprocess

import psutil
import pytest

from tests.support.repository import AGENT, BUGGY, FIX, add_returning, block
from tests.support.waiting import eventually


def test_a_run_shows_its_progress_then_a_summary_and_the_diff(calc, model):
    model.says(FIX)
    ended = calc.agent("run", "--task", calc.path / ".agent/tasks/fix-add.json")
    for shown in (
        "Measuring the baseline",
        "At the start: 1 error",
        "edit calc.py",
        "0 errors (was 1)",
    ):
        assert shown in ended.stderr
    assert ended.stdout.index("Accepted") < ended.stdout.index("+    return a + b")


def test_plain_words_are_drafted_into_a_card_that_fix_can_continue(calc, model):
    model.says(add_returning("0"), FIX)
    words = "Make $(it) add: tests/test_calc.py::test_add must pass"
    first = calc.agent("run", words, "--budget=1", "--json")
    assert (first.verdict, words in model.prompt(0)) == ("rejected", True)
    assert calc.agent("fix", "--task", first.report["slug"]).status == 0


@pytest.mark.quick
def test_apply_takes_only_an_accepted_untouched_patch_that_still_fits(calc, model):
    assert calc.agent("apply", "fix-add").status == 2
    model.says(add_returning("0"), FIX)
    calc.run("--budget=1")
    assert calc.agent("apply", "fix-add").status == 1
    patch = calc.run().artifact("diffs.patch")
    calc.write({"calc.py": "mine = 1\n"})
    assert calc.agent("apply", "fix-add").status == 1
    assert (calc.path / "calc.py").read_text() == "mine = 1\n"
    calc.write({"calc.py": BUGGY})
    assert calc.agent("apply", "fix-add", "--json").report["changedFiles"] == ["calc.py"]
    assert calc.git("diff", "--name-only") == "calc.py\n"
    assert "already" in calc.agent("apply", "fix-add").stdout
    patch.write_text(patch.read_text().replace("a + b", "a * b"))
    assert "not the patch that was accepted" in calc.agent("apply", "fix-add").stderr


def test_ctrl_c_keeps_the_best_attempt_and_leaves_no_process(calc, model, home):
    sleeps = "def add(a, b):\n    import os\n    os.system('sleep 321')\n"
    model.says(add_returning("a * b"), block("calc.py", sleeps))
    command = [AGENT, "run", "--task=fix-add", "--json"]
    with subprocess.Popen(command, cwd=calc.path, stdout=-1, stderr=-1, text=True) as run:

        def family_once_sleeping():
            family = psutil.Process(run.pid).children(recursive=True)
            try:
                return family if any(p.cmdline() == ["sleep", "321"] for p in family) else None
            except psutil.Error:
                return None

        family = eventually(family_once_sleeping)
        run.send_signal(signal.SIGINT)
        output, progress = run.communicate()
    report = json.loads(output)
    assert (run.returncode, report["interrupted"], report["verdict"]) == (130, True, "rejected")
    assert "Traceback" not in progress
    assert "a * b" in (calc.path / report["artifactsDir"] / "diffs.patch").read_text()
    assert not [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
    assert not list((home / "work").iterdir())
