"""Trees that outlast a run: they are reused, and nothing that a run did in one reaches the next."""

import asyncio
import os
import shutil
import subprocess
import time
from contextlib import asynccontextmanager

import pytest

from ratchet.concurrency import off_loop
from ratchet.interruption import stop_if_interrupted
from ratchet.settings.load import Settings
from ratchet_workspace.checkout import open_workspace
from ratchet_workspace.scratch import scratch_folder

pytestmark = pytest.mark.anyio
FILES = {"a/same.txt": "one\n", "b/same.txt": "two\n", "top.txt": "top\n", ".gitignore": "data/\n"}
LARGE = {f"data/{n}.csv": b"1,2\n" * 2**20 for n in range(3)}


@asynccontextmanager
async def opened(repo, commit=None, **settings):
    async with scratch_folder("test") as folder:
        commit = commit or repo.head
        yield open_workspace(repo.path, commit, folder, True, Settings(**settings)), folder


@asynccontextmanager
async def copy_of(repo, changes=None, commit=None):
    async with opened(repo, commit) as (workspace, folder):
        state = workspace.base.updated(changes or {})
        async with workspace.copies.holding(state, folder, {}) as files:
            yield files


def contents(folder):
    found = (path for path in folder.rglob("*") if ".git/objects" not in str(path))
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in found
    }


async def settled(repo):
    """A file that is written in the clock tick in which a copy is handed out is written again."""
    for _ in range(2):
        async with copy_of(repo) as files:
            await asyncio.sleep(0.02)
            found = contents(files), (files / "top.txt").stat().st_ctime_ns
    return found


@pytest.mark.parametrize(
    "damage",
    [
        "touch -r top.txt ../time && echo pot >top.txt && touch -r ../time top.txt",
        "touch -r a/same.txt b/same.txt; mv a c && mv b a && mv c b",
        "rm -r a && ln -s $OUTSIDE a",
        "rm top.txt && mkdir top.txt && mkfifo pipe top.txt/pipe",
        "rm a/same.txt && ln b/same.txt a/same.txt",
        "echo new >a/conftest.py && chmod 0 a top.txt",
        "git -c user.name=n -c user.email=e commit -qm Later --allow-empty && git config a.b c",
        "rm -rf .git a b",
    ],
)
async def test_nothing_that_was_done_in_a_copy_is_there_the_next_time(repo, tmp_path, damage):
    (outside := tmp_path / "outside").mkdir()
    (outside / "mine.txt").write_text("mine")
    before, _ = await settled(repo.commit(FILES))
    async with copy_of(repo, {"b/new.txt": b"new"}) as files:
        subprocess.run(
            damage, shell=True, cwd=files, check=True, env=os.environ | {"OUTSIDE": outside}
        )
    async with copy_of(repo) as files:
        assert contents(files) == before
    assert [file.name for file in outside.iterdir()] == ["mine.txt"]


async def test_only_what_differs_is_written_even_for_another_commit(repo):
    first = repo.commit(FILES).head
    before, written = await settled(repo)
    repo.commit({"a/same.txt": "uno\n", "c/new.txt": "new\n"}).edit({"b/same.txt": None}).commit()
    async with copy_of(repo) as files:
        assert (files / "top.txt").stat().st_ctime_ns == written
        assert (files / "a/same.txt").read_text() == "uno\n"
        assert sorted(path.name for path in files.glob("?")) == ["a", "c"]
        assert subprocess.check_output(["git", "status", "--porcelain"], cwd=files) == b""
    async with copy_of(repo, commit=first) as files:
        assert contents(files).keys() == before.keys()


async def test_new_attributes_reach_the_files_that_did_not_change(repo):
    await settled(repo.commit(FILES))
    async with copy_of(repo.commit({".gitattributes": "*.txt eol=crlf\n"})) as files:
        assert (files / "top.txt").read_bytes() == b"top\r\n"


async def test_a_base_stays_as_it_is_while_a_run_has_it(repo):
    async with opened(repo.commit(FILES)) as (first, _), opened(repo) as (second, _):
        async with opened(repo.commit({"top.txt": "new\n"})) as (third, _):
            assert third.base.read("top.txt") == b"new\n"
        assert first.base.root == second.base.root
        assert first.base.read("top.txt") == b"top\n"


async def test_a_base_that_was_partly_cleared_away_is_made_again(repo):
    async with opened(repo.commit(FILES)) as (workspace, _):
        (workspace.base.root / "a/same.txt").unlink()
    async with opened(repo) as (workspace, _):
        assert workspace.base.read("a/same.txt") == b"one\n"


async def test_no_file_of_a_patch_is_left_on_disk(repo, home):
    async with copy_of(
        repo.commit(FILES), {"a/same.txt": b"hunter2", "new/b": b"hunter2"}
    ) as files:
        (files / "b/built.js").write_text("hunter2")
    kept = [file for file in home.rglob("*") if file.is_file()]
    assert any("spares" in file.parts for file in kept)
    assert not [file for file in kept if b"hunter2" in file.read_bytes()]


async def test_ignored_files_follow_the_checkout_and_saving_one_again_changes_nothing(repo):
    async def look():
        async with opened(repo) as (workspace, _):
            files = workspace.base.root.glob("data/*")
            return workspace.base.memory.fingerprint, {f.name: f.read_text() for f in files}

    repo.commit(FILES).write({"data/a": "1", "data/b": "2"})
    first = await look()
    repo.write({"data/a": "1"})
    assert await look() == first
    repo.edit({"data/a": "3", "data/b": None})
    fingerprint, files = await look()
    assert (files, fingerprint == first[0]) == ({"a": "3"}, False)


@pytest.mark.parametrize(
    ("more", "settings", "lent"),
    [
        ({}, {}, {"data"}),
        ({"data/.env": "KEY=hunter2"}, {}, {"data/1.csv", "data/2.csv"}),
        ({"data/made.py": ""}, {}, {"data/1.csv", "data/2.csv"}),
        ({}, {"lend_files": ["data"]}, set()),
        ({}, {"sandbox": "none"}, set()),
    ],
)
async def test_large_data_is_lent_unless_that_would_show_a_secret_or_lock_code(
    repo, more, settings, lent
):
    async with opened(repo.commit(FILES).write(LARGE | more), **settings) as (workspace, _):
        assert set(workspace.copies.lent) == lent
        copied = {path for path in LARGE if lent.isdisjoint((path, "data"))}
        files = (file for file in workspace.base.root.glob("data/*.csv") if file.stat().st_size)
        assert {f"data/{file.name}" for file in files} == copied
        assert not (workspace.base.root / "data/.env").exists()


async def test_what_is_lent_hides_no_file_of_the_patchs(repo):
    async with opened(repo.commit(FILES).write(LARGE)) as (workspace, _):
        state = workspace.base.updated({"data/0.csv": b"", "data/new.csv": b""})
        assert set(workspace.copies.lent_to(state)) == {"data/1.csv", "data/2.csv"}


async def test_long_work_on_a_thread_stops_when_it_is_cancelled():
    turns = []

    def work():
        while len(turns) < 60_000:
            stop_if_interrupted()
            turns.append(time.sleep(0.001))

    task = asyncio.create_task(off_loop(work))
    while not turns:
        await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    assert task.cancelled() and len(turns) < 60_000


async def test_a_pull_requests_base_follows_fetches_that_are_gone_afterwards(repo, tmp_path):
    roots = set()
    for number, files in enumerate((FILES, {"top.txt": "new\n"})):
        head, fetched = repo.commit(files).head, tmp_path / f"fetched-{number}"
        repo.git("clone", "--quiet", "--bare", "--depth=1", repo.path.as_uri(), fetched)
        async with scratch_folder("test") as folder:
            base = open_workspace(fetched, head, folder, False, name="team/shop").base
            assert base.text("top.txt") == files["top.txt"]
            assert subprocess.check_output(["git", "status", "--porcelain"], cwd=base.root) == b""
            roots.add(base.root)
        shutil.rmtree(fetched)
    assert len(roots) == 1
