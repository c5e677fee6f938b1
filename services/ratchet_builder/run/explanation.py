"""What a patch's new names take after, and where the model saw that."""

from ratchet.contracts.runs import Explanation, Mirror
from ratchet_builder.context.shown_lines import ShownLines, written
from ratchet_gates.inspection import Gates
from ratchet_repo.conventions.brief import project_brief
from ratchet_repo.conventions.similar_names import mirrors
from ratchet_repo.snapshot import Snapshot


def explain(
    state: Snapshot, gates: Gates, shown_lines: ShownLines, remarks: tuple[str, ...]
) -> Explanation:
    brief = project_brief(gates.graph, gates.executor.settings)
    shown = shown_lines.ranges

    def anchor(path: str, line: int) -> str | None:
        around = (span for span in shown.get(path, ()) if line - 1 in span)
        return next((f"{path}:{written(span)}" for span in around), None)

    return Explanation(
        anchors=tuple(shown_lines.places),
        mirrors=tuple(
            Mirror(
                name=found.name,
                place=f"{found.path}:{found.line}",
                existing=found.existing,
                existing_place=f"{found.existing_path}:{found.existing_line}",
                anchor=anchor(found.existing_path, found.existing_line),
            )
            for found in mirrors(gates.graph, brief, state, shown)
        ),
        remarks=remarks,
    )
