"""Whether each thing that the card asks for has anything in the patch to answer it."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence

from ratchet.contracts.reviews import Risk
from ratchet.text import clip
from ratchet_gates.testing.source import source_of_tests
from ratchet_judge.evidence.changed import Versions, added_text, find_changed, find_graph, names
from ratchet_judge.evidence.proof import find_proof
from ratchet_judge.evidence.protocol import Change, Result, doubt_about
from ratchet_judge.evidence.roles import find_roles
from ratchet_repo.graph.index import Graph
from ratchet_repo.projects.file_roles import is_test_module
from ratchet_repo.syntax.functions import functions_of

_TEST_ID = re.compile(r"([\w./-]+\.\w+)::\w")
_DOES_AWAY = re.compile(r"(?i)\b(remov|delet|renam|drop|skip|mov)")
_ADDS = re.compile(r"(?i)\W*(add|feat|implement|introduce|provide|expose|create|write|new)")
_FILLER = """that this with when then than from into must should also only each every have does
    they them there their what which will would make keep still return give more less""".split()
_STEM = 5  # Letters.
_MOST_PROVING = 20


async def read_goals(change: Change, end: float) -> AsyncIterator[Result]:
    for risk in _missing_tests(change):
        yield risk
        yield doubt_about(risk, "a named test is missing", "Add that test, and make it pass.")
    if not (await change.once(find_roles)).code.lines:
        return
    proving = (await change.once(find_proof)).proving_tests
    for risk in _uncovered(change, proving[:_MOST_PROVING]):
        yield risk
    changed = await change.once(find_changed)
    if proving and changed and not any(one.old for one in changed):
        for risk in _never_called(change, changed, await change.once(find_graph)):
            yield risk
            yield doubt_about(risk, "only tests call the fix", "Call it where the goal needs it.")


def _missing_tests(change: Change) -> Iterator[Risk]:
    card = change.gates.card
    passing = [result.id.split("::") for result in change.inspection.tests.having("passed")]
    for statement in (s for s in (*card.goals, *card.acceptance) if not _DOES_AWAY.match(s)):
        for found in (m for m in _TEST_ID.finditer(statement) if is_test_module(m[1])):
            rest = statement[found.end(1) :]
            ours = (parts for path, *parts in passing if f"/{path}".endswith(f"/{found[1]}"))
            groups = {"::".join(parts[: n + 1]) for parts in ours for n in range(len(parts))}
            starts = groups | {group.partition("[")[0] for group in groups}
            if not any(re.match(rf"::{re.escape(start)}(?!\w|::)", rest) for start in starts):
                text = f'No test of that name passes: "{clip(statement, 200)}"'
                yield Risk(kind="goal", text=text, path=found[1])


def _uncovered(change: Change, proving: Sequence[str]) -> Iterator[Risk]:
    """Of several goals, one of whose own words the patch and its proof have none."""
    goals = change.gates.card.goals
    written = (added_text(change, True), added_text(change, False), *proving)
    known = _stems(" ".join((*written, source_of_tests(change.state, proving))))
    for goal in goals if len(goals) > 1 and proving else ():
        own = _stems(goal) - _stems(" ".join(other for other in goals if other != goal))
        if own and own.isdisjoint(known):
            yield Risk(kind="goal", text=f'No test is seen to cover the goal "{clip(goal, 200)}"')


def _stems(text: str) -> set[str]:
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}", text))
    return {word.rstrip("s")[:_STEM] for word in words if len(word) > 3 and word not in _FILLER}


def _never_called(change: Change, new: Sequence[Versions], graph: Graph) -> Iterator[Risk]:
    """The goal is about a function that was there, and the patch only puts others beside it."""
    card, state, is_test = change.gates.card, change.state, change.gates.baseline.is_test
    nearby = {user for one in new for user in (one.path, *graph.users(one.path))}
    code = {path: state.text(path) for path in sorted(nearby) if not is_test(path)}
    old = (f for path in code for f in functions_of(path, state.base.text(path)).values())
    meant = next((f.title for f in old if names(card.wording, f.short_name)), None)
    outer = [one for one in new if one.new.kind != "closure"]
    for path in {one.path for one in outer}:
        own = {line for one in outer if one.path == path for line in one.new.lines}
        code[path] = "\n".join(text for n, text in enumerate(state.lines(path), 1) if n not in own)
    is_used = any(
        names(text, f.new.short_name) for f in outer for text in (*code.values(), card.wording)
    )
    tested = [one for one in outer if names(added_text(change, True), one.new.short_name)]
    if meant and tested and not (is_used or _ADDS.match(card.goals[0])):
        path, function, _ = tested[0]
        text = f"The new {function.title} is called only by tests, so {meant} does as it did before"
        yield Risk(kind="goal", text=text, path=path, line=function.lines.start)
