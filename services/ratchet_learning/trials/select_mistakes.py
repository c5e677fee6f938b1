"""Finds the mistakes that are worth a rule."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from ratchet.concurrency import off_loop
from ratchet.contracts.learning import Experience
from ratchet.errors import InputError, RatchetError
from ratchet.git.command import Git
from ratchet.git.remotes import fetch
from ratchet_learning.experience import runs
from ratchet_learning.experience.lines import added_lines
from ratchet_learning.models.dataset import can_be_run
from ratchet_learning.rules.mistakes import Mistake, correction
from ratchet_learning.store import IS_WORK, Store, digest

_RETURNS = 3
_RECENT = 100
_EARLIER_CASES = 2

Lesson = tuple[Experience, Mistake]


async def from_working_tree(store: Store, run_id: str) -> Lesson:
    async with store.reading():
        run = await runs.find(store, run_id)
    if not (run and run.case.repo and run.served_by):
        raise InputError(f"Run {run_id} is not on record as a model's work in a checkout.")
    root = Path(run.case.repo)
    present = {path: _text(_read(root / path)) for path in added_lines(run.patch)}
    if mistake := await off_loop(_compared, run, Git(root), present):
        return run, mistake
    raise InputError(
        "The working tree has no correction of that patch. Apply it, edit it, and try again."
    )


async def outstanding(store: Store) -> AsyncIterator[Lesson]:
    async with store.reading():
        successes = await store.rows(
            "SELECT body, decision, edited FROM runs WHERE is_success AND served_by != '' "
            f"AND {IS_WORK} ORDER BY time DESC LIMIT ?",
            _RECENT,
        )
        returning = await store.rows(
            "SELECT body, lint_rule, text, MAX(time) FROM symptoms JOIN runs ON run = id "
            "WHERE lint_rule != '' AND served_by != '' "
            "GROUP BY repository, lint_rule HAVING COUNT(DISTINCT run) >= ?",
            _RETURNS,
        )
    for body, decision, edited in successes:
        run = Experience.model_validate_json(body)
        with suppress(RatchetError):  # Its commits have gone, or its server is away.
            if can_be_run(run) and (mistake := await off_loop(_edited, run, decision, edited)):
                yield run, mistake
    for body, rule, text, _ in returning:
        run = Experience.model_validate_json(body)
        key, title = digest(run.origin.repository, rule), f"{rule} in {run.origin.name}"
        if can_be_run(run):
            yield run, Mistake(key=key, title=title, lint_rule=rule, lint_text=text)


async def earlier_cases(store: Store, run: Experience) -> list[Experience]:
    """The repository's latest other tasks that a model solved."""
    rows = await store.rows(
        "SELECT body, MAX(time) AS latest FROM runs WHERE is_success AND served_by != '' "
        f"AND {IS_WORK} AND repository = ? AND task != (SELECT task FROM runs WHERE id = ?) "
        "GROUP BY task ORDER BY latest DESC LIMIT ?",
        *(run.origin.repository, run.run_id, _EARLIER_CASES),
    )
    return list(filter(can_be_run, (Experience.model_validate_json(row["body"]) for row in rows)))


def _edited(run: Experience, decision: str | None, edited: str | None) -> Mistake | None:
    """By a merged pull request, by the commit of an applied patch, or on the run's own branch."""
    case = run.case
    if case.remote and edited:
        with tempfile.TemporaryDirectory() as folder:
            git = fetch(case.remote.url, {"head": case.remote.ref}, Path(folder, "fetched"))
            return _at(run, git, edited)
    if not case.repo:
        return None
    git, files = Git(Path(case.repo)), added_lines(run.patch)
    if decision and files:
        commits = git.text("rev-list", "--reverse", f"{case.base}..HEAD", "--", *files).split()
        return _at(run, git, commits[0]) if commits else None
    return _at(run, git, f"refs/heads/{run.branch}") if run.branch else None


def _at(run: Experience, git: Git, revision: str) -> Mistake | None:
    files = {path: _text(git.file_at(revision, path)) for path in added_lines(run.patch)}
    return _compared(run, git, files)


def _compared(run: Experience, git: Git, corrected: dict[str, str]) -> Mistake | None:
    base = run.case.remote.commit if run.case.remote else run.case.base or ""
    title = run.case.card.title if run.case.card else ""
    return correction(
        title, run.patch, lambda path: _text(git.file_at(base, path)), corrected.__getitem__
    )


def _read(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")
