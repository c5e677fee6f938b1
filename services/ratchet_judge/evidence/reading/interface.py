"""What a patch takes from, or changes in, the interface that code elsewhere may use."""

import re
from collections.abc import AsyncIterator, Iterator

from ratchet.concurrency import off_loop
from ratchet.contracts.reviews import Risk
from ratchet.text import listed
from ratchet_judge.evidence.changed import names, versions_in
from ratchet_judge.evidence.proof import find_proof, is_proven
from ratchet_judge.evidence.protocol import Change, Doubt, Result, doubt_about
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.graph.symbols import changed_symbols
from ratchet_repo.paths import name_of
from ratchet_repo.syntax.base.functions import Function, Parameter
from ratchet_repo.syntax.base.trees import text_of
from ratchet_repo.syntax.languages import parse, syntax_of

_SCALAR = r"""-?\d[\d_.]*|"[^"\n]*"|'[^'\n]*'|[Tt]rue|[Ff]alse|None|null"""
_HIDDEN = re.compile(r"(^|/)(_[a-z]|internal/)")
_FACADE = re.compile(r"(index|__init__|mod|lib)\.\w+")
_CONFIRM = "Confirm that nothing outside this repository relies on it, or name it in the goal."
_MOST_LISTED = 5


async def read_interface(change: Change, end: float) -> AsyncIterator[Result]:
    paths = [p for p in (await change.once(find_roles)).code.lines if not _HIDDEN.search(p)]
    has_proof = is_proven(await change.once(find_proof))
    for doubt in await off_loop(lambda: list(_gone(change, paths, has_proof))):
        yield doubt
    altered = await off_loop(lambda: [one for path in paths for one in _altered(change, path)])
    for risk, is_unasked in altered[:_MOST_LISTED]:
        yield risk
        if is_unasked:
            yield doubt_about(risk, "something public changes", "Keep it as it was.", _CONFIRM)


def _gone(change: Change, paths: list[str], has_proof: bool) -> Iterator[Doubt]:
    """The review pack lists each of these as a risk."""
    symbols = list(changed_symbols(change.state, change.gates.graph)) if paths else []
    added = {symbol.name for symbol in symbols if symbol.change == "added"}
    found = [
        (symbol.path, symbol.name)
        for symbol in symbols
        if symbol.change == "removed" and symbol.is_public and symbol.path in paths
    ]
    kept = "\n".join(map(change.state.text, change.state.edited)) if paths else ""
    for path in paths:
        old = _constants(path, change.state.base.text(path))
        found += ((path, name) for name in old if not names(kept, name))
    gone = [
        (path, name)
        for path, name in found
        if name not in added and not names(change.gates.card.wording, name.rpartition(".")[2])
        if _is_exposed(change, path, name)
    ]
    if gone:
        said = f"The public {listed([name for _, name in gone])} is gone from {gone[0][0]}."
        yield Doubt(
            said,
            remedy=f"{said} Keep it: the task does not ask for that.",
            cause="something public is gone",
            path=gone[0][0],
            settled_by=_CONFIRM,
            is_baseless=not has_proof,
        )


def _altered(change: Change, path: str) -> Iterator[tuple[Risk, bool]]:
    """Each with whether it is a person's to look at."""
    state, wording = change.state, change.gates.card.wording
    for _, new, old in versions_in(state, path):
        is_made = new.short_name in syntax_of(path).functions.constructors
        known = new.title.split(".")[-1 - is_made]
        for name, what in _breaks(old, new) if old and old.is_public else ():
            text = f"The signature of {new.title} changes: {what}"
            is_asked = names(wording, known) or names(wording, name)
            risk = Risk(kind="public API", text=text, path=path, line=new.lines.start)
            yield risk, not is_asked and _is_exposed(change, path, new.title)
    before, after = (_constants(path, side.text(path)) for side in (state.base, state))
    for name in (name for name in after if name in before and "VERSION" not in name.upper()):
        if _is_other_scalar(before[name], after[name]):
            text = f"The public {name} in {path} was {before[name]}, and is now {after[name]}"
            parts = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}", name)
            is_asked = any(part.lower() in wording.lower() for part in (name, *parts))
            is_exposed = _is_exposed(change, path, name)
            yield Risk(kind="public API", text=text, path=path), is_exposed and not is_asked


def _constants(path: str, text: str) -> dict[str, str]:
    found = syntax_of(path).functions.constants(parse(path, text))
    return {name: text_of(value) for name, value in found}


def _is_other_scalar(old: str, new: str) -> bool:
    plain = {re.sub(r"""['"]|(?<=\d)_|\.0$""", "", side) for side in (old, new)}
    return len(plain) > 1 and all(re.fullmatch(_SCALAR, side) for side in (old, new))


def _breaks(old: Function, new: Function) -> Iterator[tuple[str, str]]:
    """What an old call would meet, by the parameter that it is about."""
    was, now = _defaults(old), _defaults(new)
    for name in (name for name in was if _is_other_scalar(was[name], now.get(name, was[name]))):
        yield name, f"the default of {name} was {was[name]}, and is now {now[name]}"
    placed = [[p.name for p in side.parameters if p.by_position] for side in (old, new)]
    by_name = {p.name: p for p in new.parameters}
    takes_any = any(p.is_rest for p in new.parameters)
    for place, one in enumerate(p for p in old.parameters if not p.is_rest):
        if one.name not in by_name:
            if (one.by_name or place >= len(placed[1])) and not takes_any:
                yield one.name, f"{one.name} is gone"
        elif one.by_position and placed[1][place : place + 1] != [one.name]:
            yield one.name, f"{one.name} is no longer argument {place + 1}"
        elif one.is_optional and _is_required(by_name[one.name]):
            yield one.name, f"{one.name} is no longer optional"
    known = {p.name for p in old.parameters}
    for one in new.parameters[len(placed[0]) :]:
        if one.name not in known and _is_required(one):
            yield one.name, f"it needs {one.name} too"


def _is_required(parameter: Parameter) -> bool:
    """Untyped JavaScript requires nothing."""
    return not parameter.is_optional and bool(parameter.by_name or parameter.annotation)


def _defaults(function: Function) -> dict[str, str]:
    """Also of the options that a parameter takes apart."""
    inner = (re.findall(rf"([\w$]+) *= *({_SCALAR})", p.name) for p in function.parameters)
    own = {p.name: p.default for p in function.parameters if p.default}
    return own | {name: default for found in inner for name, default in found}


def _is_exposed(change: Change, path: str, name: str) -> bool:
    """Not if only the project's own modules used it, and no entry point passes it on."""
    graph, is_test = change.gates.graph, change.gates.baseline.is_test
    users = [user for user in graph.users(path) if not is_test(user)]
    top = name.partition(".")[0]
    facades = [graph.snapshot.text(user) for user in users if _FACADE.fullmatch(name_of(user))]
    is_passed_on = any(names(text, top) or re.search(r"(ex|im)port \*", text) for text in facades)
    return is_passed_on or not any(top in graph.files[user].references for user in users)
