"""One side of a patch with the probe in it, and what that recorded."""

import json
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ratchet.storage import remove_tree
from ratchet_ecosystems.base.executor import reports_in
from ratchet_ecosystems.base.probe import Probe, Watch
from ratchet_ecosystems.base.results import file_of
from ratchet_ecosystems.base.runner import Selection, records
from ratchet_gates.testing.workbench import Workbench
from ratchet_judge.evidence.differential.orders import Edit, Seed
from ratchet_judge.evidence.differential.values import ABSENT
from ratchet_judge.evidence.differential.watched import Watched
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.functions import Example, Function

SIZES = [250 * 2**step for step in range(9)]  # Of an input that grows.
SLOW = 0.05  # Seconds, past which it grows no further.

Record = dict[str, Any]
Outcomes = dict[tuple[int, int], list[Record]]
"""By the number of the seed and of its variant."""

Chosen = Mapping[int, Sequence[int]]
"""The variants of each seed."""

_FOLDER = ".ratchet-probe"


@dataclass
class Side:
    """The base's code or the patch's, with the tests that call it."""

    bench: Workbench
    state: Snapshot
    probe: Probe
    watched: Watched
    functions: Mapping[str, Mapping[str, Function]]  # By path, and then by id.
    examples: Mapping[str, Mapping[str, Example]]
    tests: Sequence[str]

    @cached_property
    def _instrumented(self) -> Snapshot:
        state, folder = self.state, self.bench.root / _FOLDER
        for path in filter(state.has, self.tests):
            state = state.rewritten(path, self.probe.test_header + state.text(path))
        for path, functions in self.functions.items():
            watch = Watch(folder, functions, self.examples.get(path, {}))
            state = state.rewritten(path, self.probe.instrument(self.state.text(path), watch))
        return state

    async def listen(self, limit: float) -> list[Record]:
        self._order([], {}, 0)
        await self._test((), limit)
        return self._records()

    async def replay(
        self, seeds: Sequence[Seed], chosen: Chosen, seconds: float, limit: float
    ) -> Outcomes:
        """The chosen share `seconds` by their number.

        At the `limit` the tests are stopped, and what has been recorded stands.
        """
        self._order(seeds, chosen, seconds)
        are_loaded = {seeds[n].function.path for n in chosen if seeds[n].key}
        origins = [
            s.test
            for s in map(seeds.__getitem__, chosen)
            if s.key or s.function.path not in are_loaded
        ]
        await self._test(origins, limit)
        return self._outcomes()

    async def replay_bare(self, seeds: Sequence[Seed], chosen: Chosen, limit: float) -> Outcomes:
        """Calls that need no test, with no runner either."""
        self._order(seeds, chosen, limit)
        for path in {seeds[number].function.path for number in chosen}:
            await self.bench.load(path, limit / len(chosen))
        return self._outcomes()

    @property
    def _folder(self) -> Path:
        return self.bench.tree.copy / _FOLDER

    def _order(self, seeds: Sequence[Seed], chosen: Chosen, seconds: float) -> None:
        remove_tree(self._folder)
        self._folder.mkdir()
        for file in self.probe.runtime:
            shutil.copy(file, self._folder)
        count = sum(map(len, chosen.values()))
        calls = [
            {
                "id": number,
                "function": seeds[number].function.id,
                "key": seeds[number].key,
                "inputs": None if seeds[number].key else seeds[number].inputs,
                "seconds": seconds * len(variants) / count,
                "variants": [[v, [*map(_as_json, seeds[number].variants[v])]] for v in variants],
            }
            for number, variants in chosen.items()
        ]
        names = {"ignored": sorted(self.watched.ignored), "changed": sorted(self.watched.changed)}
        orders = {"seeds": calls, "sizes": SIZES, "slow": SLOW, **names}
        (self._folder / "orders.json").write_text(json.dumps(orders))

    async def _test(self, origins: Sequence[str], limit: float) -> None:
        """Only the tests that make the calls, where all of those are known."""
        is_known = bool(origins) and all(origins)
        files = list(filter(self.state.has, {*map(file_of, origins)} if is_known else self.tests))
        only = origins if is_known and all("::" in test for test in origins) else None
        selection = Selection(max(limit, 0.1), max(limit, 0.1), files, only)
        await self.bench.run(self._instrumented, selection)

    def _records(self) -> list[Record]:
        return [r for file in reports_in(self._folder, "calls-*.jsonl") for r in records(file)]

    def _outcomes(self) -> Outcomes:
        outcomes: Outcomes = defaultdict(list)
        for record in (record for record in self._records() if "seed" in record):
            outcomes[record.pop("seed"), record.pop("variant")].append(record)
        return outcomes


def _as_json(edit: Edit) -> Record:
    return {"path": edit.place} | ({} if edit.value is ABSENT else {"value": edit.value})
