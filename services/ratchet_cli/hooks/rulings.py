"""Sorts a report's findings: those that the agent can mend, and those for a person."""

import re
from pathlib import Path

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Concern
from ratchet.contracts.runs import Report
from ratchet.redaction import redact
from ratchet.render.report import facts
from ratchet.text import clip, counted, printable
from ratchet_cli.hooks.turns import Finding, Ruling

_MEND = "Mend the code, and not the test or the check."
_DIFFERS = "behaviour that should be kept differs"
_MOST_REMARKS = 5
_WORTH_A_LOOK = ("Differs", "Blind spot")


def for_a_turn(report: Report, card: Card) -> Report:
    """An untested boundary stands in the way. What differs does not, where a change is wanted."""
    concerns = [c for c in report.to_settle if not (card.kind == "change" and c.cause == _DIFFERS)]
    if report.verdict == "rejected" or not concerns:
        return report
    update = {"verdict": "needs_review", "concerns": tuple(concerns), "basis": None}
    return report.model_copy(update=update)


def ruling_for(report: Report) -> Ruling:
    findings = [_finding(concern, report.verdict == "rejected") for concern in report.to_settle]
    failing = report.test.failing_already
    remarks = [
        *(report.reasons[:1] if report.verdict == "accepted" else ()),
        *[f"Failing since before the prompt: {counted(failing, 'test')}."] * bool(failing),
        *(
            f"{label}: {text}"
            for label, text in facts(report)
            if label in _WORTH_A_LOOK and not text.endswith("(tested)")
        ),
    ]
    file = str(Path(report.artifacts_dir, "summary.md")) if report.artifacts_dir else ""
    return Ruling(
        report.verdict, findings, [*dict.fromkeys(map(_safe, remarks))][:_MOST_REMARKS], file
    )


def _finding(concern: Concern, is_broken: bool) -> Finding:
    """One that has only moved to another line, or gives another number, is the same."""
    key = concern.cause + re.sub(r"\b(0x\w+|\d+)\b", "", concern.text)
    return Finding(_safe(key), _safe(concern.text), _MEND if is_broken else _safe(concern.remedy))


def _safe(text: str) -> str:
    return clip(redact(printable(text)), 500)
