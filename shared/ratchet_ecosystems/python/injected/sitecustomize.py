"""Records which lines run, in pytest and in every Python that it starts.

coverage.py would have to suit the project's Python and traces whole files. This needs only the
standard library of Python 3.8, and skips every function that holds none of the lines asked about.
"""

from __future__ import annotations

import atexit
import dis
import json
import os
import sys
import threading
from pathlib import Path
from types import CodeType, FrameType
from typing import Any


class Tracer:
    """Records the lines of the repository that run, in all and test by test."""

    def __init__(self, folder: Path) -> None:
        request = json.loads((folder / "request.json").read_text())
        self._folder = folder
        self._root = request["root"] + "/"
        self._wanted: dict[str, list[int] | None] = request["trace"]  # None: every line.
        self._paths: dict[str, str | None] = {}
        # By id, because hashing code is slow. Holding the code keeps its id from being reused.
        self._functions: dict[int, tuple[CodeType, Any]] = {}
        self._earlier: set[tuple[str, int]] = set()
        self._in_test: set[tuple[str, int]] = set()

    def begin_test(self) -> None:
        self._earlier |= self._in_test
        self._in_test = set()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def lines_of_test(self) -> list[tuple[str, int]]:
        return list(self._in_test)

    def save(self) -> None:
        entered = [path for path in list(self._paths.values()) if path]
        trace = {"entered": entered, "lines": list(self._earlier | self._in_test)}
        (self._folder / f"trace-{os.getpid()}.json").write_text(json.dumps(trace))

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        key = id(frame.f_code)
        if key not in self._functions:
            self._functions[key] = frame.f_code, self._line_tracer(frame.f_code)
        return self._functions[key][1]

    def _line_tracer(self, code: CodeType) -> Any:
        name = code.co_filename
        if name not in self._paths:
            relative = os.path.realpath(name).replace(self._root, "", 1)
            self._paths[name] = relative if relative in self._wanted else None
        path = self._paths[name]
        if path is None:
            return None
        lines = self._wanted[path]
        if lines is not None and {line for _, line in dis.findlinestarts(code)}.isdisjoint(lines):
            return None

        def on_line(frame: FrameType, event: str, _: Any) -> Any:
            if event == "line":
                self._in_test.add((path, frame.f_lineno))
            return on_line

        return on_line


RATCHET_TRACER = Tracer(Path(__file__).parent)
RATCHET_TRACER.begin_test()
atexit.register(RATCHET_TRACER.save)
