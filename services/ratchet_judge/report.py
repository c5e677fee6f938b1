"""The findings' part of a report: the verdict, the errors, the tests and what was not checked."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse

from ratchet.contracts.findings import BlindSpot, Diagnostic
from ratchet.contracts.runs import Report, TestReport
from ratchet.text import clip
from ratchet_ecosystems.base.results import is_about_one_test
from ratchet_gates.inspection import Gates
from ratchet_judge.evidence.protocol import Doubt, Failed
from ratchet_judge.findings import Findings
from ratchet_judge.review.pack import review_of
from ratchet_judge.verdict import decide
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_workspace.artifacts.report import NO_PATCH

_MET = Doubt("The card's tests pass already, so nothing was changed.")
_CUT_SHORT = Doubt("The run ended before its last patch was judged.")


def report_on(found: Findings) -> Report:
    judgement = found.judgement or decide([*map(Failed, found.inspection.errors), _CUT_SHORT])
    asked = found.uninstalled if judgement.verdict == "rejected" else ()
    review = review_of(found) if found.state.changes else None
    return _facts(found).model_copy(
        update={
            "verdict": judgement.verdict,
            "reasons": (*judgement.reasons, *asked),
            "basis": judgement.basis,
            "concerns": judgement.concerns,
            "scores": judgement.scores,
            "acceptance": judgement.acceptance,
            "usage": judgement.usage,
            "review": review,
        }
    )


def unchanged(gates: Gates) -> Findings:
    return Findings(gates, gates.baseline.base, gates.inspect_base())


def report_on_base(found: Findings, unless_met: bool = False) -> Report:
    can_be_met = unless_met and found.gates.card.kind == "change" and found.gates.card.tests
    if not can_be_met or found.inspection.errors:
        return _facts(found)
    met = decide([_MET])
    outcome = {"verdict": met.verdict, "reasons": met.reasons, "is_met": True}
    return _facts(found).model_copy(update=outcome)


def _facts(found: Findings) -> Report:
    inspection, errors, tests = found.inspection, found.inspection.errors, _tests(found)
    has_parsed = len(inspection.gates_run) > 1 or (bool(inspection.gates_run) and not errors)
    spots = tuple(found.gates.blind_spots(inspection))
    return Report(
        verdict=NO_PATCH.verdict,
        reasons=NO_PATCH.reasons,
        changed_files=tuple(found.state.changes),
        compiled=has_parsed and not any(map(_is_the_compilers, errors)),
        lint_errors=tuple(e for e in errors if e.gate in ("syntax", "format", "lint")),
        type_errors=tuple(e for e in errors if e.gate == "types"),
        schema_errors=tuple(e for e in errors if e.gate == "schema"),
        boundary_errors=tuple(e for e in errors if e.gate == "boundaries"),
        security_errors=tuple(e for e in errors if e.gate == "security"),
        test=tests,
        checked=(*inspection.gates_run, *(["coverage"] if tests.coverage_pct is not None else [])),
        not_checked=(*_unrun(spots), *_not_checked(found), *found.unchecked),
        blind_spots=spots,
        changed_expectations=inspection.changed_expectations,
        baseline_errors=len(found.gates.inspect_base().errors),
        evidence_seconds=round(found.evidence_seconds, 1),
    )


def _tests(found: Findings) -> TestReport:
    inspection, evidence, tests = found.inspection, found.evidence, found.inspection.tests
    errors = tuple(error for error in inspection.errors if error.gate in ("tests", "smoke"))
    blamed = {error.test for error in inspection.errors}
    return TestReport(
        passed=len(tests.having("passed")),
        failed=len(errors),
        failing_already=sum(result.id not in blamed for result in tests.red),
        coverage_pct=evidence.coverage.percent if evidence and evidence.coverage else None,
        proving=evidence.proving_tests if evidence else (),
        flaky=(*inspection.flaky, *(evidence.unsteady if evidence else ())),
        errors=errors,
    )


def _is_the_compilers(error: Diagnostic) -> bool:
    is_compiled = syntax_of(error.path).is_compiled
    return error.rule == "compile" or (error.rule == "unimported" and is_compiled)


def _unrun(spots: Sequence[BlindSpot]) -> Iterator[str]:
    if spots:
        yield f"the tests in {clip(', '.join(spot.path for spot in spots), 200)}: they did not run"


def _not_checked(found: Findings) -> Iterator[str]:
    inspection, baseline = found.inspection, found.gates.baseline
    yield from baseline.not_checked
    yield from inspection.not_checked
    yield from (f"{test}: it is excused" for test in sorted(found.gates.excused))
    if "smoke" in inspection.gates_run:
        yield "tests: a package has none, so a generated smoke test loaded the changed modules"
    elif not baseline.environments:
        return
    elif not baseline.tests.results:
        yield "existing tests: none were found"
    for path in filter(family_of, found.state.changes):
        if not any(environment.owns(path) for environment in baseline.environments):
            yield f"the tools for {path}: it is in no known package (see the packages setting)"
    for script in filterfalse(is_about_one_test, inspection.tests.results):
        yield f"single tests: {script} gives only an exit status, which proves nothing"
    if found.state.changes and not inspection.whole_suite:
        yield "the whole test suite: earlier gates were red"
