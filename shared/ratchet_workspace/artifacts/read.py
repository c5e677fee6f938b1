"""A card's earlier runs, as their artifacts record them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from ratchet.cards import SUFFIXES, slug_for
from ratchet.contracts.recordings import Recording
from ratchet.contracts.runs import Report
from ratchet.errors import InputError, did_you_mean
from ratchet_workspace.task import ARTIFACTS_DIR


@dataclass(frozen=True)
class PastRun:
    """One run's folder."""

    folder: Path

    @property
    def patch(self) -> bytes:
        path = self.folder / "diffs.patch"
        return path.read_bytes() if path.is_file() else b""

    @property
    def report(self) -> Report | None:
        """None if the run is still going, or was killed."""
        path = self.folder / "report.json"
        try:
            return Report.model_validate_json(path.read_bytes()) if path.is_file() else None
        except ValidationError as error:
            raise InputError(f"{path} is damaged: {error.errors()[0]['msg']}.") from None

    @property
    def is_verification(self) -> bool:
        with suppress(OSError, ValidationError):
            saved = (self.folder / "recording.json").read_bytes()
            return Recording.model_validate_json(saved).is_verification
        return False

    @property
    def is_outdone(self) -> bool:
        """A retry by `agent optimize` that came to nothing."""
        with suppress(InputError):
            return bool((report := self.report) and report.outdone_by)
        return False


def runs_of(root: Path, task: str) -> list[PastRun]:
    """At least one, the newest first. `task` is a slug or a card's path."""
    slug = slug_for(Path(task).stem if task.lower().endswith(SUFFIXES) else task)
    if not (runs := runs_in(root / ARTIFACTS_DIR / slug)):
        hint = did_you_mean(slug, (path.name for path in (root / ARTIFACTS_DIR).glob("*/")))
        raise InputError(f'"{slug}" has no run yet.{hint or " Start one with `agent run`."}')
    return runs


def latest_task(root: Path) -> str:
    """The slug of the latest run that Ratchet wrote for. A verification is none."""
    runs = (run for folder in (root / ARTIFACTS_DIR).glob("*/") for run in runs_in(folder))
    for run in sorted(runs, key=lambda run: -(run.folder / "card.json").stat().st_mtime_ns):
        if not run.is_verification:
            return run.folder.parent.name
    raise InputError("There is no run to continue. Start one with `agent run`.")


def runs_in(folder: Path) -> list[PastRun]:
    """The newest first, less the retries that came to nothing."""
    cards = list(folder.glob("*/card.json"))
    # A run's id begins with its starting second; the file's time settles a tie.
    cards.sort(key=lambda card: (card.parent.name.rpartition("-")[0], card.stat().st_mtime_ns))
    runs = [PastRun(card.parent) for card in reversed(cards)]
    return [run for run in runs if not run.is_outdone] or runs
