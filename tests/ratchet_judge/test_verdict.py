import pytest

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Coverage, Diagnostic, Evidence
from ratchet_judge.evidence.basis import weigh_proof
from ratchet_judge.evidence.coverage import weigh_coverage
from ratchet_judge.evidence.protocol import Doubt, Failed, NotChecked, Passed
from ratchet_judge.verdict import decide

PASSED = Passed("A test proves it.")
FAILED = Failed(Diagnostic(gate="lint", rule="F821", message="no such name", path="a.py", line=3))
MENDABLE = Doubt("No test.", remedy="Add one.")
SUSPECT = Doubt("It looks rigged.", suspicion="rigged")
ALL_RUN = Coverage(executed={"a.py": (1, 2)})
HALF_RUN = Coverage(executed={"a.py": (1,)}, missed={"a.py": (2,)})
PROVEN = {"scope": "code", "proving_tests": ("test_a.py::test_a",)}


@pytest.mark.parametrize(
    ("results", "verdict", "decision", "reasons"),
    [
        ([PASSED, NotChecked("types")], "accepted", "accept", ["A test proves it."]),
        ([PASSED, SUSPECT, FAILED], "rejected", "revise", ["a.py:3: F821 no such name"]),
        ([PASSED, Doubt("Look.")], "needs_review", "reject", ["Look."]),
        ([PASSED, MENDABLE], "needs_review", "revise", ["No test."]),
        ([MENDABLE, SUSPECT], "needs_review", "reject", ["It looks rigged.", "No test."]),
        ([NotChecked("tests")], "needs_review", "reject", ["No evidence was gathered."]),
    ],
)
def test_the_worst_result_decides(results, verdict, decision, reasons):
    found = decide(results)
    assert (found.verdict, found.decision, list(found.reasons)) == (verdict, decision, reasons)


def test_an_author_is_asked_only_for_what_it_can_fairly_settle():
    plan = decide([Doubt("Look."), MENDABLE]).fix_plan
    assert [step.action for step in plan] == ["Add one."]


def test_many_errors_are_listed_in_part_and_planned_by_file():
    errors = [Failed(FAILED.error.model_copy(update={"line": n})) for n in range(1, 9)]
    found = decide(errors)
    assert (len(found.reasons), found.reasons[-1]) == (6, "And 3 more.")
    assert [step.action for step in found.fix_plan] == ["a.py:1: F821 no such name"]


@pytest.mark.parametrize(
    ("kind", "evidence", "verdict", "reason"),
    [
        ("change", {**PROVEN, "coverage": ALL_RUN}, "accepted", "test_a failed before"),
        ("change", {**PROVEN, "coverage": HALF_RUN}, "needs_review", "Not executed: a.py:2"),
        ("change", PROVEN, "needs_review", "could not be measured"),
        ("change", {"scope": "code", "coverage": ALL_RUN}, "needs_review", "Nothing proves"),
        ("change", {"scope": "prose", "coverage": {}}, "accepted", "changes only prose"),
        ("change", {"scope": "nothing", "coverage": {}}, "needs_review", "changes nothing"),
        ("refactor", {"scope": "code", "coverage": ALL_RUN}, "accepted", "refactored lines"),
        ("refactor", {"scope": "code", "coverage": {}}, "needs_review", "no statement changes"),
        (
            "refactor",
            {"scope": "code", "coverage": ALL_RUN, "untraceable": ("b.rs",)},
            "needs_review",
            "b.rs: it has no coverage tool",
        ),
    ],
)
def test_a_green_patch_needs_the_evidence_of_its_kind(kind, evidence, verdict, reason):
    card, measured = Card(goals="Add", kind=kind), Evidence(**evidence)
    found = decide([*weigh_proof(measured, card), *weigh_coverage(measured, card, 80)])
    assert (found.verdict, reason in found.reasons[0]) == (verdict, True), found.reasons
