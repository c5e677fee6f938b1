"""Runs the selected tests of every project, each with its own runner."""

from collections.abc import Sequence

from ratchet_ecosystems.base.environment import Site
from ratchet_ecosystems.base.executor import Rig
from ratchet_ecosystems.base.results import Result, SuiteRun, concerns
from ratchet_ecosystems.base.runner import Selection, Trial
from ratchet_ecosystems.registry import usable_runners
from ratchet_repo.projects.file_roles import is_prose
from ratchet_repo.projects.probe import MANIFESTS
from ratchet_repo.snapshot import Snapshot


async def run_tests(
    rig: Rig, sites: Sequence[Site], state: Snapshot, selection: Selection
) -> SuiteRun:
    run = SuiteRun()
    for site in sites:
        run |= await run_site(rig, site, sites, state, selection)
    return run


async def run_site(
    rig: Rig, site: Site, sites: Sequence[Site], state: Snapshot, selection: Selection
) -> SuiteRun:
    nested = [
        other.folder
        for other in filter(usable_runners, sites)
        if site.language and other.language == site.language
        if other.folder != site.folder and site.holds(other.folder)
    ]

    def is_ours(path: str) -> bool:
        return site.holds(path) and not any(f"{path}/".startswith(f"{n}/") for n in nested)

    def is_wanted(result: Result) -> bool:
        if result.status in ("hung", "crashed") or selection.files is None:
            return is_ours(result.path) or not result.path
        is_listed = selection.only is None or result.id in only or result.status == "unimported"
        return is_listed and concerns(files, result)

    files = [path for path in selection.files or () if is_ours(path) and _takes(site, state, path)]
    only, inner = set(selection.only or ()), sorted(site.inner(path) or "." for path in files)
    run = SuiteRun()
    for runner in (
        usable_runners(site)
        if files or (selection.files is None and _has_suite(site, state))
        else ()
    ):
        async with rig.copy(state, [site]) as tree, rig.folder() as box:
            trial = Trial(runner.name, rig, site, state, selection, inner, nested, tree, box)
            run |= (await runner.run(trial)).keeping(is_wanted)
    return run


def _has_suite(site: Site, state: Snapshot) -> bool:
    """A Python script or two, with no manifest and no tests, is not worth starting pytest for."""
    is_declared = any(state.has(site.outer(name)) for name in MANIFESTS["python"])
    return site.language != "python" or site.has_tests or is_declared


def _takes(site: Site, state: Snapshot, path: str) -> bool:
    is_doctest = site.language == "python" and is_prose(path)
    return site.owns(path) or is_doctest or (state.root / path).is_dir()
