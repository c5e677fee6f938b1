"""Checks the commits that one revision has and another lacks. None of their code is run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.contracts.security import CheckReport, FileChange, Policy, ScanRequest
from ratchet.errors import InputError
from ratchet.git.command import Git, GitError
from ratchet.settings.load import REPO_CONFIG, load_settings
from ratchet_repo.projects.changes import file_change, locks_for
from ratchet_security.findings import Gap, Outcome, report_on
from ratchet_security.scan import examine
from ratchet_security.secrets.scan import Leak, deadline, leaks_in

_LARGEST_FILE = 32 * 2**20
_NO_FILE = ("000000", "160000")  # Absent, or a submodule.
_RAW = ("-r", "--raw", "--no-renames", "--no-abbrev", "--no-commit-id")


def check_commits(
    git: Git, trusted: str, head: str, card: Card | None = None, checkout: Path | None = None
) -> CheckReport:
    """The policy is the trusted commit's, and the change is all since `head` left it."""
    try:
        base = git.text("merge-base", trusted, head)
    except GitError:
        raise InputError(
            f"{head[:10]} shares no history with its base. "
            "If this is a shallow clone, run `git fetch --unshallow`."
        ) from None
    settings, reader = load_settings(None, git.file_at(trusted, REPO_CONFIG)), _Reader(git)
    files = reader.changes(base, head)
    changed = {file.path for file in files}
    locks = sorted(locks_for(changed) - changed)
    present = git.records("ls-tree", "--name-only", head, "--", *locks) if locks else ()
    files += [file_change(path, data := git.file_at(head, path), data) for path in present]
    request = ScanRequest(
        files=tuple(files),
        policy=Policy.of(settings),
        card=card,
        checkout=str(checkout) if checkout else None,
    )
    outcomes, leaks = examine(request, settings)
    earlier = list(_in_history(reader, trusted, head, leaks))
    secrets = [value for leak in leaks for value in leak.values]
    report = report_on([*outcomes, *earlier, *reader.gaps], request.policy, secrets)
    return report.model_copy(update={"base_commit": base, "head_commit": head})


def _in_history(reader: "_Reader", trusted: str, head: str, leaks: list[Leak]) -> Iterator[Outcome]:
    """Secrets that a later commit removed, or that a message holds. They are added to `leaks`."""
    git, until = reader.git, deadline()
    log = git.raw("rev-list", "--reverse", "--format=%B%x00", f"{trusted}..{head}", "--")
    for entry in log.decode(errors="replace").split("\0")[:-1]:
        title, _, message = entry.lstrip().partition("\n")
        commit = title.removeprefix("commit ")
        files = [*reader.changes("-c", "--root", commit), FileChange(path="", after=message)]
        for found in leaks_in(files, until):
            if isinstance(found, Gap):
                yield found
            elif not any((leak.path, leak.values) == (found.path, found.values) for leak in leaks):
                leaks.append(found)
                value = found.values[-1].encode()
                if not git.succeeds("grep", "-qF", "-f", "-", trusted, "--", stdin=value):
                    yield found.as_finding(commit)


@dataclass
class _Reader:
    git: Git
    gaps: list[Gap] = field(default_factory=list)

    def changes(self, *what: str) -> list[FileChange]:
        """Of a merge, the files that differ from every parent, with all of theirs as before."""
        fields = self.git.records("diff-tree", *_RAW, *what, "--")
        sides: dict[str, list[str | None]] = {}
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            parts = details.lstrip(":").split()
            modes, names = parts[: len(parts) // 2], parts[len(parts) // 2 : -1]
            sides[path] = [None if m in _NO_FILE else n for m, n in zip(modes, names, strict=True)]
        blobs = self._blobs([name for names in sides.values() for name in names if name])
        files = []
        for path, (*olds, new) in sides.items():
            if new and new not in blobs:
                self.gaps.append(Gap("secrets", path, f"it is over {_LARGEST_FILE >> 20} MB", path))
            before = [blobs[old] for old in olds if old in blobs]
            files.append(file_change(path, b"\n".join(before) or None, blobs.get(new or "")))
        return files

    def _blobs(self, names: Sequence[str]) -> dict[str, bytes]:
        def ask(option: str, wanted: Sequence[str]) -> bytes:
            listed = "".join(f"{name}\n" for name in wanted).encode()
            return self.git.raw("cat-file", option, stdin=listed) if wanted else b""

        headers = [line.split() for line in ask("--batch-check", names).decode().splitlines()]
        sizes = {name: int(size) for name, _, size in headers if int(size) <= _LARGEST_FILE}
        data, blobs, end = ask("--batch", list(sizes)), {}, 0
        for name, size in sizes.items():
            start = data.index(b"\n", end) + 1
            blobs[name], end = data[start : start + size], start + size + 1
        return blobs
