"""The patchers on a real repository, with its real gates."""

import asyncio
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.settings.load import checkout_config, load_settings
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.repairs.repair import repair
from tests.support.direct.gates_only import GatesOnly, open_gates


@dataclass
class Repaired:
    before: Candidate
    after: Candidate
    edits: tuple
    gate_runs: int
    said: list

    @property
    def errors(self):
        return [str(error) for error in self.after.inspection.errors]

    @property
    def is_untouched(self):
        return self.after is self.before and not self.edits

    def text(self, path):
        return self.after.state.text(path)


def repaired(repo, patch=None, **card):
    """From the base, or from an attempt: by path, new content or pairs of old and new text."""

    async def work(scratch):
        settings = load_settings({}, checkout_config(repo.path))
        gates = await open_gates(repo.path, scratch, settings, Card(**{"goals": "Mend it", **card}))
        state = gates.baseline.base
        for path, edit in (patch or {}).items():
            text = state.text(path) if isinstance(edit, tuple) else edit
            for old, new in zip(edit[::2], edit[1::2], strict=True) if edit is not text else ():
                assert old in text, old
                text = text.replace(old, new, 1)
            state = state.updated({path: text.encode()})
        before = Candidate(state, await gates.inspect(state) if patch else gates.inspect_base())
        assert before.inspection.errors, "It was not red to begin with."
        judge = GatesOnly(gates)
        after, edits = await repair(before, judge)
        return Repaired(before, after, edits, judge.runs, judge.said)

    with tempfile.TemporaryDirectory(dir=repo.path.parent) as scratch:
        return asyncio.run(work(Path(scratch)))
