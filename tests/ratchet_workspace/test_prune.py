import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.repository import FIXED


def aged(path):
    os.utime(path, (0, 0))
    return path


def folder(path):
    path.mkdir(parents=True)
    return aged(path)


def test_old_runs_caches_and_jobs_go_but_not_what_is_still_of_use(calc, home, tmp_path):
    run = Path(calc.verify(FIXED).report["artifactsDir"])
    root, prepared = run.parents[1], home / "cache/prepared"
    theirs = [folder(tmp_path / f"theirs/2020010{day}-000000-aaaaaa") for day in (1, 2)]
    (root / "linked").symlink_to(tmp_path / "theirs")
    first, accepted = (aged(shutil.copytree(run, root / "old" / path.name)) for path in theirs)
    failed, newest = (folder(root / f"old/2020010{day}-000000-aaaaaa") for day in (3, 4))
    outdone = shutil.copytree(run, root / "old/20200105-000000-aaaaaa")
    report = (run / "report.json").read_text().replace('"outdoneBy": null', '"outdoneBy": "it"')
    (outdone / "report.json").write_text(report)
    for path in (failed, newest, outdone):
        shutil.copy(run / "card.json", path)
        aged(path)
    for name in ("used", "unused"):
        folder(prepared / name).with_suffix(".done").touch()
    aged(prepared / "unused.done")
    kept = [run, *theirs, accepted, newest, folder(root / "old/notes"), prepared / "used"]
    gone = [
        first,
        failed,
        outdone,
        prepared / "unused",
        folder(home / "cache/baselines/moved-away"),
    ]
    with closing(sqlite3.connect(home / "verifications.db", isolation_level=None)) as jobs:
        for job_id, state in (("20200101-a", "done"), ("20200101-b", "queued")):
            values = job_id, state
            jobs.execute("INSERT INTO jobs VALUES (?, NULL, 1, ?, '{}', NULL, NULL, 0)", values)
        aged(root / ".pruned")
        calc.verify(FIXED)
        assert jobs.execute("SELECT id FROM jobs WHERE id < '2021'").fetchall() == [("20200101-b",)]
    assert [path for path in kept + gone if path.exists()] == kept
