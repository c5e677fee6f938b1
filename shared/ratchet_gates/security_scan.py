"""Asks the security service about a state, and tells its errors from its doubts."""

import httpx

from ratchet.concurrency import off_loop
from ratchet.contracts.findings import Diagnostic
from ratchet.contracts.security import CheckReport, Finding, Policy, Scan, ScanRequest
from ratchet.errors import InputError
from ratchet.redaction import keep_secret
from ratchet.service.client import PATIENTLY, send
from ratchet.settings.load import REPO_CONFIG, load_settings
from ratchet_gates.inspection import Gates
from ratchet_repo.projects.changes import file_change, locks_for
from ratchet_repo.snapshot import Snapshot


async def screen(
    service: httpx.AsyncClient, gates: Gates, state: Snapshot, before: Snapshot | None = None
) -> CheckReport:
    """From here on, whatever this process writes has the state's secrets masked."""
    body = (await off_loop(_request, gates, before or state.base, state)).model_dump(mode="json")
    try:
        seconds = gates.executor.settings.gate_timeout
        response = await send(service, "POST", "/v1/scans", PATIENTLY, json=body, timeout=seconds)
        if response.status_code == httpx.codes.BAD_REQUEST:
            raise InputError(response.json()["detail"])
        scan = Scan.model_validate(response.raise_for_status().json())
    except (httpx.HTTPError, ValueError) as error:
        return CheckReport.unanswered(f"{service.base_url} gave no answer ({type(error).__name__})")
    for secret in scan.secrets:
        keep_secret(secret)
    return scan.report


def errors_in(report: CheckReport) -> tuple[Diagnostic, ...]:
    return tuple(map(as_diagnostic, filter(_is_red, report.findings)))


def doubts_in(report: CheckReport) -> tuple[str, ...]:
    """What a person has to settle, if nothing is red."""
    unpinned = [f.message for f in report.findings if f.level == "error" and not _is_red(f)]
    return (*unpinned, *report.not_checked) if report.verdict != "passed" else ()


def _is_red(finding: Finding) -> bool:
    """A model could only guess at a version, and a person must consent to the dependency anyway."""
    return finding.level == "error" and finding.rule != "unpinned"


def as_diagnostic(finding: Finding) -> Diagnostic:
    return Diagnostic(
        gate="security",
        rule=f"{finding.check}/{finding.rule}",
        message=finding.message,
        path=finding.path,
        line=finding.line,
    )


def _request(gates: Gates, before: Snapshot, state: Snapshot) -> ScanRequest:
    executor, base, changed = gates.executor, state.base, {*before.changes, *state.changes}
    paths = sorted({*changed, *filter(state.has, locks_for(changed))})
    # A pull request's settings are its target branch's. A checkout's may be uncommitted.
    is_checkout = (executor.origin / ".git").exists()
    trusted = load_settings(None, base.read(REPO_CONFIG)) if is_checkout else executor.settings
    return ScanRequest(
        files=tuple(
            file_change(p, before.read(p) or before.read(state.origin(p)), state.read(p))
            for p in paths
        ),
        policy=Policy.of(trusted),
        card=gates.card,
        checkout=str(executor.origin) if is_checkout else None,
    )
