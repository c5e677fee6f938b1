import json

import pytest

from tests.support.repository import FIX, add_returning

JUDGE = "--judge-model=openai/judge"


def opinion(verdict, **more):
    return f"```json\n{json.dumps({'verdict': verdict, **more})}\n```"


def test_a_judge_model_answers_acceptance_but_cannot_change_a_measured_score(calc, model):
    calc.card(tests="tests/test_calc.py", acceptance=["It reads well", "It is quick"])
    model.says(FIX, opinion("accept", met=[1], scores={"tests_functional": 0, "style": 0.5}))
    report = calc.run(JUDGE).report
    assert (report["verdict"], report["usage"]["modelCalls"]) == ("accepted", 2)
    assert (report["scores"]["testsFunctional"], report["scores"]["style"]) == (1, 0.5)
    assert [answer["status"] for answer in report["acceptance"]] == ["judged", "unverified"]


def test_red_gates_never_reach_the_judge_model(calc, model):
    model.says(add_returning("0"), opinion("accept"))
    assert (calc.run(JUDGE, "--budget=1").verdict, len(model.requests)) == ("rejected", 1)


@pytest.mark.quick
def test_revise_spends_an_attempt_and_passes_on_the_plan(calc, model):
    plan = [{"path": "calc.py", "action": "Put b first"}]
    model.says(FIX, opinion("revise", fix_plan=plan), add_returning("b + a"), opinion("accept"))
    ended = calc.run(JUDGE)
    assert (ended.verdict, ended.errors) == ("accepted", [0, 0])
    assert "calc.py: Put b first" in model.prompt(2)
    assert "b + a" in ended.patch


@pytest.mark.parametrize(
    ("reply", "calls", "reason"),
    [
        (opinion("reject", root_cause="Too clever"), 2, "Too clever"),
        (opinion("revise", root_cause="Last try"), 2, "Last try"),
        (opinion("accept", scores={"security": 0}), 2, "doubts"),
        ("It looks fine to me.", 3, "no verdict"),
    ],
)
def test_doubt_or_no_verdict_sends_a_green_patch_to_a_person(calc, model, reply, calls, reason):
    model.says(FIX, reply)
    ended = calc.run(JUDGE, "--budget=1")
    assert (ended.verdict, len(model.requests)) == ("needs_review", calls)
    assert reason in ended.reasons
