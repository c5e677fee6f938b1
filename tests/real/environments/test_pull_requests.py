"""A pull request that brings a dependency of its own, with the real package managers."""

import json

import pytest

from ratchet.settings.load import agent_home
from tests.support.osv import advisory
from tests.support.pulls import pulls_of
from tests.support.scripted_model import calls, edit, submit

pytestmark = [pytest.mark.real(component="environments"), pytest.mark.anyio]

HEAD = 'const test = require("node:test");\nconst assert = require("node:assert");\n'
MANIFEST = {"name": "waits", "version": "1.0.0", "scripts": {"test": "node --test"}}
PYPROJECT = '[project]\nname = "waits"\nversion = "1"\ndependencies = [{}]\n'
NODE = (
    {"package.json": json.dumps(MANIFEST), "test/old.js": f'{HEAD}test("runs", () => {{}});\n'},
    {
        "package.json": json.dumps(MANIFEST | {"dependencies": {"ms": "2.1.3"}}),
        "delay.js": 'const ms = require("ms");\nexports.delay = (text) => ms(text) - 1;\n',
        "test/new.js": f'{HEAD}test("reads", () => assert.equal(require("../delay.js").delay("2s"), 2000));\n',
    },
    "delay.js",
    advisory("TEST-1", "npm", "ms", ["2.1.3"]),
)
PYTHON = (
    {"pyproject.toml": PYPROJECT.format(""), "test_old.py": "def test_runs():\n    assert 1\n"},
    {
        "pyproject.toml": PYPROJECT.format('"inflection==0.5.1"'),
        "delay.py": "import inflection\n\n\ndef size(word):\n    return len(inflection.pluralize(word)) - 1\n",
        "test_new.py": 'from delay import size\n\n\ndef test_size():\n    assert size("box") == 5\n',
    },
    "delay.py",
    advisory("TEST-1", "PyPI", "inflection", ["0.5.1"]),
)


@pytest.mark.parametrize(("target", "own", "path", "flaw"), [NODE, PYTHON], ids=["node", "python"])
async def test_it_is_screened_installed_mended_and_reviewed(
    repo, model, osv, target, own, path, flaw
):
    repo.commit(target).git("checkout", "-b", "topic")
    repo.commit(own)
    model.says(calls(edit(path, " - 1", ""), submit()))
    async with pulls_of(repo, agent_home()) as pulls:
        osv.advisories.append(flaw)
        refused = await pulls.run()
        assert "the security gate objects to" in refused.reasons[0] and model.requests == []
        osv.advisories.clear()
        mended = await pulls.run(settings={"recall": False})
        assert (mended.verdict, mended.basis) == ("accepted", "proof"), mended.reasons
        repo.edit({path: (" - 1", "")}).commit()
        review = await pulls.run(reviews=True)
    assert (review.verdict, review.test.passed) == ("needs_review", 2), review.reasons
    assert "dependenc" in review.reasons[0]
