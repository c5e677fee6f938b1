"""A report in words: a few lines for the terminal, and Markdown for a file or a comment."""

from collections.abc import Iterator, Sequence

from ratchet.contracts.reviews import Review
from ratchet.contracts.runs import Report
from ratchet.contracts.security import CheckReport
from ratchet.redaction import redact
from ratchet.render.review_pack import sections
from ratchet.text import clip, counted, fenced, literal

_HEADLINES = {
    "accepted": "Accepted",
    "needs_review": "Needs review",
    "rejected": "Rejected",
    "error": "Error",
}
_BASES = {
    "proof": "a check that failed before now passes",
    "preserved": "behaviour is not seen to change",
    "no_code": "nothing that runs changes",
}
_MOST_ITEMS = 20
_MOST_KEPT = 5
_LONGEST_DIFF = 30_000  # With the rest, well inside GitHub's 65,536 characters for a comment.


def headline(report: Report) -> str:
    is_undecided = report.interrupted and report.verdict != "accepted"
    return "Interrupted" if is_undecided else _HEADLINES[report.verdict]


def grounds(report: Report) -> Iterator[tuple[str, str]]:
    """Each reason, with its place if it does not say it, and what would settle it."""
    concerns, said = {concern.text: concern for concern in report.concerns}, set[str]()
    for reason in report.reasons[:_MOST_ITEMS]:
        if concern := concerns.get(reason):
            place = f"{concern.path}:{concern.line}"
            where = f" ({place})" if concern.line and place not in reason else ""
            yield reason + where, "" if concern.settled_by in said else concern.settled_by
            said.add(concern.settled_by)
        else:
            yield reason, ""


def facts(report: Report, with_risks: bool = True) -> Iterator[tuple[str, str]]:
    """Labelled lines, for what the run got far enough to know."""
    test, usage = report.test, report.usage
    if report.basis:
        yield "Basis", f"{report.basis}: {_BASES[report.basis]}"
    allowed = [changed for changed in report.changed_expectations if changed.is_allowed]
    yield from (("Allowed", str(changed)) for changed in allowed[:_MOST_ITEMS])
    if report.attempts:
        counts = [report.baseline_errors, *(attempt.errors for attempt in report.attempts)]
        yield "Errors", " → ".join(map(str, counts))
    if "tests" in report.checked:
        already = f", {test.failing_already} failing already" if test.failing_already else ""
        yield "Tests", f"{test.passed:,} passed, {test.failed:,} failed{already}"
    yield from (("Flaky", name) for name in test.flaky[:_MOST_ITEMS])
    yield from (("Dropped", name) for name in test.dropped[:_MOST_ITEMS])
    if test.coverage_pct is not None:
        yield "Coverage", f"{test.coverage_pct:g}% of the changed lines"
    yield from _findings(report.review, report.reasons) if report.review and with_risks else ()
    yield from (("Repaired", repair) for repair in report.repairs[:_MOST_ITEMS])
    yield from (("Read", url) for url in report.citations[:_MOST_ITEMS])
    if report.checked:
        yield "Checked", ", ".join(report.checked)
    yield from (("Not checked", item) for item in report.not_checked[:_MOST_ITEMS])
    for spot in report.blind_spots[:_MOST_ITEMS]:
        yield "Blind spot", f"{spot.path}: {spot.cause}"
    for answer in report.acceptance[:_MOST_ITEMS] if report.changed_files else ():
        yield answer.status.capitalize(), answer.statement
    yield from _standing(report)
    if report.mantra:
        yield "Mantra", report.mantra
    if usage.model_calls:
        cost = "price unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
        tokens = f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        yield (
            "Usage",
            f"{counted(usage.model_calls, 'call')}, {tokens}, {cost}, {report.seconds:g} s",
        )
    if report.branch:
        yield "Branch", report.branch


def evidence(report: Report) -> tuple[tuple[str, str], ...]:
    """The labelled lines that are kept as experience."""
    lines = (
        *(("Why", reason) for reason in report.reasons[:_MOST_KEPT]),
        *(("Proved by", test) for test in report.test.proving[:_MOST_KEPT]),
        *(fact for fact in facts(report) if fact[0] != "Errors"),
    )
    return tuple((label, clip(text, 300)) for label, text in lines)


def _findings(review: Review, reasons: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each is said once."""
    said = "\n".join((*reasons, *(risk.text for risk in review.risks)))
    for one in (one for one in review.differences if str(one) not in said):
        yield "Differs", f"{one}{' (tested)' * one.is_tested}"
    for risk in review.risks[:_MOST_ITEMS]:
        yield from [("Risk", risk.text)] * (f"{risk.text}." not in reasons)
        yield from [("A test for it", risk.test)] * bool(risk.test)


def _standing(report: Report) -> Iterator[tuple[str, str]]:
    if report.convention_score is not None:
        yield "Conventions", f"{report.convention_score:.0%}"
    if report.fitness:
        yield "Fitness", f"{report.fitness:.2f}"
    if report.replaces:
        yield "Replaces", f"the patch of run {report.replaces}, whose fitness is lower"
    if report.rebases:
        yield "Rebases", f"the patch of run {report.rebases}, which is kept as it was"


def summarise(report: Report, diff: str) -> str:
    parts = [f"### Ratchet: {headline(report)}"]
    parts += [literal(report.summary)] if report.summary else []
    parts += findings_list(report), *particulars(report)
    if diff:
        shown = fenced(clip(redact(diff), _LONGEST_DIFF), "diff")
        parts.append(f"<details open><summary>Patch</summary>\n\n{shown}\n\n</details>")
    if len(diff) > _LONGEST_DIFF:
        parts.append("The patch is cut short here. All of it is in the run's `diffs.patch`.")
    return "\n\n".join(filter(None, parts)) + "\n"


def findings_list(report: Report) -> str:
    statements = (*grounds(report), *((note, "") for note in report.notes[:_MOST_ITEMS]))
    items = ("\n  - ".join(map(literal, filter(None, pair))) for pair in statements)
    return "\n".join(f"- {item}" for item in items)


def particulars(report: Report) -> Iterator[str]:
    if known := list(facts(report, with_risks=False)):  # The review pack has the risks.
        yield "\n".join(f"**{label}:** {literal(text)}  " for label, text in known)
    yield from sections(report.review) if report.review else ()


def check_headline(report: CheckReport) -> str:
    levels = [finding.level for finding in report.findings]
    counts = [counted(levels.count(level), level) for level in dict.fromkeys(levels)]
    return ", ".join((report.verdict.capitalize(), *counts))


def check_facts(report: CheckReport) -> Iterator[tuple[str, str]]:
    if report.checked:
        yield "Checked", ", ".join(report.checked)
    yield from (("Not checked", item) for item in report.not_checked[:_MOST_ITEMS])
    if report.ignored:
        yield "Ignored", f"{counted(report.ignored, 'finding')}, by security_ignore"
