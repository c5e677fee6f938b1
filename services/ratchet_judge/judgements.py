"""What a caller's own findings would come to. It verifies none of them, so no run relies on it."""

from ratchet.contracts.judging import Judgement, JudgeRequest
from ratchet.service.progress import Progress
from ratchet_gates.inspection import Inspection
from ratchet_judge.evidence.basis import weigh_proof
from ratchet_judge.evidence.coverage import weigh_coverage
from ratchet_judge.evidence.integrity import weigh_suspicions
from ratchet_judge.evidence.protocol import Failed, Result
from ratchet_judge.review.model import second_opinion
from ratchet_judge.scores import scored
from ratchet_judge.security import as_doubts
from ratchet_judge.verdict import decide


async def judge_findings(request: JudgeRequest, progress: Progress) -> Judgement:
    by_rule = judge_by_rule(request)
    return (await second_opinion(by_rule, request.card, request.diff, request.model, progress))[0]


def judge_by_rule(request: JudgeRequest) -> Judgement:
    card, results = request.card, list[Result](map(Failed, request.errors))
    if evidence := request.evidence:
        results += as_doubts(request.security_doubts)
        results += weigh_suspicions(evidence.suspicions)
        results += weigh_proof(evidence, card)
        results += weigh_coverage(evidence, card, request.min_coverage)
    found = Inspection(request.errors, request.gates_run)
    return scored(decide(results), card, found, evidence, request.model is not None)
