"""Brings one thread up to date, with as little work as will do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.chores import Thread
from ratchet.contracts.runs import Report
from ratchet.errors import EnvironmentFault
from ratchet.git.command import commit_named
from ratchet.git.patches import holds, patch_between, tree_if_it_fits, tree_with
from ratchet.service.child_runs import ChildRuns
from ratchet.text import digest
from ratchet_upkeep.threads.branches import Branches
from ratchet_upkeep.threads.store import ThreadStore
from ratchet_workspace.artifacts.jobs import FinishedRun
from ratchet_workspace.mirrors import Place


class Unjoinable(Exception):
    """Two threads conflict, and the conflict was not resolved."""


@dataclass
class ThreadUpdater:
    """Decides for a thread whether to keep, carry or rewrite its patch, and does so."""

    place: Place
    branches: Branches
    store: ThreadStore
    child_runs: ChildRuns
    cards: Mapping[str, Card]
    joins_used: dict[str, str] = field(default_factory=dict)

    async def settle(self, thread: Thread, base: str, is_redone: bool) -> Thread:
        card, old = self.cards[thread.slug], self._last(thread.slug, self.cards[thread.slug])
        if old and old.base == base and not is_redone:
            return old.but(parents=thread.parents, cause=thread.cause)
        if self.store.is_dry:
            return thread
        thread, old = thread.but(base=base), None if is_redone else old
        patch = self._patch_of(old) if old and old.state == "accepted" else None
        has_landed = await off_loop(holds, self.place.git, base, patch) if patch else False
        was_met = old and old.state == "met" and not card.watches
        if (has_landed or was_met) and not card.tests:
            return self._kept(thread.but(state="met"), card)
        run = None
        if old and patch and not has_landed:
            run = await self._run(base, thread, patch, rebases=old.written_by, unless_met=True)
        if not (run and (run.report.verdict == "accepted" or run.report.is_met)):
            flags = {"recall": False} if is_redone else {}
            run = await self._run(base, thread, unless_met=True, settings=flags)
        thread = _after(thread, run.report)
        if thread.state == "accepted":
            thread = thread.but(commit=await off_loop(self._commit, base, run, thread.slug))
        return self._kept(thread, card)

    async def verify(self, combined: Thread, card: Card, commit: str) -> Thread:
        old, head = self._last(combined.slug, card), self.place.head
        if old and (old.base, old.commit) == (head, commit):
            return old
        if self.store.is_dry:
            return combined
        combined = combined.but(base=head, commit=commit)
        if not (patch := self._patch_of(combined)):
            return combined.but(state="failed", reasons=("The threads undo each other.",))
        run = await self._run(head, combined, patch, card)
        return self._kept(_after(combined, run.report), card)

    async def join(self, threads: Sequence[Thread]) -> str | None:
        """A commit with all of their patches, in order. None if a dry run would have to make it."""
        tip = self.place.head
        for thread in threads:
            key = f"{tip} {thread.commit}"
            commit = thread.commit if thread.base == tip else self.store.known.joins.get(key)
            if not (commit and commit_named(self.place.git, commit)):
                if self.store.is_dry:
                    return None
                commit = await self._copy(thread, tip)
                self.store.change(joins={**self.store.known.joins, key: commit})
            tip = self.joins_used[key] = commit
        return tip

    async def _copy(self, thread: Thread, onto: str) -> str:
        patch, card = self._patch_of(thread), self.cards[thread.slug]
        if tree := await off_loop(tree_if_it_fits, self.place.git, onto, patch, "--3way"):
            return self.branches.commit(onto, tree, card, thread.run_id)
        run = await self._run(onto, thread, patch, rebases=thread.written_by)
        if run.report.verdict != "accepted":
            why = " ".join(run.report.reasons)
            raise Unjoinable(f"{thread.slug} conflicts with the threads before it. {why}")
        return await off_loop(self._commit, onto, run, thread.slug)

    async def _run(
        self,
        base: str,
        thread: Thread,
        patch: bytes | None = None,
        card: Card | None = None,
        **more: Any,
    ) -> FinishedRun:
        """A fault of the machine ends the build, and counts against no thread."""
        request = self.place.request(
            base, card or self.cards[thread.slug], thread.slug, patch, **more
        )
        report = (await self.child_runs.run(request)).report
        if report.fault == "environment":
            raise EnvironmentFault(f"{thread.slug}: {' '.join(report.reasons)}")
        return FinishedRun(request, report)

    def _last(self, slug: str, card: Card) -> Thread | None:
        """Unless its card has changed, or git has since dropped its commits."""
        old = self.store.known.threads.get(slug)
        if old is None or old.card_sha256 != digest(card.model_dump_json()):
            return None
        commits = filter(None, (old.base, old.commit))
        return old if all(commit_named(self.place.git, commit) for commit in commits) else None

    def _kept(self, thread: Thread, card: Card) -> Thread:
        thread = thread.but(card_sha256=digest(card.model_dump_json()))
        self.store.change(threads={**self.store.known.threads, thread.slug: thread})
        return thread.but(is_recomputed=True)

    def _patch_of(self, thread: Thread) -> bytes:
        assert thread.base and thread.commit
        return patch_between(self.place.git, thread.base, thread.commit)

    def _commit(self, base: str, run: FinishedRun, slug: str) -> str:
        tree = tree_with(self.place.git, base, run.patch)
        return self.branches.commit(base, tree, self.cards[slug], run.id)


def _after(thread: Thread, report: Report) -> Thread:
    is_accepted = report.verdict == "accepted"
    return thread.but(
        state="accepted" if is_accepted else "met" if report.is_met else "failed",
        reasons=() if is_accepted or report.is_met else report.reasons,
        run_id=report.run_id,
        written_by=report.rebases or report.run_id,
        artifacts_dir=report.artifacts_dir,
    )
