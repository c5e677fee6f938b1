"""Threads on a real package: a helper gains a parameter, and two modules call it."""

import re

import pytest

from tests.support.real.bugs import TASKS
from tests.support.repository import Repository, block

pytestmark = [pytest.mark.real(component="bugs"), pytest.mark.long]


def test_an_api_change_in_humanize_sets_off_two_threads_and_the_whole_passes(model, tmp_path):
    task = next(task for task in TASKS if task.id == "humanize-one-byte")
    repo, replies = Repository(task.check_out(tmp_path / task.id)), {}
    for name in ("number", "time"):
        path = f"src/humanize/{name}.py"
        mended = (repo.path / path).read_text().replace("_ngettext(", '_ngettext("humanize", ')
        replies[name] = block(path, mended)
        repo.card(name, goals=f"Mend {name}", tests=f"tests/test_{name}.py", watches="_ngettext")
    (path,) = task.fix_files
    replies["size"] = block(path, (task.release(task.fixed_version) / path).read_text())
    repo.card("size", goals="Mend size", tests=task.fail_to_pass, dependsOn="number").commit()
    repo.edit({"src/humanize/i18n.py": ("def _ngettext(", "def _ngettext(domain: str, ")}).commit()
    model.answer = lambda asked: replies[
        re.search(r"# Task\s+Mend (\w+)", asked["messages"][-1]["content"])[1]
    ]

    def threads(*flags):
        ended = repo.agent("threads", "--json", *flags)
        assert (ended.status, ended.report["combined"]["state"]) == (0, "accepted"), ended.stdout
        return {thread["slug"] for thread in ended.report["threads"] if thread["isRecomputed"]}

    assert threads() == {"number", "time", "size"}
    combined = repo.agent("threads", "--show=combined", "--json")
    assert (combined.report["test"]["failed"], combined.report["test"]["failingAlready"]) == (0, 0)
    assert (threads("--drop=number"), len(model.requests)) == ({"size"}, 3)
