"""The verdict that execution alone supports. It costs no tokens, and no model can overrule it."""

from collections.abc import Iterator

from ratchet.contracts.findings import Coverage, Evidence, Gate
from ratchet.contracts.judging import Answer, FixStep, Judgement, JudgeRequest, Scores
from ratchet.text import clip, counted

_LISTED = 5
_SCORED_BY: dict[str, tuple[Gate, ...]] = {
    "compilation": ("syntax",),
    "tests_functional": ("tests",),
    "types": ("types",),
    "style": ("format", "lint"),
    "boundaries": ("boundaries",),
    "schema": ("schema",),
}
_ADD_A_TEST = "Prove it: make a failing test pass, or add one that fails without this change."


def judge_by_rule(request: JudgeRequest) -> Judgement:
    measured = {
        score: float(not any(error.gate in gates for error in request.errors))
        for score, gates in _SCORED_BY.items()
        if not set(gates).isdisjoint(request.gates_run)
    }
    is_unsafe = any(error.gate == "security" for error in request.errors)
    # Scanners know only patterns, so a judge model may still see what they have passed.
    if is_unsafe or ("security" in request.gates_run and request.model is None):
        measured["security"] = float(not is_unsafe)
    scores, acceptance = Scores(**measured), tuple(_answers(request))
    if request.errors:
        lines = [clip(" ".join(str(error).split()), 300) for error in request.errors]
        more = [f"And {len(lines) - _LISTED} more."] if len(lines) > _LISTED else []
        first_in_file = {
            e.path: line for e, line in zip(request.errors[::-1], lines[::-1], strict=True)
        }
        return Judgement(
            decision="revise",
            verdict="rejected",
            reasons=(*lines[:_LISTED], *more),
            scores=scores,
            root_cause=lines[0],
            minimal_fix=f"Resolve the {request.errors[0].gate} gate's first error.",
            fix_plan=tuple(
                FixStep(path=p, action=line) for p, line in sorted(first_in_file.items())
            ),
            acceptance=acceptance,
        )
    evidence = request.evidence
    doubts = list(_doubts(request, evidence)) if evidence else ["No evidence was gathered."]
    if evidence and not doubts:
        reasons = (_ground(request, evidence),)
        return Judgement(
            decision="accept",
            verdict="accepted",
            reasons=reasons,
            scores=scores,
            acceptance=acceptance,
        )
    # A missing test is the one doubt that a model can fairly be asked to settle.
    can_mend = evidence and _lacks_proof(request, evidence) and not evidence.suspicions
    actions = [_ADD_A_TEST] if can_mend else [f"Settle this doubt. {doubt}" for doubt in doubts]
    return Judgement(
        decision="revise" if can_mend else "reject",
        verdict="needs_review",
        reasons=tuple(doubts),
        scores=scores,
        root_cause=doubts[0],
        minimal_fix=actions[0],
        fix_plan=tuple(FixStep(action=action) for action in actions),
        acceptance=acceptance,
    )


def _lacks_proof(request: JudgeRequest, evidence: Evidence) -> bool:
    return evidence.scope == "code" and request.card.kind == "change" and not evidence.proving_tests


def _doubts(request: JudgeRequest, evidence: Evidence) -> Iterator[str]:
    yield from (f"Suspect: {suspicion}." for suspicion in evidence.suspicions)
    for doubt in request.security_doubts:
        yield f"The security gate is incomplete: {doubt.rstrip('.')}."
    if evidence.scope == "nothing":
        yield "The patch changes nothing."
    if _lacks_proof(request, evidence):
        yield "Nothing proves the change: no test fails on the base and passes with the patch."
        yield from (f"{test} is flaky, so it is no proof." for test in evidence.unsteady[:_LISTED])
    elif evidence.untraceable and not evidence.proving_tests and evidence.coverage != Coverage():
        yield f"Nothing proves the change to {evidence.untraceable[0]}: it has no coverage tool."
    coverage = evidence.coverage
    if coverage is None:
        yield "Coverage of the changed lines could not be measured."
    elif coverage.percent is None:
        if evidence.scope == "code" and request.card.kind == "refactor":
            why = "no coverage tool is at hand" if evidence.untraceable else "no statement changes"
            yield f"Nothing proves the refactor: {why}, so no test is seen to execute it."
    elif coverage.percent < request.min_coverage or not (
        coverage.executed or evidence.proving_tests
    ):
        missed = [f"{path}:{line}" for path, lines in coverage.missed.items() for line in lines]
        yield (
            f"Tests execute {coverage.percent:g}% of the changed lines, and "
            f"{request.min_coverage:g}% is needed. Not executed: {clip(', '.join(missed), 200)}"
        )


def _ground(request: JudgeRequest, evidence: Evidence) -> str:
    if evidence.scope != "code":
        return f"The gates are green, and the patch changes only {evidence.scope}."
    if not evidence.proving_tests:
        return "The gates are green, and passing tests execute the refactored lines."
    tests = evidence.proving_tests
    others = f" and {counted(len(tests) - 1, 'other')}" if len(tests) > 1 else ""
    return f"The gates are green, and {tests[0]}{others} failed before the patch."


def _answers(request: JudgeRequest) -> Iterator[Answer]:
    named = request.evidence.named_tests if request.evidence else ()
    for statement in request.card.acceptance:
        is_proven = any(test in statement for test in named)
        yield Answer(statement=statement, status="proven" if is_proven else "unverified")
