"""Gives a test whose id holds the time, or anything else that varies, the same id in every run."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

from ratchet_ecosystems.base.results import SuiteRun, file_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import syntax_of


@dataclass
class _Seen:
    state: Snapshot
    ids: list[str]
    volatile: set[str] | None = None  # None until the file has been run again on that state.


@dataclass
class SteadyIds:
    """An id is volatile only if the same code gives another. One that a patch changes is not."""

    run: Callable[[Snapshot, Collection[str]], Awaitable[SuiteRun]]
    _first: dict[tuple[str, bytes | None], _Seen] = field(default_factory=dict)

    def learn(self, state: Snapshot, run: SuiteRun) -> None:
        """From whole files. The first run of each version of a file names its tests."""
        for path, ids in _by(file_of, run.results).items():
            self._first.setdefault((path, state.changes.get(path)), _Seen(state, ids))

    def has_any(self, state: Snapshot, tests: Collection[str]) -> bool:
        seen = (self._seen(state, path) for path in set(map(file_of, tests)))
        return any(one and one.volatile and not one.volatile.isdisjoint(tests) for one in seen)

    async def steadied(self, state: Snapshot, run: SuiteRun) -> SuiteRun:
        self.learn(state, run)
        names: dict[str, str] = {}
        for path, ids in _by(file_of, run.results).items():
            seen = self._first[path, state.changes.get(path)]
            missing = [test for test in seen.ids if test not in run.results]
            known = set(seen.ids)
            if missing and (unknown := [test for test in ids if test not in known]):
                if seen.volatile is None:
                    again = await self.run(seen.state, [path])
                    seen.volatile = (
                        set() if again.having("unimported") else known - {*again.results}
                    )
                old = _by(_group, filter(seen.volatile.__contains__, missing))
                for group, new in _by(_group, unknown).items():
                    names |= dict(zip(new, old[group], strict=False))
        results = (replace(r, id=names[r.id]) if r.id in names else r for r in run.results.values())
        return replace(run, results={result.id: result for result in results}) if names else run

    def _seen(self, state: Snapshot, path: str) -> _Seen | None:
        return self._first.get((path, state.changes.get(path)))


def _group(test: str) -> str:
    """A parametrised test's function. Where titles are free text, only the file is sure."""
    function = syntax_of(file_of(test)).tests.without_case(test)
    return file_of(test) if function == test else function


def _by(key: Callable[[str], str], tests: Iterable[str]) -> defaultdict[str, list[str]]:
    found = defaultdict(list)
    for test in (test for test in tests if "::" in test):
        found[key(test)].append(test)
    return found
