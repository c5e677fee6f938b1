"""Lets a capable model read, search and run tests before it answers, within a number of steps."""

import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ratchet.concurrency import off_loop
from ratchet.errors import did_you_mean
from ratchet.models.backend import Prompt, estimate_tokens
from ratchet.models.client import Reply
from ratchet.service.progress import Progress
from ratchet.text import clip, counted, fenced
from ratchet_builder.context.focus import showable
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_ecosystems.base.results import concerns, file_of
from ratchet_gates.inspection import Gates
from ratchet_repo.snapshot import Snapshot

_STEP = re.compile(r"^[ \t`]*(READ|FIND|TEST) +(\S.*?)[ \t`]*$", re.M)
_EDIT = re.compile(r"^[ \t]*(<{5,}|@@ )", re.M)
_FENCED = re.compile(r"^[ \t]*```.*\n((?s:.*?))(?:^[ \t]*```|\Z)", re.M)
_PLACE = re.compile(r"(.+?)(?::(\d{1,7})(?:-(\d{1,7}))?)?")
_LINES_READ = 200
_HITS = 30
_FAILURES = 5
_MARGIN_TOKENS = 200
_NO_MORE = "No steps are left. Give your final reply now."


@dataclass(frozen=True)
class Steps:
    """The READ, FIND and TEST lines that a model may send, on one state."""

    state: Snapshot
    shown_lines: ShownLines
    progress: Progress
    most: int
    gates: Gates | None = None  # Without them, no tests can be run.
    numbered: bool = False  # An answer cites lines; an edit would copy their numbers.

    async def converse(
        self, ask: Callable[[Prompt], Awaitable[Reply]], prompt: Prompt, context_tokens: int
    ) -> tuple[Prompt, Reply]:
        """The first reply that asks for nothing more, or follows the last step, and its prompt."""
        reply, left = await ask(prompt), self.most
        while left and (wanted := _steps_in(reply.text)[:left]):
            used = estimate_tokens(prompt.text + reply.text) + prompt.max_tokens
            room = 3 * (context_tokens - used - _MARGIN_TOKENS) // len(wanted)  # In characters.
            results = [
                f"{verb} {what}\n{clip(await self._take(verb, what), room)}"
                for verb, what in (wanted if room > _MARGIN_TOKENS else ())
            ]
            left = left - len(wanted) if results else 0
            status = f"Steps left: {left}." if left else _NO_MORE
            turn = reply.text, "\n\n".join([*results, status])
            prompt = replace(prompt, turns=(*prompt.turns, turn))
            reply = await ask(prompt)
        return prompt, reply

    async def _take(self, verb: str, what: str) -> str:
        await self.progress.stage(f"For the model: {verb.lower()} {clip(what, 100)}")
        if verb == "TEST":
            return await self._test(what)
        return await off_loop(self._read if verb == "READ" else self._find, what)

    def _read(self, place: str) -> str:
        parts = _PLACE.fullmatch(place)
        assert parts
        path, paths = parts[1].removeprefix("./"), showable(self.state)
        if path not in paths:
            return f"There is no such file to show.{did_you_mean(path, paths)}"
        lines, first = self.state.lines(path), max(int(parts[2] or 1), 1)
        last = min(int(parts[3] or len(lines)), first + _LINES_READ - 1, len(lines))
        if first > last:
            return f"Nothing is there. The file has {counted(len(lines), 'line')} of text."
        self.shown_lines.add(self.state, path, range(first - 1, last))
        shown = (
            (f"{n}: " if self.numbered else "") + clip(lines[n - 1], 400)
            for n in range(first, last + 1)
        )
        return f"Lines {first}-{last} of {len(lines)}:\n" + fenced("\n".join(shown))

    def _find(self, text: str) -> str:
        hits = list(islice(self._hits(text.lower()), _HITS + 1))
        for path, number, _ in hits[:_HITS]:
            self.shown_lines.add(self.state, path, [number])
        lines = [f"{path}:{n + 1}: {clip(line.strip(), 160)}" for path, n, line in hits[:_HITS]]
        more = "\nThere are more. Search for something longer." if len(hits) > _HITS else ""
        return fenced("\n".join(lines)) + more if hits else "It occurs nowhere."

    def _hits(self, text: str) -> Iterator[tuple[str, int, str]]:
        for path in showable(self.state):
            lines = enumerate(self.state.lines(path))
            yield from ((path, number, line) for number, line in lines if text in line.lower())

    async def _test(self, selector: str) -> str:
        if self.gates is None:
            return "Tests cannot be run here."
        known = [
            r.id for r in self.gates.baseline.tests.results.values() if concerns([selector], r)
        ]
        is_new = file_of(selector) in self.gates.test_files_in(self.state)
        if not (known or is_new):
            return "There is no such test. Give a test's id, or its file."
        files = {file_of(selector)} if is_new else set(map(file_of, known))
        run = await self.gates.run(self.state, files, None if is_new else known)
        failures = [clip(str(result.as_diagnostic()), 600) for result in run.red[:_FAILURES]]
        return "\n".join([f"{len(run.having('passed'))} passed, {len(run.red)} failed.", *failures])


def _steps_in(reply: str) -> list[tuple[str, str]]:
    """A reply that holds an edit is final, whatever its code or its prose says."""
    code = "\n".join(_FENCED.findall(reply))
    is_final = _EDIT.search(reply) or _STEP.sub("", code).strip()
    return [] if is_final else list(dict.fromkeys(_STEP.findall(reply)))
