"""The old tests that a patch rewrites, removes, skips or weakens."""

from ratchet.text import counted
from ratchet_judge.evidence.protocol import Change, Doubt, Result

_MOST_LISTED = 5
_CONFIRM = "Confirm that the old expectation no longer holds, and pass --allow-test-changes."
_UNDO = "Put the test back and mend the code, unless the request changes what it asserts."


async def check_old_tests(change: Change) -> list[Result]:
    found = [one for one in change.inspection.changed_expectations if not one.is_allowed]
    results: list[Result] = [
        Doubt(
            f"{one}.",
            cause=f"an old test is {one.change}",
            path=one.path,
            line=one.line,
            settled_by=_CONFIRM,
            undoing=_UNDO,
        )
        for one in found[:_MOST_LISTED]
    ]
    if rest := found[_MOST_LISTED:]:
        more = f"The same goes for {counted(len(rest), 'other test')}, under changedExpectations."
        results.append(Doubt(more, cause=f"an old test is {rest[0].change}"))
    return results
