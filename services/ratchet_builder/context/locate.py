"""Works out, before the first attempt, where to look and whether a test is needed."""

import re

from ratchet.concurrency import off_loop
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.context.failure_trace import beside_the_point, gather_clues, leads
from ratchet_builder.context.focus import Focus
from ratchet_builder.context.rank import locate
from ratchet_builder.context.related_code import relatives
from ratchet_ecosystems.registry import usable_runners
from ratchet_gates.inspection import Gates
from ratchet_repo.conventions.brief import project_brief
from ratchet_repo.file_names import is_prose
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.syntax.languages import family_of, syntax_of

_PROPERTY_LIBRARIES = ("hypothesis", "fast-check")
_NEEDS_NO_CODE = re.compile(
    r"(add|write|improve|increase)\b(\W+\w+){0,3}\W+(tests?|coverage)\b|(test|cover|document)\b"
    r"|.*\b(readme|changelog|docs|documentation)\b",
    re.I,
)


async def brief(gates: Gates, start: Candidate) -> Focus:
    card, baseline = gates.card, gates.baseline
    conventions = await off_loop(project_brief, gates.graph, gates.executor.settings)
    sources = [
        path
        for path in baseline.base.paths
        if family_of(path) and not (baseline.is_test(path) or syntax_of(path).is_stub(path))
        if not conventions.is_generated(path) or path in card.wording
        if matches(card.allowed_paths or ["**"], path)
    ]
    written = start.inspection.patchs_tests.red
    state, red = (start.state, written) if written else (baseline.base, leads(gates))
    ranked = await off_loop(
        locate, baseline.base, sources, await gather_clues(gates, state, red, sources)
    )
    environments = [
        environment
        for environment in baseline.environments
        if not ranked or environment.owns(ranked[0].path)
    ]
    installed = (
        name for name in _PROPERTY_LIBRARIES if any(name in s.versions for s in environments)
    )
    return Focus(
        card=card,
        brief=conventions,
        ranked=ranked,
        relatives=await off_loop(relatives, gates.graph, ranked[0], baseline.is_test)
        if ranked
        else (),
        is_test=baseline.is_test,
        needs_test=not (red or gates.owed) and card.kind == "change",
        runners=sorted(
            {runner.name for environment in environments for runner in usable_runners(environment)}
        ),
        property_library=next(installed, ""),
        beside_the_point=beside_the_point(gates),
    )


def wants_tests_first(focus: Focus) -> bool:
    """Not for a card that is itself about tests or prose, nor where nothing could run one."""
    card = focus.card
    is_prose_only = card.allowed_paths and all(map(is_prose, card.allowed_paths))
    has_no_code = is_prose_only or all(map(_NEEDS_NO_CODE.match, card.goals))
    return focus.needs_test and bool(focus.runners) and not has_no_code
