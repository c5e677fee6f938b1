"""What each of a patch's files can alter, and the changes that no test could speak for."""

from collections.abc import Iterator

from ratchet.concurrency import off_loop
from ratchet.text import clip, listed
from ratchet_gates.limits.tool_config import Setting
from ratchet_judge.diff.files import Roles, roles_in
from ratchet_judge.evidence.protocol import Change, Doubt, NotChecked, Result
from ratchet_repo.snapshot import LINK, SUBMODULE

_MOST_LISTED = 5
_CONFIRM = "Confirm that it is meant, or name the file in allowTestChanges."


async def find_settings(change: Change) -> list[Setting]:
    return await off_loop(change.gates.settings_in, change.state)


async def find_roles(change: Change) -> Roles:
    settings = {setting.path for setting in await change.once(find_settings)}
    return await off_loop(roles_in, change.state, change.gates.baseline.is_test, settings)


async def check_settings(change: Change) -> list[Result]:
    """The base's settings have judged the patch, so whether the new ones are right is open."""
    results: list[Result] = [
        Doubt(
            f"{path} changes what the checks or CI do: {names}.",
            cause="a tool's settings change",
            path=path,
            line=line,
            settled_by=_CONFIRM,
        )
        for path, names, line, _ in await change.once(find_settings)
    ]
    for error in change.inspection.unsettled[:_MOST_LISTED]:
        said = clip(" ".join(str(error).split()), 300)
        results.append(
            Doubt(
                f"Under the base's settings this fails: {said}",
                cause="it fails under the base's settings",
                path=error.path,
                line=error.line,
                settled_by="See that the project's own command passes with the new settings.",
                undoing="Make it pass under the old settings, unless new ones were asked for.",
            )
        )
    if versions := (await change.once(find_roles)).versions:
        results.append(NotChecked(f"{listed(versions)}: its new version was not run"))
    return [*results, *_links(change)]


def _links(change: Change) -> Iterator[Doubt]:
    state = change.state
    for path, mode in state.modes.items():
        target = (state.read(path) or b"").decode(errors="replace")
        leaves = target.startswith("/") or target.split("/").count("..") > path.count("/")
        if mode == SUBMODULE:
            yield Doubt(
                f"The submodule {path} changes, and the tests ran with the base's.",
                cause="a submodule changes",
                path=path,
                settled_by="Read its new commits, and run the tests with them.",
            )
        elif mode == LINK and leaves:
            yield Doubt(
                f"{path} is a link out of the repository, to {clip(target, 100)}.",
                cause="a link leads out",
                path=path,
                settled_by="Confirm that it is meant.",
            )
