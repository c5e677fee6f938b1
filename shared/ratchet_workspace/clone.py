"""A repository that is copied from: where its objects are, and which of them it lacks."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ratchet.errors import EnvironmentFault
from ratchet.git.command import Git, GitError

Entry = tuple[str, str]
"""A file's mode and object."""


@dataclass(frozen=True)
class Clone:
    """The user's checkout, one of its submodules, or our own fetch of a pull request."""

    git: Git
    checkout: Path | None  # None where it has no files of its own.
    git_dir: Path
    common_dir: Path  # What it shares with its other worktrees.
    object_format: str

    @classmethod
    def at(cls, folder: Path, is_git_dir: bool = False) -> Self:
        # A submodule's own settings may name a working tree that is gone.
        env = {"GIT_DIR": str(folder), "GIT_WORK_TREE": str(folder)} if is_git_dir else {}
        git = Git(folder, env)
        questions = "--git-dir", "--git-common-dir", "--show-object-format", "--is-bare-repository"
        answers = git.text("rev-parse", "--path-format=absolute", *questions)
        git_dir, common_dir, object_format, is_bare = answers.split("\n")
        checkout = None if is_git_dir or is_bare == "true" else folder
        return cls(git, checkout, Path(git_dir), Path(common_dir), object_format)

    @property
    def objects(self) -> Path:
        return self.common_dir / "objects"

    @property
    def is_partial(self) -> bool:
        return any(self.objects.glob("pack/*.promisor"))

    def nearest_tag(self, commit: str) -> str | None:
        """One with a digit in it, as the tools that make a version from a tag look for."""
        with suppress(GitError):
            return self.git.text("describe", "--tags", "--abbrev=0", "--match=*[0-9]*", commit)
        return None

    def outside_sparse_checkout(self) -> set[str]:
        return {entry[2:] for entry in self.git.records("ls-files", "-t") if entry[0] == "S"}

    def listing(self, commit: str) -> dict[str, Entry]:
        """By path. Git fetches the trees that a partial clone lacks."""
        try:
            records = self.git.records("ls-tree", "-r", "--full-tree", commit)
        except GitError as error:
            raise self._unfetched(commit, error) if self.is_partial else error from None
        parts = (record.partition("\t") for record in records)
        return {path: (details[:6], details.rpartition(" ")[2]) for details, _, path in parts}

    def fetch(self, commit: str, blobs: Collection[str]) -> None:
        """Packing them has git ask the remote for all of them at once."""
        try:
            self.git.raw("pack-objects", "--stdout", "--window=0", stdin=as_lines(blobs))
        except GitError as error:
            raise self._unfetched(commit, error) from None

    def _unfetched(self, commit: str, error: GitError) -> EnvironmentFault:
        return EnvironmentFault(
            f"{self.git.cwd} is a partial clone (blobless or treeless) that lacks files of "
            f"{commit[:10]}, and they could not be fetched. When its remote can be reached, run "
            f"`git archive {commit[:10]} >{os.devnull}` there to fetch them. {error}"
        )

    def submodule(self, commit: str, path: str, pinned: str) -> Self | None:
        """Wherever the pinned commit is: in its checkout, or only in git's store of modules."""
        for folder, is_git_dir in self._places_of(commit, path):
            with suppress(GitError):
                module = self.at(folder, is_git_dir)
                if module.git.succeeds("cat-file", "-e", f"{pinned}^{{commit}}"):
                    return module
        return None

    def _places_of(self, commit: str, path: str) -> Iterator[tuple[Path, bool]]:
        if self.checkout and (self.checkout / path / ".git").exists():
            yield self.checkout / path, False
        try:
            query = f"--blob={commit}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$"
            declared = [entry.partition("\n") for entry in self.git.records("config", *query)]
        except GitError:
            return
        for key in (key for key, _, value in declared if value == path):
            name = key.removeprefix("submodule.").removesuffix(".path")
            for store in (self.git_dir / "modules", self.common_dir / "modules"):
                if (store / name).is_dir() and (store / name).resolve().is_relative_to(store):
                    yield store / name, True


def as_lines(names: Collection[str], end: str = "\n") -> bytes:
    return os.fsencode("".join(name + end for name in names))
