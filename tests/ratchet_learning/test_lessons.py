"""Another agent's verified change is training data too."""

import asyncio

from ratchet_builder.edits.apply import Setting, apply_reply
from ratchet_learning.models.dataset import dataset_for
from ratchet_learning.store import open_store
from tests.support.experiences import experience, post
from tests.support.snapshots import snapshot_of

OLD = {"calc.py": "def add(a, b):\n    return a - b\n"}


def patch_for(sign):
    return (
        "diff --git a/calc.py b/calc.py\n--- a/calc.py\n+++ b/calc.py\n@@ -1,2 +1,2 @@\n"
        f" def add(a, b):\n-    return a - b\n+    return a {sign} b\n"
        "diff --git a/NEWS.md b/NEWS.md\nnew file mode 100644\n--- /dev/null\n+++ b/NEWS.md\n"
        "@@ -0,0 +1 @@\n+It adds.\n"
    )


def changed(goal, patch, **fields):
    post("changes", experience(goal, source="working_tree", patch=patch, runId=goal, **fields))


def dataset(home):
    async def read():
        async with open_store(home / "experience.db") as store:
            return await dataset_for(store, "python")

    return asyncio.run(read())


def test_its_reply_makes_the_patch_and_a_rejected_try_makes_a_pair(home, tmp_path):
    changed("add should add", patch_for("*"), verdict="rejected")
    changed("add should add", patch_for("+"))
    found = dataset(home)
    (sample,), (pair,) = found.samples, found.pairs
    asked = sample.messages[0].content
    assert ("add should add" in asked, "a - b" in asked, "a + b" in asked) == (True, True, False)
    made = apply_reply(snapshot_of(tmp_path, OLD), sample.reply, Setting())
    assert (made.text("calc.py").endswith("a + b\n"), made.text("NEWS.md")) == (True, "It adds.\n")
    assert (pair.chosen, "a * b" in pair.rejected, found.held_out) == (sample.reply, True, [])


def test_one_with_no_goal_or_that_was_not_accepted_or_is_cut_short_teaches_nothing(home):
    changed("The change", patch_for("+"))
    changed("add should add", patch_for("*"), verdict="needs_review")
    changed("add should sum", patch_for("+")[:90])
    assert dataset(home).samples == []
