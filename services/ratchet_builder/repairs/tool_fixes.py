"""The linters' own safe fixes."""

from collections.abc import Hashable

from ratchet.contracts.findings import Diagnostic
from ratchet_builder.edits.polish import fix_changed_lines
from ratchet_builder.repairs.protocol import Mend
from ratchet_builder.repairs.scene import Scene


class ToolFixes:
    """Applies the safe fixes of the project's own linters."""

    def notice(self, error: Diagnostic) -> Hashable | None:
        return "lint" if error.gate == "lint" and error.line else None

    async def mend(self, scene: Scene, error: Diagnostic) -> Mend | None:
        state = await fix_changed_lines(scene.gates, scene.state)
        fixed = [path for path in scene.state.edited if state.read(path) != scene.state.read(path)]
        return Mend(state, f"{', '.join(fixed)}: applied the linter's fixes") if fixed else None
