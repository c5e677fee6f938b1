import pytest

from tests.support.experiences import rows
from tests.support.repository import FIX, FIXED, add_returning


def replayed(repo, ended):
    return repo.agent("replay", ended.report["runId"], "--json")


@pytest.mark.parametrize(
    "times", [pytest.param(1, marks=pytest.mark.quick), pytest.param(20, marks=pytest.mark.long)]
)
def test_a_replay_gives_the_same_patch_and_verdict_and_leaves_no_trace(calc, model, home, times):
    model.says("No code here.", add_returning("a * b"), FIX)
    ended = calc.run("--budget=3")
    calc.commit({"calc.py": "moved = 'on'\n"})
    branches = calc.git("branch")
    for _ in range(times):
        again = replayed(calc, ended).report
        assert (again["identical"], again["environment"]) == (True, [])
        assert again["report"]["patchSha256"] == ended.report["patchSha256"]
        assert (again["report"]["verdict"], len(again["report"]["attempts"])) == ("accepted", 3)
    assert (len(model.requests), calc.git("branch")) == (3, branches)
    assert rows(home, "SELECT id FROM runs") == [(ended.report["runId"],)]


def test_a_continued_run_a_remembered_fix_and_a_verification_replay_too(calc, model):
    model.says(add_returning("a * b"), FIX)
    calc.run("--budget=1")
    runs = [calc.agent("fix", "--task=fix-add", "--json"), calc.run(), calc.verify(FIXED)]
    assert "remembered" in runs[1].report["repairs"][0]
    calc.agent("learn", "forget")
    for ended in runs:
        again = replayed(calc, ended).report
        assert (again["identical"], again["report"]["repairs"]) == (True, ended.report["repairs"])
    assert len(model.requests) == 2


def test_a_changed_tool_and_a_changed_result_are_reported(calc, model):
    model.says(FIX)
    calc.run()
    (installed,) = calc.path.glob(".venv/lib/*/site-packages/pytest-*.dist-info")
    version = installed.stem.partition("-")[2]
    metadata = (installed / "METADATA").read_text()
    (installed / "METADATA").unlink()  # It is a link to ours.
    (installed / "METADATA").write_text(metadata.replace(f"Version: {version}", "Version: 99.0"))
    installed.rename(installed.with_name("pytest-99.0.dist-info"))
    ended = calc.agent("replay", "fix-add")
    assert (ended.status, f"pytest was {version}, and is 99.0" in ended.stdout) == (0, True)
    (recording,) = calc.path.glob(".agent/artifacts/*/*/recording.json")
    recording.write_text(recording.read_text().replace("a + b", "a * b"))
    ended = calc.agent("replay", recording.parent)
    assert (ended.status, "the verdict was accepted, and is rejected" in ended.stdout) == (1, True)
    recording.write_text("{")
    assert "recording.json is damaged" in calc.agent("replay", "fix-add").stderr
