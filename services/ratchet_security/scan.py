"""Puts a change through the five checks. One with nothing to read loads nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ratchet.contracts.security import Scan, ScanRequest
from ratchet.settings.security import SecuritySettings
from ratchet_security.dependencies.changes import dependency_outcomes, shift_in
from ratchet_security.findings import Outcome, ignores, report_on
from ratchet_security.secrets.scan import Leak, deadline, leaks_in
from ratchet_security.static.scan import static_outcomes


def scan(request: ScanRequest, settings: SecuritySettings) -> Scan:
    outcomes, leaks = examine(request, settings)
    secrets = tuple(value for leak in leaks for value in leak.values)
    return Scan(report=report_on(outcomes, request.policy, secrets), secrets=secrets)


def examine(
    request: ScanRequest, settings: SecuritySettings
) -> tuple[Sequence[Outcome], list[Leak]]:
    found = list(leaks_in(request.files, deadline()))
    outcomes = [
        *(item.as_finding() if isinstance(item, Leak) else item for item in found),
        *_of_dependencies(request, settings),
        *static_outcomes(request.files),
    ]
    return outcomes, [item for item in found if isinstance(item, Leak)]


def _of_dependencies(request: ScanRequest, settings: SecuritySettings) -> Iterator[Outcome]:
    shift, policy = shift_in(request.files), request.policy
    yield from dependency_outcomes(shift, request.card)
    arrivals = shift.arrivals
    # What the policy ignores is not looked up, so a private package's name stays private.
    if some := [d for d in arrivals if not ignores(policy, d.path, "licenses", d.name)]:
        from ratchet_security.dependencies.licenses import license_outcomes

        checkout = Path(request.checkout) if request.checkout else None
        yield from license_outcomes(shift, some, policy, settings.licenses_url, checkout)
    if some := [d for d in arrivals if not ignores(policy, d.path, "vulnerabilities", d.name)]:
        from ratchet_security.dependencies.vulnerabilities import vulnerability_outcomes

        yield from vulnerability_outcomes(shift, some, settings)
