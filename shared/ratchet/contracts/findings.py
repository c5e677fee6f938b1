"""What the gates found out about one state of the code."""

from enum import IntEnum
from typing import Literal

from pydantic import Field

from ratchet.contracts import Contract

Gate = Literal[
    "limits",
    "syntax",
    "format",
    "lint",
    "types",
    "tests",
    "smoke",
    "schema",
    "boundaries",
    "security",
]
Scope = Literal["code", "dependencies", "inert", "prose", "tests", "nothing"]
Basis = Literal["proof", "preserved", "no_code"]
Fate = Literal["rewritten", "removed", "skipped", "weakened"]


class Stage(IntEnum):
    """How far the code gets. An earlier stage hides the errors of the later ones."""

    UNPARSED = 0
    HALTED = 1  # The tests hang or crash.
    UNIMPORTED = 2
    RAN = 3


class Frame(Contract):
    """One place in a traceback."""

    path: str
    line: int


class Diagnostic(Contract):
    """One error, of any gate."""

    gate: Gate
    rule: str
    message: str
    path: str = ""
    line: int | None = None
    test: str | None = None
    frames: tuple[Frame, ...] = ()

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        if self.test:
            place = f"{self.test} ({place})" if self.line else self.test
        says_all = self.gate in ("limits", "tests") or self.rule in ("format", "tool")
        rule = "" if says_all else f"{self.rule} "
        return f"{place}: {rule}{self.message}" if place else rule + self.message


class BlindSpot(Contract):
    """Tests that exist and did not run."""

    path: str  # A file, or a folder for all of its tests.
    cause: str
    cure: str
    is_collected: bool = True  # False if the project's own command leaves the file out.


class ChangedExpectation(Contract):
    """A test of the base's that asks something else with the patch, or nothing."""

    test: str
    change: Fate
    path: str  # Where the patch changes it.
    line: int | None = None
    old: str = ""
    new: str = ""
    failure: str = ""  # As the base wrote it, with the patch's code.
    is_allowed: bool = False

    def __str__(self) -> str:
        was = "it no longer has" if self.change == "rewritten" and not self.new else "was"
        sides = (f'{word} "{text}"' for word, text in ((was, self.old), ("now", self.new)) if text)
        return ": ".join(filter(None, (f"{self.test} is {self.change}", ", ".join(sides))))


class Concern(Contract):
    """One thing that stands between a patch and acceptance."""

    cause: str  # Its kind, in a few fixed words.
    text: str
    path: str = ""
    line: int | None = None
    settled_by: str = ""
    # What its author can do. With none, it is a person's to decide.
    remedy: str = Field(default="", exclude_if=lambda value: not value)


class Coverage(Contract):
    """The changed statements that tests did and did not execute, as first lines by path."""

    executed: dict[str, tuple[int, ...]] = Field(default_factory=dict)
    missed: dict[str, tuple[int, ...]] = Field(default_factory=dict)

    @property
    def percent(self) -> float | None:
        executed, missed = (sum(map(len, side.values())) for side in (self.executed, self.missed))
        return round(100 * executed / (executed + missed), 1) if executed + missed else None


class Evidence(Contract):
    """What speaks for or against a patch whose gates are green."""

    scope: Scope
    proving_tests: tuple[str, ...] = ()  # They fail on the base and pass with the patch.
    named_tests: tuple[str, ...] = ()  # They pass, and an acceptance statement names them.
    coverage: Coverage | None = None  # None: it could not be measured.
    untraceable: tuple[str, ...] = ()  # Changed code for which no coverage tool is at hand.
    unsteady: tuple[str, ...] = ()  # They would have been proof, but a rerun came out otherwise.
    suspicions: tuple[str, ...] = ()
    mended: tuple[str, ...] = ()  # Proof that is no test: an error is gone, or a migration runs.
    migrations_ran: bool = False
    untested: tuple[str, ...] = ()  # Files of whose changed code the tests execute nothing.
    unrunnable: tuple[str, ...] = ()  # Changed places that no test here could execute.
    owes_no_coverage: bool = False  # All that changes is such a place, or runs as a test loads it.
