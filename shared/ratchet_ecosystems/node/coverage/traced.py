"""What the coverage files of a run say about the repository's own lines."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ratchet.concurrency import off_loop
from ratchet_ecosystems.base.executor import read_left_behind, reports_in
from ratchet_ecosystems.base.results import SuiteRun
from ratchet_ecosystems.base.runner import TestInvocation
from ratchet_ecosystems.node.coverage import v8
from ratchet_ecosystems.node.coverage.source_maps import inline_map

Hit = tuple[str, int, bool]


async def coverage_in(invocation: TestInvocation, folder: Path) -> SuiteRun:
    """A run with no results, and the lines of the lcov and V8 files in this folder."""
    if invocation.selection.trace is None:
        return SuiteRun()
    return await off_loop(_Trace(invocation).read, folder)


@dataclass
class _Trace:
    invocation: TestInvocation
    lost: set[str] = field(default_factory=set)  # What ran, and cannot be put on source lines.
    seen: set[str] = field(default_factory=set)  # Scripts that several processes ran alike.

    def read(self, folder: Path) -> SuiteRun:
        hits = [hit for file in reports_in(folder, "lcov.info") for hit in self._lcov(file)]
        for file in reports_in(folder, "coverage-*.json"):
            with suppress(ValueError, LookupError, TypeError, AttributeError):  # Half written.
                dump = json.loads(read_left_behind(file))
                for script in dump["result"]:
                    hits += self._script(script, dump.get("source-map-cache") or {})
        run, state = SuiteRun().with_hits(hits), self.invocation.state
        # Generated code with no map could have come from any file.
        is_any = any(not state.has(path) for path in self.lost)
        suspects = set(self.invocation.selection.trace or ()) if is_any else self.lost
        return replace(run, untraced=frozenset(suspects - run.entered))

    def _path(self, url: str) -> str | None:
        plain = unquote(url.partition("?")[0]) if url.startswith("file:") else url
        path = self.invocation.path_of(plain)
        return None if path is None or "node_modules" in path.split("/") else path

    def _lcov(self, file: Path) -> Iterator[Hit]:
        text = read_left_behind(file).decode(errors="replace")
        for name, body in re.findall(r"(?ms)^SF:(.*?)$(.*?)^end_of_record", text):
            counts = re.findall(r"(?m)^DA:(\d+),(\d+)", body)
            if (path := self._path(name)) and (source := self._written_as(path)):
                yield from ((source, int(line), count != "0") for line, count in counts)
            elif path and any(count != "0" for _, count in counts):
                self.lost.add(path)

    def _script(self, script: dict[str, Any], maps: dict[str, Any]) -> Iterator[Hit]:
        url, functions = script["url"], script["functions"]
        path = self._path(url) if url.startswith(("file:", "/")) else None
        if path is None or (key := f"{url} {functions}") in self.seen:
            return
        self.seen.add(key)
        code, cached = script.get("source"), maps.get(url) or maps.get(f"file://{url}") or {}
        found = (script.get("map") or inline_map(code)) if code else cached.get("data")
        if found and found.get("mappings"):
            lengths = v8.line_lengths(code) if code else cached["lineLengths"]
            sources = [self._source(path, found, n) for n in range(len(found["sources"]))]
            for number, line, has_run in v8.mapped_lines(functions, lengths, found["mappings"]):
                if source := sources[number]:
                    yield source, line, has_run
            return
        source = self._written_as(path)
        text = (
            (self.invocation.state.read(source) or b"").decode(errors="replace") if source else ""
        )
        # Stripping types keeps every place, and adds a comment that names the file.
        comments = (
            "",
            *(f"\n\n//# sourceURL={name}" for name in (url, f"{url};", f"file://{url}")),
        )
        sizes = {v8.length_of(text + comment) for comment in comments}
        if source and (code == text or v8.script_length(functions) in sizes):
            yield from ((source, *line) for line in v8.plain_lines(functions, text))
        elif (self.invocation.tree.copy / path).is_file():
            self.lost.add(path)

    def _source(self, script: str, found: dict[str, Any], number: int) -> str | None:
        """One of a map's sources, unless the map is of an older version of it."""
        name, state = found["sources"][number] or "", self.invocation.state
        if not name.startswith(("file:", "/")):
            home = posixpath.dirname(f"{self.invocation.root}/{script}")
            name = posixpath.join(home, found.get("sourceRoot") or "", name)
        path = self._path(name)
        if path is None:
            return None
        if path != script and path in state.changes and self._is_committed_as_it_ran(script):
            self.lost.add(path)
            return None
        source = self._written_as(path)
        if source is None:
            self.lost.add(path)
        return source

    def _is_committed_as_it_ran(self, path: str) -> bool:
        return self.invocation.state.base.read(path) == self._on_disk(path)

    def _written_as(self, path: str) -> str | None:
        """The file itself, or the changed file of which a build made this exact copy."""
        state = self.invocation.state
        if state.has(path):
            return path
        data = self._on_disk(path)
        return next(
            (edited for edited in state.edited if data and state.read(edited) == data), None
        )

    def _on_disk(self, path: str) -> bytes:
        copy = self.invocation.tree.copy
        is_inside = (copy / path).resolve().is_relative_to(copy.resolve())
        return read_left_behind(copy / path) if is_inside else b""
