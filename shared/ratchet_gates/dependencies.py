"""Installs the dependencies that a patch adds or moves, once the security gate has seen them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ratchet.contracts.security import CheckReport
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.registry import checkers_of, equip_again, equip_new, relocked_by, runners_of
from ratchet_gates.baseline.measure import Reading
from ratchet_gates.inspection import Gates
from ratchet_gates.limits.card import refusals
from ratchet_gates.limits.new_projects import founded_in, set_up_of
from ratchet_repo.projects.changes import ecosystem_of
from ratchet_repo.projects.file_roles import is_configuration, is_tool_config
from ratchet_repo.projects.probe import Project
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
    if objection := objection_to_installing(state, scan):
        return gates, [objection]
    founded = founded_in(state)
    installer, installed, faults = _for_the_patch(gates.installer, state), [], []
    for before in gates.baseline.environments:
        is_settled = before.fault or not before.language or _is_among(before, founded)
        after = before if is_settled else await equip_again(installer, before, before.overrides)
        faults += [_cause(before, after)] if after.fault != before.fault else []
        installed.append(before if after.fault else after)
    founder, gates = _for_new_projects(gates.installer, state), replace(gates, installed=installed)
    for project in founded:
        made = await equip_new(founder, project)
        faults += filter(None, [made.fault])
        gates = gates if made.fault else _with_project(gates, made, state)
    return gates, list(dict.fromkeys(faults))


def objection_to_installing(state: Snapshot, scan: CheckReport) -> str | None:
    for found in scan.findings:
        if found.package and found.level == "error" and found.rule != "unpinned":
            return f"the security gate objects to {found.package}"
    is_unreadable = any(path.endswith("bun.lockb") for path in state.edited)
    return "the security gate cannot read bun.lockb" if is_unreadable else None


async def relocked(gates: Gates, state: Snapshot) -> Snapshot:
    """For gates that have the state's dependencies."""
    founded, locks = founded_in(state), dict[str, bytes]()
    for environment in (one for one in gates.installed if not one.fault):
        assert gates.installer
        means = _for_new_projects if _is_among(environment, founded) else _for_the_patch
        locks |= await relocked_by(means(gates.installer, state), environment)
    return state.updated(locks)


def for_changes(installer: Installer, changes: Mapping[str, bytes | None]) -> Installer:
    """Where packages come from, and with which credentials, stays the trusted commit's to say."""
    taken = {path: data for path, data in changes.items() if not is_tool_config(path)}
    state = installer.declared.updated(changes)
    for path in (p for p, data in changes.items() if data and p.endswith("pnpm-workspace.yaml")):
        rest = _CATALOGS.sub("", installer.trusted.text(path))
        taken[path] = "".join([rest, *_CATALOGS.findall(state.text(path))]).encode()
    return replace(installer, patched=installer.declared.updated(taken))


def _for_the_patch(installer: Installer, state: Snapshot) -> Installer:
    return for_changes(installer, state.changes)


def _for_new_projects(installer: Installer, state: Snapshot) -> Installer:
    own = set_up_of(founded_in(state), state)
    taken = state.only(lambda path: path in own or not is_configuration(path))
    return replace(
        installer,
        trusted=installer.trusted.updated(taken.changes),
        patched=None,
        vetted=installer.trusted,
    )


def _is_among(project: Project, others: Sequence[Project]) -> bool:
    return any((o.folder, o.language) == (project.folder, project.language) for o in others)


def _with_project(gates: Gates, new: Environment, state: Snapshot) -> Gates:
    """As if the base had had its set-up, and no code in it."""
    baseline, executor = gates.baseline, gates.executor
    set_up = {path: state.read(path) for path in set_up_of([new], state)}
    readings = [r for r in baseline.readings if not _is_among(r.environment, [new])]
    readings += (Reading(one, new, ()) for one in checkers_of(new) if one.is_installed(new))
    before, after = (
        [*(old for old in side if not _is_among(old, [new])), new]
        for side in (baseline.environments, gates.installed)
    )
    return replace(
        gates,
        executor=replace(executor, trusted_config={**executor.trusted_config, **set_up}),
        baseline=replace(baseline, environments=before, readings=readings),
        installed=after,
    )


def _cause(before: Environment, after: Environment) -> str:
    gone = [r.name for r in runners_of(before) if after.versions and not r.is_installed(after)]
    return f"they lack {gone[0]}, which runs the base's tests" if gone else after.fault
