"""Has a model write one line into a gap.

Its reply is begun for it, with the function up to that line, so there is nothing to copy.
"""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet.models.backend import Prompt
from ratchet.models.replies import Reply
from ratchet.templates import render
from ratchet_builder.authors.lines.gaps import Gap
from ratchet_builder.context.focus import code_of
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.source import join_lines
from ratchet_repo.syntax.languages import language_of, title_of

Ask = Callable[[Prompt], Awaitable[Reply]]

_LINE_TOKENS = 40
_LEAD_LINES = 14
_TEST_LINES = 10
_NUMBER = re.compile(r"\b\d+")


@dataclass(frozen=True)
class LineWriter:
    """Asks the model for the line that fills one gap."""

    ask: Ask
    card: Card
    state: Snapshot
    error: Diagnostic
    gap: Gap

    @property
    def test_code(self) -> str:
        return code_of(self.state, self.error, _TEST_LINES)

    async def write(self, start: str, temperature: float, after: str = "") -> str:
        """A line that begins so, and follows the new line `after`. Empty if it is unusable."""
        gap, lines = self.gap, self.state.lines(self.gap.path)
        language, code = language_of(gap.path), gap.code(lines, gap.lines.start)
        shown = code if len(code) <= _LEAD_LINES else [code[0], *code[-_LEAD_LINES:]]
        # Tokenizers join a space to the word after it, so the model must write that too.
        start = start.removesuffix(" ")
        variables = {
            "card": self.card,
            "contracts": "",
            "errors": [(self.error, self.test_code)],
            "name": gap.unit.qualified,
            "language": language,
            "title": title_of(language),
        }
        prompt = Prompt(
            render("ratchet_builder.context", "function_system.jinja", **variables),
            render("ratchet_builder.context", "line_user.jinja", **variables),
            _LINE_TOKENS,
            temperature,
            lead=f"```{language}\n{join_lines([*shown, *filter(None, [after])])}{start}",
        )
        reply = await self.ask(prompt)
        rest = reply.text.partition("\n")[0].rstrip()
        is_said = rest.strip() or start.endswith("return")
        is_whole = is_said and rest.isascii() and not reply.cut_off
        return start + rest if is_whole and not self._invents_a_number(rest) else ""

    def _invents_a_number(self, text: str) -> bool:
        """Among many samples, some arbitrary threshold will fit the tests by chance."""
        function = self.gap.unit.of(self.state.lines(self.gap.path))
        known = "\n".join(["0 1 2", self.card.wording, self.test_code, *function])
        return not set(_NUMBER.findall(text)) <= set(_NUMBER.findall(known))
