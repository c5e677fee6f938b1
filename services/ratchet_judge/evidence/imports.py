"""Imports that a patch leaves as they were, and that no longer find what they found."""

from collections.abc import Iterator

from ratchet.concurrency import off_loop
from ratchet_judge.evidence.protocol import Change, Doubt, Result
from ratchet_repo.graph.facts import Facts
from ratchet_repo.graph.index import Graph
from ratchet_repo.graph.resolve import Resolver
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Import
from ratchet_repo.syntax.languages import family_of, syntax_of

_MOST_LISTED = 5


async def check_imports(change: Change) -> list[Result]:
    found = await off_loop(lambda: list(stranded_imports(change.state, change.gates.graph)))
    return [*found[:_MOST_LISTED]]


def stranded_imports(state: Snapshot, graph: Graph) -> Iterator[Doubt]:
    """`graph` is the base's. A new file may hide an old one."""
    changed = list(filter(family_of, state.changes))
    users = {user for path in changed for user in graph.users(path)}
    after = Resolver(state)
    if not all(map(state.base.has, changed)):
        redirected = graph.redirected_by(state)
        users |= set(graph.files) if redirected is None else redirected
    for path in sorted(users):
        old = {item[:2] for item in graph.files[path].imports}
        facts = Facts.read(path, state.text(path)) if path in changed else graph.files[path]
        for item in (item for item in facts.imports if item[:2] in old and not item.optional):
            if fault := _fault(path, item, graph.resolver, after):
                yield Doubt(
                    f"{path}:{item.line} imports {item.module}, {fault}.",
                    cause="an import is left behind",
                    path=path,
                    line=item.line,
                    remedy=f"Mend the import at {path}:{item.line}.",
                    is_baseless=True,
                )


def _fault(path: str, item: Import, before: Resolver, after: Resolver) -> str | None:
    if not (was := before.targets(path, item)):
        return None
    if not (now := after.targets(path, item)):
        return "which is gone"
    if hidden := [file for file in was if file not in now and after.snapshot.has(file)]:
        return f"which no longer means {hidden[0]}" if set(now) - set(was) else None
    old, new = (side.of(syntax_of(path).imports) for side in (before, after))
    is_touched = not after.snapshot.changes.keys().isdisjoint(now)
    absent = new.absent_name(path, item) if is_touched else None
    return f"but {absent.rstrip('.')}" if absent and not old.absent_name(path, item) else None
