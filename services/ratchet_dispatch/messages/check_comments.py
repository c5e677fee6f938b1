"""What the forge shows of a security check: its comment and its commit status."""

from ratchet.contracts.security import CheckReport
from ratchet.redaction import redact
from ratchet.render.report import check_facts, check_headline
from ratchet.text import literal

CONTEXT = "ratchet/security"
_STATES = {"passed": "success", "failed": "failure", "incomplete": "error"}
_MOST_FINDINGS = 30  # Of two clipped texts each, and so well inside the forge's limit.


def comment_parts(report: CheckReport, head: str) -> list[str]:
    findings = [
        f"- **{finding.level.capitalize()}** at {literal(finding.place)} "
        f"({literal(f'{finding.check} {finding.rule}'[:60])}): {literal(finding.message)}"
        for finding in report.findings[:_MOST_FINDINGS]
    ]
    if (more := len(report.findings) - _MOST_FINDINGS) > 0:
        findings.append(f"- And {more:,} more, which `agent check` lists.")
    parts = [
        f"### Ratchet security: {check_headline(report)}",
        f"What this pull request introduces, up to {head[:10]}.",
        "\n".join(findings),
        "\n".join(f"**{label}:** {literal(text)}  " for label, text in check_facts(report)),
    ]
    if report.verdict != "passed":
        parts.append("To check again, add the label `agent:check`.")
    return list(map(redact, parts))


def state_and_text(report: CheckReport | None) -> tuple[str, str]:
    return (
        (_STATES[report.verdict], f"{check_headline(report)}.")
        if report
        else ("pending", "Queued.")
    )
