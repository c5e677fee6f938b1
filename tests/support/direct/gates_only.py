"""Real gates with no judge behind them, for the repairs' tests and benchmark."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ratchet.contracts.card import Card
from ratchet.git.command import head_commit
from ratchet.settings.load import Settings
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.edits.polish import polish
from ratchet_ecosystems.base.executor import Executor
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.registry import equip
from ratchet_gates.baseline.measure import measure_baseline
from ratchet_gates.inspection import Gates
from ratchet_judge.integrity.patterns import suspicions
from ratchet_repo.snapshot import Snapshot
from ratchet_sandbox.selection import open_sandbox
from ratchet_workspace.checkout import open_workspace


@dataclass
class GatesOnly:
    """The judge's client and its progress, less the evidence, which no repair depends on."""

    gates: Gates
    runs: int = 0
    said: list[str] = field(default_factory=list)

    @property
    def progress(self) -> Self:
        return self

    async def examine(self, proposed: Snapshot) -> Candidate:
        self.runs += 1
        state = await polish(self.gates, proposed)
        found = tuple(suspicions(self.gates.baseline, state, ()))
        return Candidate(state, await self.gates.inspect(state), suspicions=found)

    async def stage(self, text: str) -> None:
        self.said.append(text)

    note = stage


async def open_gates(repo: Path, scratch: Path, settings: Settings, card: Card) -> Gates:
    async def silent(_: str) -> None:
        pass

    workspace = open_workspace(repo, head_commit(repo), scratch, is_checkout=True)
    base = workspace.base
    executor = Executor(
        await open_sandbox(settings, silent), settings, repo, scratch, {}, workspace.copies
    )
    environments = await equip(Installer(executor, base, silent))
    return Gates(executor, await measure_baseline(executor, environments, base, card), card)
