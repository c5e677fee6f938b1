"""Installs what the author has added to a manifest, once the security gate has seen it."""

from contextlib import suppress

from ratchet.contracts.security import CheckReport
from ratchet.errors import EnvironmentFault
from ratchet_builder.tools.desk import Desk
from ratchet_builder.tools.protocol import Tool, ToolFailed
from ratchet_gates.dependencies import may_change_dependencies, relocked, with_dependencies
from ratchet_gates.security_scan import screen
from ratchet_repo.projects.changes import ecosystem_of
from ratchet_repo.projects.requirements import dependency_names
from ratchet_repo.snapshot import Snapshot


class Install(Tool, frozen=True):
    """After you add a dependency to a manifest: vet it, install it and update the lock file."""

    name = "install"

    async def use(self, desk: Desk) -> str:
        if not may_change_dependencies(desk.state):
            raise ToolFailed("No manifest has changed. Add the dependency to one first.")
        state, remarks = desk.state, list[str]()
        gates, causes = await with_dependencies(desk.bare_gates, state, await _vetted(desk, state))
        if causes:
            raise ToolFailed(f"Nothing was installed: {'; '.join(causes)}")
        try:
            state = await relocked(gates, state)
        except EnvironmentFault as fault:
            remarks.append(f"The lock file is as it was. {fault}")
        report = await _vetted(desk, state)  # The lock shows what else comes along.
        await desk.aclose()
        desk.state, desk.installed = state, (state, gates)
        versions = {k.lower(): v for e in gates.environments(state) for k, v in e.versions.items()}
        new = (f"{name} {versions.get(name.lower(), '')}".strip() for name in _added(state))
        remarks += (
            f.message for f in report.findings if f.rule == "unpinned" and f.level == "error"
        )
        return " ".join([f"Installed {', '.join(new) or 'what the manifests declare'}.", *remarks])


async def install_if_due(desk: Desk) -> None:
    """If the manifests have changed since the last install. The judge tells of any fault."""
    state, then = desk.state, desk.installed[0] if desk.installed else desk.state.base
    manifests = filter(ecosystem_of, {*state.changes, *then.changes})
    if any(state.read(path) != then.read(path) for path in manifests):
        with suppress(ToolFailed):
            await Install().use(desk)


async def _vetted(desk: Desk, state: Snapshot) -> CheckReport:
    if desk.security is None:
        raise ToolFailed("Nothing can be installed: the security gate is not at hand.")
    report = await screen(desk.security, desk.bare_gates, state)
    against = [f for f in report.findings if f.package and f.level == "error"]
    if objections := [f.message for f in against if f.rule != "unpinned"]:
        raise ToolFailed(f"The security gate objects. {' '.join(objections[:5])}")
    return report


def _added(state: Snapshot) -> list[str]:
    new = (dependency_names(state, p) - dependency_names(state.base, p) for p in state.changes)
    return sorted(set().union(*new))
