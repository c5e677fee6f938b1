import json
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.repository import AGENT, BUGGY, FIX, add_returning, block
from tests.support.waiting import eventually


def test_help_imports_no_service_and_no_model_library():
    command = [sys.executable, "-X", "importtime", AGENT, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "run" in done.stdout
    assert {name for name in imported if name.startswith("ratchet")} == {"ratchet_cli"}
    assert not imported & {"fastapi", "litellm", "httpx", "llama_cpp", "uvicorn"}


def test_a_run_shows_its_progress_then_a_summary_and_the_diff(calc, model):
    model.says(FIX)
    ended = calc.agent("run", "--task", calc.path / ".agent/tasks/fix-add.json")
    for shown in ("Measuring the baseline", "At the start: 1 error", FIX, "0 errors (was 1)"):
        assert shown in ended.stderr
    assert ended.stdout.index("Accepted") < ended.stdout.index("+    return a + b")


def test_plain_words_are_drafted_into_a_card_that_fix_can_continue(calc, model):
    model.says(add_returning("0"), FIX)
    words = "Make $(it) add: tests/test_calc.py::test_add must pass"
    first = calc.agent("run", words, "--budget=1", "--json")
    assert (first.verdict, words in model.prompt(0)) == ("rejected", True)
    assert calc.agent("fix", "--task", first.report["slug"]).status == 0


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


def test_init_writes_files_that_work_and_never_overwrites(calc, model):
    assert len(calc.agent("init", "--json").report["created"]) == 4
    checks = calc.agent("doctor", "--json").report["checks"]
    assert [check["name"] for check in checks if check["ok"]] == [
        "sandbox",
        "model",
        "repository",
        "cards",
    ]
    calc.write({".agent/config.toml": "budget = 2\n"})
    assert calc.agent("init", "--json").report["created"] == []
    assert (calc.path / ".agent/config.toml").read_text() == "budget = 2\n"


def test_doctor_names_each_thing_that_is_wrong(calc):
    calc.write({".agent/tasks/bad.yaml": "goal: a\n"})
    ended = calc.agent("doctor", "--models=ollama/any")
    failed = [line for line in ended.stdout.splitlines() if line.startswith("FAILED")]
    assert ended.status == 3
    assert ["ollama serve" in failed[0], 'Did you mean "goals"' in failed[1]] == [True, True]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task=bad"], "bad.yaml:1: unknown field"),
        (["--task=absent"], 'No card "absent"'),
        (["--task=fix-add", "--budget=0"], "--budget"),
        (["--task=fix-add", "--sandbox=jail"], "--sandbox"),
        (["fix-add"], "pass --task fix-add"),
        ([], "Give either --task"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(calc, flags, message):
    ended = calc.write({".agent/tasks/bad.yaml": "goal: a\n"}).agent("run", *flags, "--json")
    assert (ended.status, ended.verdict, len(ended.stderr.splitlines())) == (2, "error", 1)
    assert message in ended.stderr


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
