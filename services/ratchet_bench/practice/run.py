"""One night's practice. Each repository gets an even share of what is left of the budget."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from pydantic import JsonValue

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.jobs import Failure
from ratchet.contracts.practice import (
    Exercise,
    Exercises,
    PracticeRequest,
    PracticeResult,
    Practised,
    Session,
)
from ratchet.contracts.runs import RunRequest, Trial
from ratchet.errors import EnvironmentFault, InputError, RatchetError
from ratchet.git.command import Git, head_commit, repository_root
from ratchet.git.origins import origin_of
from ratchet.git.patches import restore_task
from ratchet.models.client import Model
from ratchet.models.discovery import default_model
from ratchet.service.child_runs import ChildRuns
from ratchet.service.client import call
from ratchet.service.outbox import deliver
from ratchet.settings.load import Settings, checkout_config, load_settings
from ratchet_bench.practice.book import Book
from ratchet_bench.practice.commits import from_history
from ratchet_bench.practice.faults import planted
from ratchet_bench.suites.seeded_faults import GOAL

_MOST_ERRORS_IN_A_ROW = 3
_Maker = AsyncGenerator[Exercise | None]


async def practise(
    request: PracticeRequest, child_runs: ChildRuns, learning: httpx.AsyncClient | None
) -> PracticeResult:
    settings, sessions = load_settings(request.settings), list[Session]()
    folders = [request.repo] if request.repo else settings.practice
    end, usd = time.monotonic() + 60 * settings.practice_minutes, settings.practice_usd
    for folder in folders:
        sharers, now = len(folders) - len(sessions), time.monotonic()
        share = now + (end - now) / sharers, usd / sharers
        sitting = _Sitting(Session(repo=folder), request.settings, child_runs, *share)
        ended: dict[str, object]
        try:
            ended = {"ending": await sitting.work(learning)}
        except RatchetError as error:
            ended = {"error": Failure.of(error)}
        except asyncio.CancelledError:
            if not child_runs.progress.cancelled:
                raise
            ended = {"ending": "It was interrupted.", "interrupted": True}
        ended["seconds"] = round(time.monotonic() - now, 1)
        sessions.append(sitting.session.model_copy(update=ended))
        usd -= sitting.paid
        if child_runs.progress.cancelled:
            break
    return PracticeResult(sessions=tuple(sessions))


@dataclass
class _Sitting:
    session: Session
    flags: dict[str, JsonValue]
    child_runs: ChildRuns
    end: float
    usd: float
    paid: float = 0  # For the runs whose price is known.
    _errors: list[str] = field(default_factory=list)  # In a row.

    def add(self, **more: object) -> None:
        sums = {name: getattr(self.session, name) + value for name, value in more.items()}
        self.session = self.session.model_copy(update=sums)

    async def work(self, learning: httpx.AsyncClient | None) -> str:
        """Gives the reason why it ended."""
        root = await off_loop(repository_root, Path(self.session.repo).expanduser())
        settings = load_settings(self.flags, checkout_config(root))
        if not (settings.learning and learning):
            raise InputError("Practice is for learning, which is turned off or did not start.")
        self.session = Session(repo=str(root), author=await self._strongest(settings))
        origin = await off_loop(origin_of, root, head_commit(root), settings)
        await deliver(learning)
        known = await call(learning, "GET", f"/v1/repositories/{origin.repository}/exercises")
        book = Book(root, origin, list(Exercises.model_validate(known.json()).exercises))
        async with aclosing(self._exercises(book, settings, learning)) as exercises:
            async for exercise in exercises:
                if ending := await self._solve(exercise, settings):
                    return ending
        if self.session.made >= settings.practice_tasks:
            return ""
        return self._spent() or "No more tasks can be made from it."

    async def _strongest(self, settings: Settings) -> str:
        """An outside agent if there is one, or else the last of the models."""
        if settings.outside_authors and ("author" in self.flags or "models" not in self.flags):
            self.flags = {**self.flags, "author": settings.outside_authors[0]}
            return settings.outside_authors[0]
        name = (settings.models or [await default_model()])[-1]
        async with aclosing(Model(name, settings, self.child_runs.progress)) as model:
            await model.open()  # Better to hear of a fault now than after the tasks are made.
        self.flags = {**self.flags, "models": [name]}
        return name

    async def _exercises(
        self, book: Book, settings: Settings, learning: httpx.AsyncClient
    ) -> AsyncGenerator[Exercise]:
        """Those to solve: any that an earlier night left, and then new ones."""
        for left in [e for e in book.exercises if not (e.is_settled or e.is_held_out)]:
            if not self._spent() and await off_loop(restore_task, Git(book.repo), *left.commits):
                yield left.model_copy(update={"repo": str(book.repo)})
        async with AsyncExitStack() as stack:
            clean = RunRequest(repo=str(book.repo), card=Card(goals=GOAL), settings=self.flags)
            progress = self.child_runs.progress
            makers = [
                from_history(book, clean, progress)
                if kind == "history"
                else planted(book, kind, clean, progress)
                for kind in dict.fromkeys(settings.practice_kinds)
            ]
            for maker in makers:
                stack.push_async_callback(maker.aclose)
            async for exercise in self._in_turn(makers, settings.practice_tasks):
                await call(learning, "POST", "/v1/exercises", json=exercise.model_dump(mode="json"))
                book.exercises.append(Practised.of(exercise))
                self.add(made=1, held_out=exercise.is_held_out)
                if not exercise.is_held_out:
                    yield exercise

    async def _in_turn(self, makers: list[_Maker], most: int) -> AsyncIterator[Exercise]:
        """The kind that has taken the least time is next, so that a slow one starves no other."""
        taken = dict.fromkeys(makers, 0.0)
        while taken and self.session.made < most and not self._spent():
            maker, began = min(taken, key=taken.__getitem__), time.monotonic()
            try:
                async with asyncio.timeout(self.end - began):
                    exercise = await anext(maker)
            except (StopAsyncIteration, TimeoutError):
                del taken[maker]
                continue
            if exercise:
                yield exercise
            taken[maker] += time.monotonic() - began

    async def _solve(self, exercise: Exercise, settings: Settings) -> str:
        """Gives a reason to stop, if there is one."""
        if ending := self._spent():
            return ending
        left = {"run_seconds": self.end - time.monotonic(), "run_usd": max(0, self.usd - self.paid)}
        usual = settings.model_dump(include=set(left), exclude_none=True)
        limits = {name: min(most, usual.get(name, most)) for name, most in left.items()}
        own = {"settings": self.flags | limits, "trial": Trial(exercise=exercise.id)}
        report = (await self.child_runs.run(exercise.case.model_copy(update=own))).report
        reason = next(iter(report.reasons), "")
        self.add(usage=report.usage)
        self.paid += report.usage.cost_usd or 0
        await self.child_runs.progress.note(f"{exercise.title}: {report.verdict}.")
        self._errors = [*self._errors, reason] if report.verdict == "error" else []
        if len(self._errors) == _MOST_ERRORS_IN_A_ROW:
            raise EnvironmentFault(f"{len(self._errors)} runs in a row met a fault. {reason}")
        if report.verdict != "accepted":
            for name in (name for name in left if limits[name] == left[name]):
                if report.stopped_by(name):
                    return "The budget is spent."
            if ending := report.stopped_by("daily_"):
                return ending
        self.add(tried=report.verdict != "error", solved=report.verdict == "accepted")
        return ""

    def _spent(self) -> str:
        is_broke = self.paid > 0 and self.paid >= self.usd
        return "The budget is spent." * (is_broke or time.monotonic() >= self.end)
