"""Sure bugs in a patch's new lines, whether or not the project has a linter."""

from collections import Counter
from collections.abc import AsyncIterator

from ratchet.concurrency import off_loop
from ratchet.contracts.reviews import Risk
from ratchet_judge.evidence.changed import find_changed, find_graph
from ratchet_judge.evidence.protocol import Change, Result, doubt_about
from ratchet_judge.evidence.reading.oversights import oversights_in, unawaited_in
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.bugs import Bug
from ratchet_repo.syntax.functions import bugs_in

_MOST_IN_A_FILE = 3


async def read_for_bugs(change: Change, end: float) -> AsyncIterator[Result]:
    state, changed = change.state, await change.once(find_changed)
    for path in filter(state.has, (await change.once(find_roles)).code.lines):
        found = await off_loop(new_bugs, state, path)
        imported, told = (
            (await change.once(find_graph)).imported.get(path, ()),
            {b.line for b in found},
        )
        for one in (one for one in changed if one.path == path):
            found += oversights_in(state, one)
            found += (bug for bug in unawaited_in(state, one, imported) if bug.line not in told)
        for bug in list(dict.fromkeys(found))[:_MOST_IN_A_FILE]:
            risk = Risk(kind="bug", text=f"{path}:{bug.line}: {bug.text}", path=path, line=bug.line)
            yield risk
            if bug.is_sure:
                yield doubt_about(risk, "a sure bug", "Mend it.")


def new_bugs(state: Snapshot, path: str) -> list[Bug]:
    """One that only moves is not new. One whose cause is new may be in an old line."""
    if not (found := list(bugs_in(path, state.text(path)))):
        return []
    edited = state.changed_lines(path)
    old = Counter(bug.text for bug in bugs_in(path, state.base.text(state.origin(path))))
    new = []
    for bug in sorted(found, key=lambda bug: bug.line in edited):
        old[bug.text] -= 1
        new += [bug] * (old[bug.text] < 0)
    return sorted(new, key=lambda bug: (not bug.is_sure, bug.line))
