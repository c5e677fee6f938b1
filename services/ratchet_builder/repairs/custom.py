"""A patcher from the user's settings: an ast-grep codemod, or a command."""

import os
import re
from collections.abc import Awaitable, Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.contracts.findings import Diagnostic
from ratchet.settings.overrides import OwnPatcher
from ratchet.text import tail
from ratchet_builder.edits.codemods import rewritten
from ratchet_builder.edits.forms import BadReply
from ratchet_builder.repairs.protocol import Mend
from ratchet_builder.repairs.scene import Scene, places_of
from ratchet_ecosystems.base.executor import read_left_behind
from ratchet_repo.file_names import INSTALLED
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of

_PATH = "{path}"


@dataclass(frozen=True)
class Own:
    """A patcher that the settings define."""

    name: str
    settings: OwnPatcher
    note: Callable[[str], Awaitable[None]]

    def notice(self, error: Diagnostic) -> Hashable | None:
        if not re.search(self.settings.when, str(error)):
            return None
        is_by_file = _PATH in self.settings.run or not (self.settings.run or self.settings.paths)
        return tuple(place.path for place in places_of(error)[:1] if is_by_file)

    async def mend(self, scene: Scene, error: Diagnostic) -> Mend | None:
        blamed = [place.path for place in places_of(error) if scene.state.has(place.path)]
        sources = [path for path in dict.fromkeys(blamed) if not scene.is_test(path)]
        try:
            if self.settings.run:
                state = await self._run(scene, next(iter(sources or blamed), ""))
            else:
                state = await off_loop(self._rewrite, scene, sources)
        except BadReply as problem:
            await self.note(f'The patcher "{self.name}" did not work. {problem}')
            return None
        paths = {*state.changes, *scene.state.changes}
        changed = sorted(path for path in paths if state.read(path) != scene.state.read(path))
        return Mend(state, f"{', '.join(changed)}: applied {self.name}") if changed else None

    def _rewrite(self, scene: Scene, blamed: list[str]) -> Snapshot:
        own = self.settings
        named = (p for p in scene.state.paths if matches(own.paths, p) and not scene.is_test(p))
        files = list(named) if own.paths else blamed
        return rewritten(scene.state, files, own.pattern, own.rewrite or "")

    async def _run(self, scene: Scene, path: str) -> Snapshot:
        """In the folder of the file's package, with that package's tools."""
        executor, baseline, own = scene.gates.executor, scene.gates.baseline, self.settings
        holders = (environment for environment in baseline.environments if environment.holds(path))
        environment = baseline.environment_of(path) or next(holders, baseline.environments[0])
        argv = [f"./{environment.inner(path)}" if word == _PATH else word for word in own.run]
        async with executor.copy(scene.state, [environment]) as tree:
            outcome = await executor.run(tree, environment, argv)
            found = await off_loop(dict, _differences(executor.configured(scene.state), tree.copy))
        found = {p: data for p, data in found.items() if not own.paths or matches(own.paths, p)}
        if outcome.exceeded:
            raise BadReply(f"It was stopped at its cap on {outcome.exceeded}.")
        if outcome.status and not found:  # A linter that has fixed only some findings fails too.
            words = tail(outcome.stderr or outcome.stdout, 2)
            raise BadReply(f"It ended with status {outcome.status}: {words}")
        return scene.state.updated(found)


def _differences(state: Snapshot, copy: Path) -> Iterator[tuple[str, bytes | None]]:
    """The repository's files that a command has changed, and the source files that it has made."""
    for path in state.paths:
        file, before = copy / path, state.read(path)
        if before is None or not file.parent.resolve().is_relative_to(copy.resolve()):
            continue
        if not os.path.lexists(file):
            yield path, None
        elif not file.is_symlink() and (after := read_left_behind(file)) != before:
            yield path, after
    for parent, folders, names in os.walk(copy):
        folders[:] = [f for f in folders if f not in INSTALLED and not f.startswith(".")]
        for file in (Path(parent, name) for name in names if family_of(name)):
            path = str(file.relative_to(copy))
            is_new = not (state.has(path) or os.path.lexists(state.root / path))
            if is_new and not file.is_symlink():
                yield path, read_left_behind(file)
