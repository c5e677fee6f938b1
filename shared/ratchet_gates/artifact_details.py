"""The gates' part of a run's folder: the tests, the coverage and the tools' versions."""

from dataclasses import replace

from ratchet.contracts.findings import Evidence
from ratchet_ecosystems.registry import versions_in_use
from ratchet_gates.inspection import Gates, Inspection
from ratchet_gates.serialization import dump_tests
from ratchet_workspace.artifacts.write import Details


def with_results(
    details: Details, gates: Gates, inspection: Inspection, evidence: Evidence | None
) -> Details:
    return replace(
        details,
        tests=dump_tests(inspection.tests).results,
        coverage=evidence.coverage if evidence else None,
        sandbox=gates.executor.sandbox.name,
        tools=_versions(gates),
    )


def _versions(gates: Gates) -> dict[str, dict[str, str]]:
    tools: dict[str, dict[str, str]] = {}
    for environment in gates.baseline.environments:
        tools.setdefault(environment.folder or ".", {}).update(versions_in_use(environment))
    return tools
