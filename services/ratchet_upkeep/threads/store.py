"""What is known of a branch's threads, kept in git's own folder."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from ratchet.contracts import Contract
from ratchet.contracts.chores import Thread
from ratchet.errors import InputError
from ratchet.storage import only_writer, replace_file
from ratchet.text import digest
from ratchet_workspace.mirrors import Place


class Known(Contract):
    """The stored state of one branch's threads."""

    schema_version: Annotated[int, Field(ge=1, le=1)] = 1
    head: str | None = None
    since: str | None = None  # Where the change that led to `head` began.
    wanted: dict[str, str] = Field(default_factory=dict)  # With the cause of each.
    dropped: tuple[str, ...] = ()
    threads: dict[str, Thread] = Field(default_factory=dict)  # The last result of each.
    joins: dict[str, str] = Field(default_factory=dict)  # "ONTO COMMIT", to the copy made there.


@dataclass
class ThreadStore:
    """Reads and writes that state."""

    file: Path
    known: Known
    is_dry: bool

    def change(self, **fields: Any) -> None:
        self.known = self.known.model_copy(update=fields)
        if not self.is_dry:
            replace_file(self.file, self.known.model_dump_json(indent=2).encode())


@contextmanager
def open_store(place: Place, is_dry: bool) -> Iterator[ThreadStore]:
    """A dry one writes nothing, and so may look on while another works."""
    common = place.git.text("rev-parse", "--path-format=absolute", "--git-common-dir")
    file = Path(common, "ratchet", f"threads-{digest(place.branch)[:16]}.json")
    file.parent.mkdir(exist_ok=True)
    refusal = f"The threads of {place.branch} are being built already."
    with nullcontext() if is_dry else only_writer(file.with_suffix(".lock"), refusal):
        try:
            known = Known.model_validate_json(file.read_bytes()) if file.exists() else Known()
        except ValidationError:
            raise InputError(
                f"{file} is damaged, or from a later Ratchet. Remove it to build every thread anew."
            ) from None
        yield ThreadStore(file, known, is_dry)
