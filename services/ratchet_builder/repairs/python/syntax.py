"""Makes a Python file parse again, where one small edit evidently does."""

import ast
import warnings
from collections.abc import Iterable

from ratchet.concurrency import off_loop
from ratchet_builder.repairs.protocol import Complaint, Mend, Rule
from ratchet_builder.repairs.python.syntax_slips import SLIPS, Broken, Reading
from ratchet_builder.repairs.scene import Scene
from ratchet_repo.syntax.python.syntax import is_python

_MOST_SLIPS = 8


async def _syntax_slip(scene: Scene, complaint: Complaint) -> Mend | None:
    for place in scene.places(complaint.error)[:1]:
        text = scene.state.text(place.path)
        if is_python(place.path) and (readings := await off_loop(mended, text)):
            what = ", ".join(dict.fromkeys(reading.what for reading in readings))
            return Mend(
                scene.written(place.path, readings[-1].text),
                f"{place.path}:{place.line}: {what}",
                any(reading.is_doubtful for reading in readings),
            )
    return None


def mended(text: str) -> list[Reading]:
    """The edits after which the text parses, in order. Empty unless each is evident."""
    readings: list[Reading] = []
    while isinstance(error := _parsed(text), SyntaxError):
        broken = Broken(text, error)
        found = (_evident(slip(broken), broken, last) for last in (True, False) for slip in SLIPS)
        choices = next(filter(None, found), [])
        if len(choices) != 1 or len(readings) == _MOST_SLIPS:
            return []
        readings += choices
        text = choices[0].text
    return readings


def _evident(readings: Iterable[Reading], broken: Broken, is_last: bool) -> list[Reading]:
    """The cheapest that work, one for each meaning.

    While another slip lies further on, an edit works if the parser gets as far as that one.
    """
    working: dict[str, Reading] = {}
    for reading in sorted(readings, key=lambda reading: reading.cost):
        if any(reading.cost > other.cost for other in working.values()):
            break
        outcome = _parsed(reading.text)
        if not isinstance(outcome, SyntaxError):
            working.setdefault(ast.dump(outcome), reading)
        elif not is_last and broken.is_apart_from(outcome, reading):
            working.setdefault(reading.text, reading)
    return list(working.values())


def _parsed(text: str) -> ast.AST | SyntaxError:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error))


SYNTAX_SLIP = Rule(("python",), (r"^syntax: |\b(?:Syntax|Indentation|Tab)Error: ",), _syntax_slip)
