"""The patchers, in the order in which they are tried."""

from collections.abc import Awaitable, Callable

from ratchet.settings.load import Settings
from ratchet_builder.repairs import braced, go, javascript
from ratchet_builder.repairs.custom import Own
from ratchet_builder.repairs.protocol import Patcher
from ratchet_builder.repairs.python import module_paths, names
from ratchet_builder.repairs.python.cycles import CIRCULAR_IMPORT
from ratchet_builder.repairs.python.syntax import SYNTAX_SLIP
from ratchet_builder.repairs.rust import CompilerSuggestions
from ratchet_builder.repairs.tool_fixes import ToolFixes

_BUILT_IN: tuple[Patcher, ...] = (
    *(SYNTAX_SLIP, CIRCULAR_IMPORT, module_paths.WRONG_MODULE, module_paths.WRONG_NAME),
    *(names.UNDEFINED_NAME, names.UNKNOWN_ATTRIBUTE, names.UNKNOWN_KEYWORD),
    *(braced.MISSING_PUNCTUATION, braced.UNKNOWN_MEMBER),
    *(javascript.WRONG_PATH, javascript.UNDEFINED_NAME, go.UNDEFINED_NAME, go.UNUSED_IMPORT),
    *(CompilerSuggestions(), ToolFixes()),
)


def patchers_for(settings: Settings, note: Callable[[str], Awaitable[None]]) -> list[Patcher]:
    """The user's own come first: they know the repository."""
    return [*(Own(name, own, note) for name, own in settings.patchers.items()), *_BUILT_IN]
