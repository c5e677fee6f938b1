"""What the checks give back, and the report that the policy makes of it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

from ratchet.contracts.security import CheckName, CheckReport, Finding, Policy
from ratchet.redaction import MASK, redact
from ratchet.text import clip, printable
from ratchet_repo.projects.file_roles import matches

CHECKS: tuple[CheckName, ...] = get_args(CheckName)
_MOST_NAMED = 5


@dataclass(frozen=True)
class Gap:
    """Something that a check could not look at. Gaps with one cause are listed together."""

    check: CheckName
    subject: str
    why: str
    path: str = ""
    is_needed: bool = True


Outcome = Finding | Gap


def ignores(policy: Policy, path: str, *names: str | None) -> bool:
    """An entry is a check, a rule, an advisory or a package, and then perhaps some globs."""
    known = {name.lower() for name in names if name}
    entries = filter(None, map(str.split, policy.security_ignore))
    return any(
        name.lower() in known and (not globs or (path and matches(globs, path)))
        for name, *globs in entries
    )


def report_on(outcomes: Sequence[Outcome], policy: Policy, secrets: Collection[str]) -> CheckReport:
    def masked(text: str) -> str:
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return clip(printable(redact(text)), 500)

    found = list(dict.fromkeys(item for item in outcomes if isinstance(item, Finding)))
    findings = [
        f.model_copy(
            update={"message": masked(f.message), "package": f.package and masked(f.package)}
        )
        for f in sorted(found, key=lambda f: (f.level, CHECKS.index(f.check), f.path, f.line))
        if not ignores(policy, f.path, f.check, f.rule, f.package, *f.aliases)
    ]
    gaps = [g for g in outcomes if isinstance(g, Gap) and not ignores(policy, g.path, g.check)]
    off = [check for check in CHECKS if ignores(policy, "", check)]
    unfinished = {gap.check for gap in gaps if gap.is_needed}
    has_failed = any(finding.level == "error" for finding in findings)
    return CheckReport(
        verdict="failed" if has_failed else "incomplete" if unfinished else "passed",
        findings=tuple(findings),
        checked=tuple(check for check in CHECKS if check not in (*unfinished, *off)),
        not_checked=(
            *map(masked, _in_words(gaps)),
            *(f"{check}: security_ignore turns it off" for check in off),
        ),
        ignored=len(found) - len(findings),
    )


def _in_words(gaps: Iterable[Gap]) -> Iterable[str]:
    subjects: dict[tuple[str, str], dict[str, None]] = {}
    for gap in sorted(gaps, key=lambda gap: not gap.is_needed):
        subjects.setdefault((gap.check, gap.why), {})[gap.subject] = None
    for (check, why), names in subjects.items():
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        yield f"{check}: {why} ({', '.join(list(names)[:_MOST_NAMED])}{more})"
