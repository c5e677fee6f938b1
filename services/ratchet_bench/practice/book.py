"""A repository's exercises so far, and which side of the split a new one falls on."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.contracts.learning import LARGEST_PATCH, Origin
from ratchet.contracts.practice import Exercise, Practised
from ratchet.git.command import Git
from ratchet.git.patches import encode_patch, patch_between, task_commit
from ratchet.redaction import redact
from ratchet.settings.learning import PracticeKind
from ratchet.settings.load import agent_home
from ratchet.text import digest
from ratchet_repo.syntax.languages import family_of

_ONE_IN = 4
_PASSED_OVER_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Idea:
    """What is known of a task before any test has run."""

    kind: PracticeKind
    key: str  # The same whenever it comes up again.
    title: str
    functions: tuple[str, ...]
    solved_at: str  # A commit.


@dataclass(frozen=True)
class Book:
    """Tasks that share a function share a side, so no lesson teaches a held-out answer."""

    repo: Path
    origin: Origin
    exercises: list[Practised]

    def is_new(self, key: str) -> bool:
        name = self._id(key)
        mark = self._mark(name)
        is_passed_over = mark.exists() and mark.stat().st_mtime > time.time() - _PASSED_OVER_SECONDS
        return not (is_passed_over or any(exercise.id == name for exercise in self.exercises))

    def pass_over(self, key: str) -> None:
        """So that the next nights spend no time on it. The cause may pass, as with a registry."""
        mark = self._mark(self._id(key))
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()

    def holds_out(self, functions: Collection[str]) -> bool | None:
        """None for one that has functions on both sides."""
        sides = {e.is_held_out for e in self.exercises if set(e.functions).intersection(functions)}
        # A trial takes one task of each function, so a second one does not fill the share.
        apart = {exercise.functions: exercise.is_held_out for exercise in self.exercises}
        sides = sides or {_ONE_IN * sum(apart.values()) < len(apart)}
        return sides.pop() if len(sides) == 1 else None

    def exercise(self, idea: Idea, parent: str, patch: bytes, card: Card) -> Exercise | None:
        """None if it cannot be stored: a mask in place of a secret would spoil the patch."""
        text, is_held_out = patch.decode(errors="replace"), self.holds_out(idea.functions)
        if is_held_out is None or len(patch) > LARGEST_PATCH or redact(text) != text:
            return None
        git = Git(self.repo)
        start = task_commit(git, parent, patch)
        return Exercise(
            id=self._id(idea.key),
            time=time.time(),
            origin=self.origin,
            kind=idea.kind,
            title=idea.title,
            language=family_of(idea.functions[0].partition("::")[0]) or "",
            functions=idea.functions,
            is_held_out=is_held_out,
            repo=str(self.repo),
            card=card,
            start=start,
            answer=patch_between(git, start, idea.solved_at)[:LARGEST_PATCH].decode(
                errors="replace"
            ),
            parent=parent,
            patch_base64=encode_patch(patch),
        )

    def _id(self, key: str) -> str:
        return f"practice-{digest(f'{self.origin.repository} {key}')[:12]}"

    @staticmethod
    def _mark(name: str) -> Path:
        return agent_home() / "cache/bench/passed-over" / name
