"""The judge's use of the security service."""

from types import SimpleNamespace

import pytest

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Evidence
from ratchet.contracts.judging import JudgeRequest
from ratchet.service.client import connect
from ratchet.settings.load import Settings
from ratchet_gates.inspection import Inspection
from ratchet_gates.security_scan import doubts_in, screen
from ratchet_judge.judgements import judge_by_rule
from ratchet_judge.security import with_security
from ratchet_security.scope import in_memory


@pytest.mark.anyio
async def test_a_service_that_does_not_answer_has_not_passed_the_patch(
    dead_url, tmp_path, monkeypatch
):
    monkeypatch.setattr("ratchet_gates.security_scan.PATIENTLY", 2)
    card = Card(goals="Add")
    gates = SimpleNamespace(
        card=card, executor=SimpleNamespace(origin=tmp_path, settings=Settings())
    )
    async with connect(dead_url, "token") as service:
        report = await screen(service, gates, in_memory({"README.md": "A shop"}))
    inspection = with_security(Inspection((), ("syntax",)), report)
    assert (inspection.gates_run, "gave no answer" in inspection.not_checked[0]) == (
        ("syntax",),
        True,
    )
    green = {"card": card, "evidence": Evidence(scope="prose", coverage={})}
    assert judge_by_rule(JudgeRequest(**green)).verdict == "accepted"
    doubted = JudgeRequest(**green, security_doubts=doubts_in(report))
    assert judge_by_rule(doubted).verdict == "needs_review"
