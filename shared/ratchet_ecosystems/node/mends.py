"""What may be tried when a Node.js package's tests do not run on the base."""

import re
from collections.abc import Iterator, Sequence

from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.mends import with_step
from ratchet_ecosystems.base.results import Result
from ratchet_ecosystems.node.build import neighbours_builds, own_build, run_script
from ratchet_ecosystems.node.versions import CURRENT
from ratchet_ecosystems.node.workspace import Workspace
from ratchet_repo.manifests import table
from ratchet_repo.snapshot import Snapshot

_LACKS_A_FILE = re.compile(
    r"(?i)cannot find|failed to (resolve|load)|could not (locate|resolve)|ENOENT|not.?found"
)
_GENERATOR = re.compile(r"(\w+:)?(gen(erate)?|codegen|prepare)(:[\w-]+)?")
_NEEDS_A_NEWER_NODE = re.compile(
    r"ERR_REQUIRE_ESM|ERR_UNKNOWN_(FILE_EXTENSION|BUILTIN_MODULE)|bad option"
    r"|requires Node|module 'node:"
)


def node_mends(
    trusted: Snapshot, environment: Environment, failures: Sequence[Result]
) -> Iterator[Package]:
    said, folder = "\n".join(result.message for result in failures), environment.folder
    workspace = Workspace.around(trusted, folder)
    if _LACKS_A_FILE.search(said):
        scripts = table(workspace.manifest(folder), "scripts")
        names = [n for n in scripts if _GENERATOR.fullmatch(n) and "husky" not in str(scripts[n])]
        for steps in (
            list(neighbours_builds(workspace, environment)),
            *([run_script(workspace, environment, folder, name)] for name in names[:2]),
            list(own_build(workspace, environment, folder)),
        ):
            if set(steps).difference(environment.build):
                yield with_step(environment, *steps)
    if (
        _NEEDS_A_NEWER_NODE.search(said)
        and int(environment.versions["node"].split(".")[0]) < CURRENT
    ):
        yield Package(version=str(CURRENT))
