"""Records runs and people's decisions, and keeps each run's reward up to date."""

from ratchet.contracts.learning import Decision, Experience, Pair, Standing
from ratchet.errors import InputError
from ratchet.redaction import redact
from ratchet_learning.experience import fixes
from ratchet_learning.experience.examples import words_of
from ratchet_learning.experience.lessons import pair_from
from ratchet_learning.store import Store, digest

_UNDECIDED = 0.5
_RETIRING = ("reverted", "regressed")


async def record(store: Store, given: Experience) -> bool:
    """False if the run is there already."""
    if given.case.card is None:
        raise InputError(f"The case of run {given.run_id} has no card.")
    run, card = _safe(given), given.case.card
    is_new = await store.change(
        "INSERT OR IGNORE INTO runs "
        "VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, ?, ?, ?, ?, '', ?, ?)",
        run.run_id,
        run.time,
        run.origin.repository,
        digest(run.origin.repository, card.goals, card.tests),
        run.language,
        run.served_by,
        run.verdict,
        _is_success(run),
        run.sample is not None,
        " ".join(sorted(words_of(run.case.card.wording if run.case.card else ""))),
        run.model_copy(update={"pairs": (), "fixes": ()}).model_dump_json(),
        run.source,
        run.exercise,
    )
    if not is_new or run.signals is None:
        return bool(is_new)
    for name, value in {**dict(run.signals), "decision": _UNDECIDED}.items():
        await _signal(store, run.run_id, name, value)
    for symptom in run.symptoms:
        values = run.run_id, symptom.signature, symptom.text, symptom.lint_rule
        await store.change("INSERT OR IGNORE INTO symptoms VALUES (?, ?, ?, ?)", *values)
    for pair in run.pairs:
        await store.change("INSERT INTO pairs VALUES (?, ?)", run.run_id, pair.model_dump_json())
    if arm := run.arm:
        route = run.run_id, run.kind, run.time, arm.model, arm.variant, arm.bundle, run.attempts
        await store.change("INSERT INTO model_router VALUES (?, ?, ?, ?, ?, ?, ?)", *route)
    await fixes.remember(store, run)
    return True


async def amend(store: Store, latest: Experience) -> bool:
    """A further try at a change takes its place, and keeps the earlier tries. False if none did."""
    if earlier := await find(store, latest.run_id):
        is_same = latest.patch and (earlier.patch, earlier.verdict) == (
            _safe(latest).patch,
            latest.verdict,
        )
        if is_same:
            return False
        tries, errors = (*earlier.tries, *latest.tries), (*earlier.errors, *latest.errors)
        sums = {"attempts": len(tries), "seconds": earlier.seconds + latest.seconds}
        pair = pair_from(latest, earlier) if earlier.verdict == "rejected" else None
        lists = {"tries": tries, "errors": errors, "pairs": (pair,) if pair else ()}
        latest = latest.model_copy(update={**lists, **sums, "usage": earlier.usage + latest.usage})
        await store.change("DELETE FROM runs WHERE id = ?", latest.run_id)
    return await record(store, latest)


async def decide(store: Store, decision: Decision) -> bool:
    """The latest word stands, but none undoes the observer's. False if the run is not known."""
    if (run := await find(store, decision.run_id)) is None:
        return False
    ((earlier,),) = await store.rows("SELECT decision FROM runs WHERE id = ?", run.run_id)
    if earlier in _RETIRING:
        return True
    is_refused = decision.choice in ("rejected", *_RETIRING)
    await store.change(
        "UPDATE runs SET decision = ?, edited = ?, reason = ?, is_success = ? WHERE id = ?",
        decision.choice,
        decision.edited,
        redact(decision.reason),
        _is_success(run) and not is_refused,
        run.run_id,
    )
    if run.signals:
        await _signal(store, run.run_id, "decision", not is_refused)
    if run.signals and decision.choice == "regressed":
        await _signal(store, run.run_id, "tests", 0)
    if decision.choice in _RETIRING:
        await store.change("DELETE FROM rules WHERE learned_from = ?", run.run_id)
    await fixes.judge(store, run, is_refused)
    return True


async def rank(store: Store, standing: Standing) -> bool:
    """It counts once, as a fifth signal. False if the run is not known, or earns no reward."""
    run = await find(store, standing.run_id)
    if run is None or run.signals is None:
        return False
    if await standing_of(store, run.run_id) is None:
        await _signal(store, run.run_id, "standing", standing.has_won)
        if standing.model not in (None, run.served_by):
            moved = "UPDATE model_router SET model = ? WHERE run = ?"
            await store.change(moved, standing.model, run.run_id)
        if not standing.has_won:
            await store.change("UPDATE fixes SET losses = losses + 1 WHERE run = ?", run.run_id)
    return True


async def standing_of(store: Store, run_id: str) -> Standing | None:
    for has_won, model in await store.rows(
        "SELECT value, model FROM signals LEFT JOIN model_router USING (run) "
        "WHERE run = ? AND name = 'standing'",
        run_id,
    ):
        return Standing(run_id=run_id, has_won=bool(has_won), model=model)
    return None


async def find(store: Store, run_id: str) -> Experience | None:
    rows = await store.rows("SELECT body FROM runs WHERE id = ?", run_id)
    return Experience.model_validate_json(rows[0]["body"]) if rows else None


async def pairs_of(store: Store, run_id: str) -> tuple[Pair, ...]:
    rows = await store.rows("SELECT body FROM pairs WHERE run = ? ORDER BY rowid", run_id)
    return tuple(Pair.model_validate_json(row["body"]) for row in rows)


async def _signal(store: Store, run_id: str, name: str, value: float) -> None:
    await store.change("INSERT OR REPLACE INTO signals VALUES (?, ?, ?)", run_id, name, value)
    await store.change(
        "UPDATE runs SET reward = (SELECT AVG(value) FROM signals WHERE run = ?1) WHERE id = ?1",
        run_id,
    )


def _is_success(run: Experience) -> bool:
    return run.verdict == "accepted" and run.signals is not None


def _safe(given: Experience) -> Experience:
    """No secret is kept, and only an accepted run leaves anything to copy."""
    run = given.masked()
    if run.verdict == "error":
        run = run.model_copy(update={"signals": None})
    if run.source == "practice":  # Its errors were planted, and will not come up in work.
        run = run.model_copy(update={"symptoms": (), "fixes": ()})
    if not _is_success(run):
        return run.model_copy(update={"sample": None, "restated": None, "pairs": (), "fixes": ()})
    return run
