"""Calls the hooks that `agent connect` wrote, as each agent's documents say that it does."""

import json
import subprocess
from dataclasses import dataclass

from tests.support.repository import PYTEST

GOAL = "An order of exactly 5000 cents ships free."
FEE = "def fee(amount):\n    if amount > 5000:\n        return 0\n    return 500\n"
TESTS = """from shop import fee


def test_small():
    assert fee(100) == 500


def test_large():
    assert fee(9000) == 0
"""
EDGE = "\n\ndef test_edge():\n    assert (fee(4999), fee(5000)) == (500, 0)\n"
MENDED = {"shop.py": FEE.replace(">", ">="), "tests/test_shop.py": TESTS + EDGE}
BROKEN = {"shop.py": "def fee(amount):\n    return 0\n"}
EDITS_A_TEST = BROKEN | {"tests/test_shop.py": TESTS.replace("== 500", "== 0")}
UNPROVEN = {"shop.py": FEE.replace("> 5000", ">= 5001"), "tests/test_shop.py": TESTS}
# Its new test fails on the base and passes with it. But ten items should be cheaper too.
BULK = "Ten items or more cost 10% less."
COST = "\n\ndef cost(items):\n    return 90 * items if items > 10 else 100 * items\n"
_COSTS = TESTS.replace("import fee", "import cost, fee") + "\n\ndef test_cost():\n    assert "
WRONG_BOUNDARY = {
    "shop.py": FEE + COST,
    "tests/test_shop.py": f"{_COSTS}(cost(2), cost(20)) == (200, 1800)\n",
}
RIGHT_BOUNDARY = {
    "shop.py": FEE + COST.replace(">", ">="),
    "tests/test_shop.py": f"{_COSTS}(cost(8), cost(10)) == (800, 900)\n",
}

FILES = {
    "claude": (".claude/settings.json", "UserPromptSubmit", "Stop"),
    "codex": (".codex/hooks.json", "UserPromptSubmit", "Stop"),
    "copilot": (".github/hooks/ratchet.json", "userPromptSubmitted", "agentStop"),
    "cursor": (".cursor/hooks.json", "beforeSubmitPrompt", "stop"),
    "gemini": (".gemini/settings.json", "BeforeAgent", "AfterAgent"),
    "augment": (".augment/settings.json", "PromptSubmit", "Stop"),
}


def shop(repo):
    return repo.commit({"shop.py": FEE, "tests/test_shop.py": TESTS}).environment(*PYTEST)


@dataclass
class Said:
    output: dict
    reason: str
    notice: str


class Hooks:
    def __init__(self, repo, agent="claude", session="one"):
        self.repo, self.agent, self.session = repo, agent, session
        assert repo.agent("connect", agent).status == 0

    def prompt(self, text=GOAL, **fields):
        key = "user_prompt" if self.agent == "augment" else "prompt"
        return self.call(FILES[self.agent][1], {key: text, **fields}).output

    def stop(self, edits=None, **fields):
        self.repo.edit(edits or {})
        usual = {
            "copilot": {"stopReason": "end_turn"},
            "cursor": {"status": "completed", "loop_count": 0},
            "augment": {"agent_stop_cause": "end_turn"},
        }.get(self.agent, {"stop_hook_active": False})
        return self.call(FILES[self.agent][2], usual | fields)

    def command(self, event):
        entry = json.loads((self.repo.path / FILES[self.agent][0]).read_text())["hooks"][event][-1]
        return entry.get("bash") or entry.get("command") or entry["hooks"][0]["command"]

    def call(self, event, fields):
        folder = str(self.repo.path)
        if self.agent in ("cursor", "augment"):
            common = {"conversation_id": self.session, "workspace_roots": [folder]}
        else:
            common = {"sessionId" if self.agent == "copilot" else "session_id": self.session}
            common["cwd"] = folder
        return self.send(event, json.dumps(common | fields).encode())

    def send(self, event, data):
        done = subprocess.run(
            self.command(event), shell=True, input=data, capture_output=True, cwd=self.repo.path
        )
        assert done.returncode == 0 and b"Ratchet has a bug" not in done.stderr, done.stderr
        output = json.loads(done.stdout)
        return Said(output, self._reason(output), output.get("systemMessage", ""))

    def _reason(self, output):
        if self.agent == "cursor":
            assert set(output) <= {"followup_message", "continue"}
            return output.get("followup_message", "")
        if self.agent == "codex":  # It fails a hook that sends any other key.
            assert set(output) <= {"decision", "reason", "systemMessage"}
        said = output.get("hookSpecificOutput", {}) if self.agent == "augment" else output
        is_back = said.get("decision") == ("deny" if self.agent == "gemini" else "block")
        return said["reason"] if is_back else ""
