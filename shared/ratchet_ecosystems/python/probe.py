"""Puts the probe into a Python file, as each function's innermost decorator."""

from pathlib import Path

from ratchet_ecosystems.base.probe import Probe, Watch, with_edits
from ratchet_repo.syntax.python.outline import GRAMMAR

_INJECTED = Path(__file__).with_name("injected")
_ACCIDENTS = """TypeError AttributeError IndexError KeyError NameError UnboundLocalError
    ZeroDivisionError OverflowError RecursionError StopIteration AssertionError MemoryError"""


def _instrument(text: str, watch: Watch) -> str:
    statements = GRAMMAR.parse(text).named_children
    first = next(
        node
        for node in statements
        if node.type not in ("comment", "future_import_statement")
        if [inner.type for inner in node.named_children] != ["string"]
    )
    loader = (
        f"import sys as _ratchet; _ratchet.path.append({str(watch.folder)!r}); "
        "import ratchet_probe as _ratchet\n"
    )
    edits = [(first.start_byte, first.start_byte, loader)]
    for name, function in watch.functions.items():
        start = function.node.start_byte
        indent = text.encode()[start - function.node.start_point.column : start].decode()
        edits.append(
            (start, start, f"@_ratchet.watch({name!r}, {function.has_receiver})\n{indent}")
        )
    loose = {name: f.name for name, f in watch.functions.items() if f.kind == "function"}
    examples = {name: [*one.setup, one.call, one.expected] for name, one in watch.examples.items()}
    return f"{with_edits(text, edits)}\n_ratchet.loaded(globals(), {loose!a}, {examples!a})\n"


PYTHON_PROBE = Probe(
    [_INJECTED / "ratchet_probe.py", _INJECTED / "ratchet_values.py"],
    _instrument,
    {None: "None", True: "True", False: "False"},
    {
        "bytes": lambda raw: repr(raw.encode(errors="replace")),
        "timedelta": "timedelta(seconds={})".format,
        "date": "date.fromordinal({})".format,
        "Decimal": 'Decimal("{}")'.format,
    },
    frozenset(_ACCIDENTS.split()),
    pins_result="assert {} == {}",
    pins_error="with pytest.raises({1}): {0}",
)
