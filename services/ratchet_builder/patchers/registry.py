"""The patchers, in the order in which they are tried."""

from collections.abc import Awaitable, Callable

from ratchet.settings.load import Settings
from ratchet_builder.patchers import braced, go, python_names, python_paths, scripts
from ratchet_builder.patchers.own import Own
from ratchet_builder.patchers.protocol import Patcher
from ratchet_builder.patchers.python_cycles import CIRCULAR_IMPORT
from ratchet_builder.patchers.python_syntax import SYNTAX_SLIP
from ratchet_builder.patchers.rust import CompilerSuggestions
from ratchet_builder.patchers.tool_fixes import ToolFixes

_BUILT_IN: tuple[Patcher, ...] = (
    *(SYNTAX_SLIP, CIRCULAR_IMPORT, python_paths.WRONG_MODULE, python_paths.WRONG_NAME),
    *(python_names.UNDEFINED_NAME, python_names.UNKNOWN_ATTRIBUTE, python_names.UNKNOWN_KEYWORD),
    *(braced.MISSING_PUNCTUATION, braced.UNKNOWN_MEMBER),
    *(scripts.WRONG_PATH, scripts.UNDEFINED_NAME, go.UNDEFINED_NAME, go.UNUSED_IMPORT),
    *(CompilerSuggestions(), ToolFixes()),
)


def patchers_for(settings: Settings, note: Callable[[str], Awaitable[None]]) -> list[Patcher]:
    """The user's own come first: they know the repository."""
    return [*(Own(name, own, note) for name, own in settings.patchers.items()), *_BUILT_IN]
