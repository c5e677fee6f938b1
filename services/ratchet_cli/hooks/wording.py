"""What a hook says to the agent, and to the person."""

from collections.abc import Iterator, Sequence

from ratchet.text import clip
from ratchet_cli.hooks.turns import Finding, Ruling

MOST_RETURNS = 3
_MOST_FINDINGS = 5
_OPENINGS = {
    "accepted": "Ratchet accepted this change.",
    "needs_review": "Ratchet: this change needs your review.",
    "rejected": "Ratchet rejected this change, and the agent has not mended it.",
}
_NOT_ALONE = "Some of what was judged may be others' work. Leave alone what you did not write."
UNJUDGED_BEFORE = (
    "Ratchet never saw the turn before this one end, so its changes are unchecked. "
    "`agent verify` judges all uncommitted work."
)


def sent_back(findings: Sequence[Finding], number: int, is_alone: bool) -> str:
    lines = (
        f"Ratchet ran this repository's checks on your change (return {number} of {MOST_RETURNS}):",
        *_listed(findings),
        *dict.fromkeys(one.remedy for one in findings[:_MOST_FINDINGS]),
        "If a finding is wrong, or is what the user asked for, change nothing and say why.",
    )
    return "\n".join(lines if is_alone else (*lines, _NOT_ALONE))


def returned(findings: Sequence[Finding]) -> str:
    return f"Ratchet sent the change back: {clip(findings[0].text, 200)}"


def notice(ruling: Ruling) -> str:
    if ruling.verdict == "error":
        return not_judged(ruling.findings[0].text)
    opening = _OPENINGS[ruling.verdict]
    report = [f"Report: {ruling.report}"] * bool(ruling.report and ruling.findings)
    return "\n".join((opening, *_listed(ruling.findings), *ruling.remarks, *report))


def not_judged(cause: str) -> str:
    return f"Ratchet could not judge this change, so it is unchecked. {cause}"


def to_pass_on(text: str) -> str:
    return f"Ratchet has this for the user. Tell them, and change nothing.\n{text}"


def _listed(findings: Sequence[Finding]) -> Iterator[str]:
    yield from (f"- {one.text}" for one in findings[:_MOST_FINDINGS])
    if len(findings) > _MOST_FINDINGS:
        yield f"- And {len(findings) - _MOST_FINDINGS} more."
