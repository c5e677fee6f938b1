"""Finds the threads that a branch calls for, builds each on its parents, and combines them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ratchet.cards import slug_for
from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.chores import Thread, Threads, ThreadsRequest
from ratchet.errors import InputError
from ratchet.git.command import GitError, commit_named, main_branch
from ratchet.service.child_runs import ChildRuns
from ratchet_gates.schemas.data_model import data_model_of
from ratchet_upkeep.threads.branches import Branches
from ratchet_upkeep.threads.graph import CardGraph, Change
from ratchet_upkeep.threads.store import Known, ThreadStore, open_store
from ratchet_upkeep.threads.update import ThreadUpdater, Unjoinable
from ratchet_workspace.mirrors import Place, open_place

_JOINED = "goals", "constraints", "acceptance", "tests", "allow_test_changes", "interfaces"


async def build_threads(request: ThreadsRequest, child_runs: ChildRuns) -> Threads:
    place = await off_loop(open_place, request)
    branches, graph = Branches(place), CardGraph(await off_loop(place.cards))
    with open_store(place, request.dry_run) as store:
        await off_loop(_take_orders, request, place, graph, store)
        updater = ThreadUpdater(place, branches, store, child_runs, graph.cards)
        builder = _ThreadBuilder(graph, updater, {graph.named(name) for name in request.redo})
        threads = await builder.build(dict(store.known.wanted))
        combined = await builder.combine()
        if not request.dry_run:  # Only now, so that a crash loses no branch.
            await off_loop(branches.keep_only, [t.branch for t in (*threads, combined) if t])
            store.change(joins=updater.joins_used)
    return Threads(branch=place.branch, head=place.head, threads=threads, combined=combined)


def _take_orders(
    request: ThreadsRequest, place: Place, graph: CardGraph, store: ThreadStore
) -> None:
    """A card that is asked for or set off stays wanted, until the branch has met it."""
    known, since = store.known, _since(request, place, store.known)
    asked = [graph.named(name) for name in request.cards]
    redone, dropped = ([graph.named(n) for n in names] for names in (request.redo, request.drop))
    if both := {*asked, *redone} & {*dropped}:
        raise InputError(f'"{min(both)}" cannot be both built and dropped.')
    is_settled = {
        s for s, t in known.threads.items() if t.state == "met" and known.head != place.head
    }
    wanted = {s: c for s, c in known.wanted.items() if s in graph.cards and s not in is_settled}
    for slug, watch in graph.set_off_by(Change(place.git, since, place.head)) if since else ():
        wanted.setdefault(slug, f"watches {watch}")
    is_bare = not (place.pushed or asked or redone or dropped or wanted)
    for slug in (
        graph.standing() if is_bare else (*asked, *(s for s in redone if s not in known.threads))
    ):
        wanted.setdefault(slug, "asked for")
    still_dropped = {*known.dropped, *dropped}.difference(asked, redone)
    store.change(head=place.head, since=since, wanted=wanted, dropped=tuple(sorted(still_dropped)))


def _since(request: ThreadsRequest, place: Place, known: Known) -> str | None:
    """The last build, else where the branch left the main one, else the last push or commit."""
    git, pushed = place.git, place.pushed
    if request.since is not None:
        if commit := commit_named(git, request.since):
            return commit
        raise InputError(f'--since: "{request.since}" is not a commit here.')
    fork = None
    if main := pushed.default_branch if pushed else (main_branch(git) or [None])[0]:
        with suppress(GitError):
            fork = git.text("merge-base", "--end-of-options", main, place.head)
    options = known.head, known.since, fork, pushed and pushed.before, f"{place.head}^"
    earlier = (commit_named(git, option) for option in options if option)
    return next((commit for commit in earlier if commit not in (None, place.head)), None)


@dataclass
class _ThreadBuilder:
    graph: CardGraph
    updater: ThreadUpdater
    redone: set[str]
    done: dict[str, Thread] = field(default_factory=dict)  # Each after its parents.

    async def build(self, pending: dict[str, str]) -> tuple[Thread, ...]:
        """Each card is built once, so threads that watch each other's files cannot go round."""
        graph, done, setters = self.graph, self.done, defaultdict[str, list[str]](list)
        while waiting := [slug for slug in pending if slug not in done]:
            needs = {p: f"{slug} depends on it" for slug in waiting for p in graph.parents[slug]}
            if not needs.keys() <= pending.keys():
                pending = needs | pending
                continue
            ready = [slug for slug in waiting if all(p in done for p in graph.parents[slug])]
            slug = min(ready, key=lambda slug: (bool(graph.cards[slug].watches), slug))
            parents = tuple(dict.fromkeys((*graph.parents[slug], *setters[slug])))
            planned = Thread(slug=slug, state="planned", parents=parents, cause=pending[slug])
            thread = done[slug] = await self._build_one(planned)
            pending = dict.fromkeys(graph.stacked_on(slug), f"depends on {slug}") | pending
            if thread.base and thread.commit:
                change = Change(self.updater.place.git, thread.base, thread.commit)
                for other, watch in await off_loop(list, graph.set_off_by(change)):
                    pending.setdefault(other, f"watches {watch}, which {slug} changes")
                    setters[other].append(slug)
        for slug in self.redone - done.keys():
            return await self.build(pending | {slug: "asked for"})
        return tuple(done.values())

    async def combine(self) -> Thread | None:
        updater, threads = self.updater, [t for t in self.done.values() if t.commit]
        slug, names = f"threads.{slug_for(updater.place.branch)}", tuple(t.slug for t in threads)
        combined = Thread(slug=slug, state="planned", parents=names)
        if any(thread.state == "planned" for thread in self.done.values()):
            return combined
        try:
            if not (threads and (commit := await updater.join(threads))):
                return combined if threads else None
        except Unjoinable as conflict:
            return combined.but(state="failed", reasons=(str(conflict),))
        card = _as_one([self.graph.cards[name] for name in names], ", ".join(names))
        return await self._shown(
            await updater.verify(combined, card, commit), updater.branches.combined
        )

    async def _build_one(self, thread: Thread) -> Thread:
        updater, below = self.updater, self._below(thread.parents)
        if thread.slug in updater.store.known.dropped:
            return thread.but(state="dropped")
        if failed := [other.slug for other in below if other.state == "failed"]:
            return thread.but(state="blocked", reasons=(f"It waits for {', '.join(failed)}.",))
        if any(other.state == "planned" for other in below):
            return thread
        try:
            base = await updater.join([other for other in below if other.commit])
        except Unjoinable as conflict:
            return thread.but(state="failed", reasons=(str(conflict),))
        thread = await updater.settle(thread, base, thread.slug in self.redone) if base else thread
        return await self._shown(thread, updater.branches.of(thread.slug))

    def _below(self, parents: Sequence[str]) -> list[Thread]:
        needed = set(parents)
        for thread in reversed(self.done.values()):
            needed.update(thread.parents if thread.slug in needed else ())
        return [thread for thread in self.done.values() if thread.slug in needed]

    async def _shown(self, thread: Thread, branch: str) -> Thread:
        updater = self.updater
        if thread.state != "accepted":
            return thread
        if updater.store.is_dry:
            is_there = commit_named(updater.place.git, f"refs/heads/{branch}") == thread.commit
            return thread.but(branch=branch if is_there else None)
        if await off_loop(updater.branches.point, branch, thread.commit):
            return thread.but(branch=branch)
        why = f"{branch} is checked out or has someone's commits, so it was left as it is."
        return thread.but(reasons=(why,))


def _as_one(cards: Sequence[Card], name: str) -> Card:
    """A card that asks for all that they do."""
    joined: dict[str, Any] = {
        key: [item for card in cards for item in getattr(card, key)] for key in _JOINED
    }
    is_confined = all(card.allowed_paths for card in cards)
    return Card(
        name=name,
        allowed_paths=tuple(path for card in cards for path in card.allowed_paths if is_confined),
        kind="refactor" if all(card.kind == "refactor" for card in cards) else "change",
        data_model=data_model_of(cards),
        feature_flag=next((card.feature_flag for card in cards if card.feature_flag), ""),
        **joined,
    )
