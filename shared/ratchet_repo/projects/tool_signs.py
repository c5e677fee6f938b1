"""The tools that projects may use, in all languages."""

from ratchet_repo.syntax.languages import LANGUAGES

TOOLS = {name: tool for syntax in LANGUAGES for name, tool in syntax.packaging.tools.items()}
OPAQUE_SCRIPTS = tuple(name for name, tool in TOOLS.items() if tool.is_opaque)
# The tools of each gate but the tests'.
CHECKERS = {
    gate: tuple(name for name, tool in TOOLS.items() if tool.gate == gate)
    for gate in ("format", "lint", "types")
}
