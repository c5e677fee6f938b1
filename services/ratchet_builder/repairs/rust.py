"""Rust: the compiler's own suggestions, for imports, slips and what it is sure of."""

import json
import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ratchet.contracts.findings import Diagnostic
from ratchet_builder.repairs.protocol import Mend
from ratchet_builder.repairs.scene import Scene, places_of
from ratchet_builder.repairs.spelling import is_slip, only
from ratchet_ecosystems.base.checker import Call
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.rust.checks import CLIPPY
from ratchet_gates.testing.split import inline_tests

_MECHANICAL = re.compile(
    r"cannot find |failed to resolve|unresolved import|no (field|method|function|variant)\b"
    r"|has no field|expected (one of )?`"
)


class _Suggestion(NamedTuple):
    path: str
    line: int
    start: int  # In the file's own bytes.
    stop: int
    text: str
    is_certain: bool


class CompilerSuggestions:
    """Applies the fixes that Rust's compiler suggests."""

    def notice(self, error: Diagnostic) -> Hashable | None:
        is_rust = any(place.path.endswith(".rs") for place in places_of(error))
        is_built = error.gate in ("types", "syntax") or error.rule == "unimported"
        is_ours = error.gate == "lint" or (is_built and _MECHANICAL.search(error.message))
        return "rust" if is_rust and is_ours else None

    async def mend(self, scene: Scene, error: Diagnostic) -> Mend | None:
        paths = (place.path for place in scene.places(error))
        environment = next(filter(None, map(scene.gates.baseline.environment_of, paths)), None)
        if environment is None:
            return None
        taken: list[_Suggestion] = []
        for message in await _messages(scene, environment):
            edit = _evident(scene, environment, message)
            if not any(_collide(one, other) for one in edit for other in taken):
                taken += edit
        state = scene.state
        for item in sorted(taken, reverse=True):
            data = state.read(item.path) or b""
            text = item.text.replace("\n", "\r\n") if b"\r\n" in data else item.text
            state = state.updated(
                {item.path: data[: item.start] + text.encode() + data[item.stop :]}
            )
        places = ", ".join(dict.fromkeys(f"{item.path}:{item.line}" for item in taken))
        return Mend(state, f"{places}: did as the compiler suggests") if taken else None


async def _messages(scene: Scene, environment: Environment) -> list[dict[str, Any]]:
    executor = scene.gates.executor
    call = Call(environment, scene.state.base, executor.cache(environment, CLIPPY.name))
    argv = list(CLIPPY.command(call))
    if not any(
        r.checker is CLIPPY and r.environment.folder == environment.folder
        for r in scene.gates.baseline.readings
    ):
        argv[1] = "check"
    async with executor.copy(scene.state, [environment]) as tree:
        outcome = await executor.run(tree, environment, argv, writable=[call.cache])
    found = []
    for line in outcome.stdout.splitlines():
        with suppress(ValueError, KeyError, TypeError):
            found.append(json.loads(line)["message"])
    return found


def _evident(
    scene: Scene, environment: Environment, message: dict[str, Any]
) -> tuple[_Suggestion, ...]:
    """One error's repair: the only import on offer, else the only other one that qualifies."""
    is_error = message["level"] == "error" and bool(_MECHANICAL.search(message["message"]))
    offers = [
        offer for child in message["children"] if (offer := tuple(_parts(environment, child)))
    ]
    offers = [offer for offer in offers if all(_is_code(scene, part) for part in offer)]
    imports = {part for offer in offers for part in offer if part.text.lstrip().startswith("use ")}
    if is_error and imports:
        return tuple(imports) if len(imports) == 1 else ()
    return only(o for o in offers if all(_qualifies(scene, part, is_error) for part in o)) or ()


def _parts(environment: Environment, child: dict[str, Any]) -> Iterator[_Suggestion]:
    for span in child["spans"]:
        if (text := span["suggested_replacement"]) is not None:
            is_certain = span["suggestion_applicability"] == "MachineApplicable"
            place = environment.outer(span["file_name"]), span["line_start"]
            yield _Suggestion(*place, span["byte_start"], span["byte_end"], text, is_certain)


def _is_code(scene: Scene, part: _Suggestion) -> bool:
    state = scene.state
    if not state.has(part.path) or scene.is_test(part.path):
        return False
    return not any(part.line - 1 in unit.lines for unit in inline_tests(state, part.path))


def _qualifies(scene: Scene, part: _Suggestion, is_error: bool) -> bool:
    old = (scene.state.read(part.path) or b"")[part.start : part.stop].decode(errors="replace")
    if is_error:
        is_respelling = is_slip(old, part.text) and not scene.is_asked_for(old)
        return is_respelling or (not old and part.text.strip() in (";", ","))
    hides_it = part.text.startswith(("_", "let _", "#["))  # As for an unused variable.
    return part.is_certain and not hides_it and part.line in scene.state.changed_lines(part.path)


def _collide(one: _Suggestion, other: _Suggestion) -> bool:
    """The same edit comes once for a library and once for its tests."""
    overlap = one.start < other.stop and other.start < one.stop
    return one == other or (one.path == other.path and overlap)
