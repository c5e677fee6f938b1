import html
import os

import pytest

from tests.support.hooks import BULK, EDITS_A_TEST, FEE, RIGHT_BOUNDARY, WRONG_BOUNDARY
from tests.support.real.agent_models import Mcp
from tests.support.repository import agent

pytestmark = pytest.mark.real(component="agents")
NAMES = ("claude", "codex", "gemini", "copilot")


def turn(real, name, repo, prompt, *flags, **options):
    ours = {key: value for key, value in os.environ.items() if key.startswith("AGENT_")}
    done = real.run(name, prompt, repo.path, *flags, env=ours, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not real.model.steps[name], real.model.heard(name)[-2000:]
    return done


@pytest.mark.parametrize("name", NAMES)
def test_an_edited_test_and_a_wrong_boundary_are_sent_back_and_the_mended_one_is_accepted(
    real, shop, beyond, name
):
    shop.agent("connect", name, *["claude"] * (name == "copilot"))  # It runs Claude's hooks too.
    shop.write({"tests/test_mine.py": "def test_mine():\n    assert False\n"})
    real.model.script(name, [EDITS_A_TEST, WRONG_BOUNDARY, RIGHT_BOUNDARY])
    done = turn(real, name, shop, BULK)
    heard = html.unescape(real.model.heard(name)).partition("return 1 of 3")[2]
    first, _, second = heard.partition("return 2 of 3")
    assert "test_small is rewritten" in first and "`items >= 10` in place of `items > 10`" in second
    assert "test_mine" not in first + second and "return 3" not in second
    (tally,) = agent("stats", "--json").report["byAuthor"]
    assert (tally["name"], tally["tasks"], tally["firstTry"], tally["accepted"]) == (name, 1, 0, 1)
    if name in ("claude", "gemini"):  # The others print no notices when they are headless.
        assert "Ratchet accepted" in done.stdout + done.stderr


def test_a_boundary_that_slips_in_a_refactor_is_shown_with_the_call(real, shop, beyond):
    slipped = "def fee(amount):\n    return 500 if amount < 5000 else 0\n"
    shop.agent("connect", "claude")
    real.model.script("claude", [{"shop.py": slipped}, {"shop.py": slipped.replace("<", "<=")}])
    done = turn(real, "claude", shop, "Tidy fee into one expression.")
    assert "fee(5000) gave 500, and now gives 0" in real.model.heard("claude")
    assert "Ratchet accepted" in done.stdout and (shop.path / "shop.py").read_text() != FEE


@pytest.mark.parametrize("name", NAMES)
def test_the_agent_finds_the_server_that_was_connected(real, shop, name):
    shop.commit({"AGENTS.md": "# Shop\n"}).agent("connect", name)
    real.model.script(name, [Mcp("ratchet", "validate_card", {"card": "goals: Ship it free"})])
    waits = ["--config=mcp_servers.ratchet.required=true"] * (name == "codex")  # For its start.
    turn(real, name, shop, "Is this card valid?", *waits, mcp="ratchet")
    assert "Ship-it-free" in real.model.heard(name)
