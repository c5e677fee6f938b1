"""Installs the dependencies that a patch adds or moves, once the security gate has seen them."""

import re
from dataclasses import replace

from ratchet.contracts.security import CheckReport
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.registry import equip_again, runners_of
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import refusals
from ratchet_repo.projects.changes import ecosystem_of
from ratchet_repo.projects.file_roles import is_tool_config
from ratchet_repo.snapshot import Snapshot

_ALSO_DECIDING = (".patch", ".prisma", "bun.lockb")
_CATALOGS = re.compile(r"^catalogs?:.*\n(?:[ \t].*\n|\n)*", re.M)


def may_change_dependencies(state: Snapshot) -> bool:
    return any(ecosystem_of(path) or path.endswith(_ALSO_DECIDING) for path in state.changes)


async def with_dependencies(
    gates: Gates, state: Snapshot, scan: CheckReport
) -> tuple[Gates, list[str]]:
    """Gates that test with the patch's dependencies, and why any of them is not installed."""
    if gates.installer is None or refusals(gates.card, gates.baseline.is_test, state):
        return gates, []
    against = (
        f for f in scan.findings if f.package and f.level == "error" and f.rule != "unpinned"
    )
    if refused := next(against, None):
        return gates, [f"the security gate objects to {refused.package}"]
    if any(path.endswith("bun.lockb") for path in state.edited):
        return gates, ["the security gate cannot read bun.lockb"]
    # Where packages come from, and with which credentials, stays the trusted commit's to say.
    changes = {path: data for path, data in state.changes.items() if not is_tool_config(path)}
    for path in (path for path in state.edited if path.endswith("pnpm-workspace.yaml")):
        rest = _CATALOGS.sub("", gates.installer.trusted.text(path))
        changes[path] = "".join([rest, *_CATALOGS.findall(state.text(path))]).encode()
    installer = replace(gates.installer, patched=gates.installer.trusted.updated(changes))
    installed, faults = [], []
    for before in gates.baseline.environments:
        is_settled = before.fault or not before.language
        after = before if is_settled else await equip_again(installer, before, before.overrides)
        faults += [_cause(before, after)] if after.fault != before.fault else []
        installed.append(before if after.fault else after)
    return replace(gates, installed=installed), list(dict.fromkeys(faults))


def _cause(before: Environment, after: Environment) -> str:
    gone = [r.name for r in runners_of(before) if after.versions and not r.is_installed(after)]
    return f"they lack {gone[0]}, which runs the base's tests" if gone else after.fault
