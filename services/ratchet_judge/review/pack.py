"""The review pack's facts: the change by symbol, its risks, and how to test, ship and undo it."""

from collections.abc import Iterator, Sequence

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Evidence
from ratchet.contracts.reviews import Review, Risk, Symbol
from ratchet.text import counted
from ratchet_gates.schemas import graphql, openapi
from ratchet_gates.schemas.data_model import is_migration
from ratchet_gates.schemas.destructive_migrations import has_way_back, is_rollback
from ratchet_judge.findings import Findings
from ratchet_repo.graph.symbols import changed_symbols
from ratchet_repo.projects.file_roles import is_test, is_test_module
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.structure import concurrency_words


def review_of(found: Findings) -> Review:
    gates, state, evidence = found.gates, found.state, found.evidence
    changed = [path for path in state.changes if not is_test(state, path)]
    symbols = tuple(changed_symbols(state, gates.graph))
    stored = [p for p in changed if p.endswith((".sql", ".prisma")) or is_migration(p)]
    served = [*openapi.touched(state, changed), *graphql.touched(state, changed)]
    is_added = {p: state.has(p) and not state.base.has(p) for p in stored}
    migrations = [p for p in stored if is_added[p] and not p.endswith(".prisma")]
    return Review(
        symbols=symbols,
        risks=(
            *found.risks,
            *_of_the_api(symbols, found.risks),
            *(Risk(kind="schema", text=f"{path} changes what is stored") for path in stored),
            *(Risk(kind="schema", text=f"{path} describes an interface") for path in served),
            *_of_concurrency(state, changed),
        ),
        differences=found.differences,
        test_plan=tuple(_test_plan(state, evidence)),
        rollout=tuple(_rollout(gates.card, migrations)),
        rollback=tuple(_rollback(gates.card, state, migrations)),
    )


def _of_the_api(symbols: Sequence[Symbol], known: Sequence[Risk]) -> Iterator[Risk]:
    told = " ".join(risk.text for risk in known if risk.kind == "public API").split()
    for symbol in (symbol for symbol in symbols if symbol.name not in told):
        what = {"removed": "is gone", "signature": "has a new signature"}.get(symbol.change)
        if what and symbol.is_public:
            users = f", and {counted(len(symbol.users), 'file')} here used it" * bool(symbol.users)
            yield Risk(kind="public API", text=f"{symbol.name} {what}{users}")


def _of_concurrency(state: Snapshot, changed: Sequence[str]) -> Iterator[Risk]:
    for path in filter(family_of, changed):
        lines = set(state.lines(path)) ^ set(state.base.lines(path))
        if words := sorted({word for line in lines for word in concurrency_words(line)}):
            yield Risk(kind="concurrency", text=f"{path} changes lines with {', '.join(words)}")


def _test_plan(state: Snapshot, evidence: Evidence | None) -> Iterator[str]:
    for test in evidence.proving_tests if evidence else ():
        yield f"{test} fails without the patch, and passes with it"
    for path in filter(is_test_module, state.changes):
        yield f"Read {path}, which the patch {'changes' if state.base.has(path) else 'adds'}"
    for path, lines in evidence.coverage.missed.items() if evidence and evidence.coverage else ():
        if lines:
            yield f"Try by hand what no test executes: {path}:{','.join(map(str, lines))}"


def _rollout(card: Card, migrations: Sequence[str]) -> Iterator[str]:
    yield from (f"Apply {path}" for path in sorted(migrations) if not is_rollback(path))
    if card.feature_flag:
        yield f"Turn on the flag {card.feature_flag}"


def _rollback(card: Card, state: Snapshot, migrations: Sequence[str]) -> Iterator[str]:
    if card.feature_flag:
        yield f"Turn off the flag {card.feature_flag}"
    undoings = sorted(filter(is_rollback, migrations), reverse=True)
    yield from (f"Apply {path}" for path in undoings)
    for path in () if undoings else sorted(migrations, reverse=True):
        if has_way_back(state.text(path)):
            yield f"Run the down step of {path}"
        else:
            yield f"Undo {path} with your migration tool, or by hand: it spells out no down step"
    yield "Revert the commit"
