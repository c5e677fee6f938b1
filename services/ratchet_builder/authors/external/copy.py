"""An outside agent's private copy. It runs on this machine, so the copy holds nothing to obey."""

from pathlib import Path

from ratchet.storage import remove_tree
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.live_tree import LiveTree

# With these a repository could have an agent run a command, or send its key elsewhere.
_HIDDEN = """.augment .claude .codex .copilot .cursor .env .gemini .github/agents .github/copilot
    .github/extensions .github/hooks .github/lsp.json .github/mcp.json .goose .kilocode .kiro
    .mcp.json .opencode .qwen .vscode/mcp.json opencode.json opencode.jsonc""".split()


def is_hidden(path: str) -> bool:
    return any(f"{path}/".startswith(f"{hidden}/") for hidden in _HIDDEN)


class Copy:
    """The hidden files stay as the state has them, whatever the agent does."""

    def __init__(self, folder: Path, state: Snapshot) -> None:
        self.folder, self._state = folder, state
        _visible(state).write_to(folder)
        self._sweep()
        self._live = LiveTree(folder, _visible(state))

    def write(self, state: Snapshot) -> None:
        self._state = state
        self._live.write(_visible(state))
        self._sweep()

    def read(self) -> Snapshot:
        return _visible(self._live.read()).updated(self._state.only(is_hidden).changes)

    def _sweep(self) -> None:
        for place in (self.folder / name for name in _HIDDEN):
            if place.parent.is_symlink() and place.parent != self.folder:
                place.parent.unlink()
            elif place.is_symlink() or place.is_file():
                place.unlink()
            elif place.is_dir():
                remove_tree(place)


def _visible(state: Snapshot) -> Snapshot:
    return state.only(lambda path: not is_hidden(path))
