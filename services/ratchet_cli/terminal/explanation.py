"""What `--explain` prints."""

from collections.abc import Iterator

from ratchet.contracts.runs import Explanation


def explained(explanation: Explanation) -> Iterator[str]:
    mirrors = [
        f"{m.name} ({m.place}) after {m.existing} ({m.existing_place})"
        + (f", seen in {m.anchor}" if m.anchor else "")
        for m in explanation.mirrors
    ]
    sections = {
        "The model saw": explanation.anchors or ["no code"],
        "New names": mirrors or ["none that takes after an existing one"],
        "Against the conventions": explanation.remarks or ["nothing"],
    }
    for title, lines in sections.items():
        yield f"\n{title}"
        yield from (f"  {line}" for line in lines)
