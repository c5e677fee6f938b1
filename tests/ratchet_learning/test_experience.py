import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ratchet_learning.store import MIGRATIONS
from tests.support.experiences import BANK, SHOP, WRONG, experience, post, rows, sample
from tests.support.planting import ANTHROPIC
from tests.support.repository import agent

PAIR = {"messages": [{"role": "user", "content": "Fix"}], "chosen": "good", "rejected": "bad"}


def fix(name, run="run", **more):
    return {"id": name, "signatures": ["sig"], "runId": run, "time": 1, "patch": name, **more}


def recalled(origin=SHOP):
    found = post("recollections", {"origin": origin, "signatures": ["sig"]})
    return [fix["id"] for fix in found["fixes"]]


def examples(wording="Round the totals of invoices", origin=SHOP):
    situation = {"origin": origin, "kind": "k", "language": "python", "wording": wording}
    return [e["patch"] for e in post("advice", situation | {"models": ["cheap"]})["examples"]]


def test_the_four_signals_weigh_the_same_and_a_late_decision_moves_the_reward(home):
    post("runs", experience(runId="right"))
    post("runs", experience(runId="wrong", verdict="rejected", signals=WRONG))
    assert rows(home, "SELECT reward FROM runs") == [(0.875,), (0.375,)]
    for choice, reward in (("approved", 1), ("rejected", 0.75), ("merged", 1)):
        assert post("decisions", {"runId": "right", "choice": choice}) == {"isKnown": True}
        assert rows(home, "SELECT reward FROM runs WHERE id = 'right'") == [(reward,)]
    assert post("decisions", {"runId": "unknown", "choice": "merged"}) == {"isKnown": False}


@pytest.mark.parametrize("flaw", [{"verdict": "error"}, {"signals": None}])
def test_a_fault_or_a_suspect_run_teaches_nothing_even_if_a_person_approves(home, flaw):
    teachings = {"sample": sample("Fix", "good"), "pairs": [PAIR], "fixes": [fix("one")]}
    post("runs", experience(runId="r", **teachings, **flaw))
    post("decisions", {"runId": "r", "choice": "merged"})
    assert rows(home, "SELECT reward, has_sample FROM runs") == [(None, 0)]
    for table in ("signals", "pairs", "model_router", "fixes"):
        assert rows(home, f"SELECT * FROM {table}") == []
    assert examples() == []


def test_no_secret_reaches_the_disk_and_a_fix_that_held_one_is_not_kept(home):
    secret = {"patch": f"+{ANTHROPIC}", "sample": sample(ANTHROPIC, ANTHROPIC)}
    post("runs", experience(ANTHROPIC, fixes=[fix("clean"), fix("x", patch=ANTHROPIC)], **secret))
    post("rules", {"text": f"Use {ANTHROPIC}", "scope": "global"})
    assert ANTHROPIC.encode() not in b"".join(f.read_bytes() for f in home.glob("experience.db*"))
    assert recalled() == ["clean"]


def test_code_stays_in_its_repository_unless_the_user_shares_it(monkeypatch):
    post("runs", experience(patch="+ours", fixes=[fix("one")]))
    assert (examples(), recalled()) == (["+ours"], ["one"])
    assert examples("Export customers as a spreadsheet") == []
    assert (examples(origin=BANK), recalled(BANK)) == ([], [])
    monkeypatch.setenv("AGENT_SHARE_EXPERIENCE", "yes")
    assert (examples(origin=BANK), recalled(BANK)) == (["+ours"], ["one"])


def test_a_fix_that_fails_falls_behind_and_then_retires():
    post("runs", experience(fixes=[fix("old", time=2), fix("other")]))
    assert recalled() == ["old", "other"]
    post("runs", experience(tried={"old": False}))
    assert recalled() == ["other", "old"]
    post("runs", experience(tried={"old": False}))
    assert recalled() == ["other"]


def test_a_rejection_retires_the_runs_fixes_and_its_example():
    post("runs", experience(runId="r", fixes=[fix("one")]))
    post("decisions", {"runId": "r", "choice": "rejected"})
    assert (recalled(), examples()) == ([], [])


def test_gaps_are_the_frequent_errors_that_no_fix_covers():
    seen = [{"signature": name, "text": f"{name} text"} for name in ("sig", "open")]
    post("runs", experience(symptoms=seen, fixes=[fix("one")]))
    post("runs", experience(symptoms=[*seen, {"signature": "once", "text": "once"}]))
    assert agent("learn", "gaps").stdout == "    2 runs  open text\n"


def test_an_export_comes_back_whole_and_only_once(home, tmp_path, monkeypatch):
    post("runs", experience("Größe\u2028", runId="r", pairs=[PAIR], fixes=[fix("one")]))
    post("runs", experience(tried={"one": False}))
    post("decisions", {"runId": "r", "choice": "merged", "reason": "It is small."})
    post("rules", {"text": "Be brief.", "scope": "global"})
    exported, tables = (
        agent("learn", "export").stdout,
        "runs signals pairs model_router fixes rules",
    )
    monkeypatch.setenv("AGENT_HOME", str(other := tmp_path / "other"))
    broken = agent("learn", "import", "-", stdin=exported + '{"schemaVersion": 2}\n')
    assert (broken.status, "Line 4" in broken.stderr) == (2, True)
    assert rows(other, "SELECT * FROM runs") == []
    (tmp_path / "saved").write_text(exported.replace("\n", "\r\n"), "utf-16")
    assert agent("learn", "import", tmp_path / "saved").stdout == "Imported 2 runs and 1 rule.\n"
    assert "3 were there already" in agent("learn", "import", "-", stdin=exported).stdout
    for query in map("SELECT * FROM {}".format, tables.split()):
        assert rows(other, query) == rows(home, query) != []
    assert json.loads(agent("learn", "export", "--pairs").stdout) == {
        "prompt": PAIR["messages"],
        "chosen": [{"role": "assistant", "content": "good"}],
        "rejected": [{"role": "assistant", "content": "bad"}],
    }


def test_forgetting_a_repository_leaves_none_of_its_text_and_all_of_the_others(home, repo):
    origin = {"repository": repo.commit().git("rev-parse", "HEAD").strip(), "name": "repo"}
    code = {"patch": "+walrus", "pairs": [PAIR | {"chosen": "walrus"}], "fixes": [fix("walrus")]}
    post("runs", experience(origin=origin, **code))
    post("runs", experience(patch="+kept"))
    repo.agent("teach", "Feed the walrus.")
    repo.agent("teach", "Be brief.", "--scope=global")
    assert repo.agent("learn", "forget").stdout == "Forgot 1 run and 1 rule of repo.\n"
    assert b"walrus" not in b"".join(file.read_bytes() for file in home.glob("experience.db*"))
    assert (examples(), "Be brief." in agent("rules").stdout) == (["+kept"], True)


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_database_of_each_version_opens_whole(home, version):
    """Each version has a dump here, made once and never edited."""
    home.mkdir()
    with closing(sqlite3.connect(home / "experience.db")) as database:
        database.executescript((Path(__file__).parent / f"databases/{version}.sql").read_text())
        database.execute(f"PRAGMA user_version = {version}")
    run, rule = map(json.loads, agent("learn", "export").stdout.splitlines())
    assert (run["run"]["pairs"], run["decision"]["choice"]) == ([PAIR], "merged")
    assert run["run"]["sample"] == sample("Fix", "good")
    assert (rule["rule"]["text"], recalled(), examples()) == ("Be brief.", ["one"], ["+ours"])
    assert "promoted" in agent("learn", "models").stdout
