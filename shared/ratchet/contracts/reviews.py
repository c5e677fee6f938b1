"""What a reviewer needs to know of a patch. All of it is read from the code and the run."""

from typing import Literal

from pydantic import Field

from ratchet.contracts import Contract

Change = Literal["added", "removed", "signature", "body"]


class Symbol(Contract):
    """A function or type that the patch changes."""

    path: str
    name: str
    change: Change
    is_public: bool
    users: tuple[str, ...] = ()  # The files that used it, if it is gone or has a new signature.


class Risk(Contract):
    """Something for a reviewer to look at."""

    kind: Literal["public API", "schema", "concurrency", "behaviour", "tests", "bug", "goal", "fit"]
    text: str
    path: str = ""
    line: int | None = None
    test: str = ""  # Code that would pin the behaviour.
    # A comparison that the tests let by with its boundary on the other side, in both forms.
    boundary: str = Field(default="", exclude_if=lambda value: not value)


class Difference(Contract):
    """A call that was made with and without the patch, and came out otherwise."""

    call: str
    before: str
    after: str
    path: str
    line: int
    is_tested: bool  # A test makes this very call.

    def __str__(self) -> str:
        return f"{self.call} {self.before}, and now {self.after}"


class Review(Contract):
    """The review pack."""

    symbols: tuple[Symbol, ...] = ()
    risks: tuple[Risk, ...] = ()
    differences: tuple[Difference, ...] = ()
    test_plan: tuple[str, ...] = ()
    rollout: tuple[str, ...] = ()
    rollback: tuple[str, ...] = ()
