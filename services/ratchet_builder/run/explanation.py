"""How well a run's patch fits the repository, and what its new names take after."""

from typing import Any

from ratchet.contracts.runs import Explanation, Mirror
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.context.shown_lines import ShownLines, written
from ratchet_gates.inspection import Gates
from ratchet_repo.conventions.brief import project_brief
from ratchet_repo.conventions.score import convention_score
from ratchet_repo.conventions.similar_names import mirrors


def conventions_of(
    best: Candidate, gates: Gates, shown_lines: ShownLines, explain: bool
) -> dict[str, Any]:
    """The report's fields."""
    brief = project_brief(gates.graph, gates.executor.settings)
    fit = convention_score(brief, best.state, best.reformatted)
    scored = {"convention_score": fit.score, "hints": fit.remarks}
    if not explain:
        return scored
    shown = shown_lines.ranges

    def anchor(path: str, line: int) -> str | None:
        around = (span for span in shown.get(path, ()) if line - 1 in span)
        return next((f"{path}:{written(span)}" for span in around), None)

    explanation = Explanation(
        anchors=tuple(shown_lines.places),
        mirrors=tuple(
            Mirror(
                name=found.name,
                place=f"{found.path}:{found.line}",
                existing=found.existing,
                existing_place=f"{found.existing_path}:{found.existing_line}",
                anchor=anchor(found.existing_path, found.existing_line),
            )
            for found in mirrors(gates.graph, brief, best.state, shown)
        ),
        remarks=fit.remarks,
    )
    return {**scored, "explanation": explanation}
