"""The Go ecosystem."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ratchet_ecosystems.base.by_hand import ByHand
from ratchet_ecosystems.base.checker import Call
from ratchet_ecosystems.base.ecosystem import Ecosystem
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.base.library_symbols import ErrorPlace, LibrarySymbol, module_members
from ratchet_ecosystems.go.checks import GO_VET, GOFMT
from ratchet_ecosystems.go.environment import GO, equip_go
from ratchet_ecosystems.go.runner import GO_TEST
from ratchet_repo.projects.probe import Project
from ratchet_repo.syntax.go.packaging import go_module


class GoEcosystem(Ecosystem):
    """Go's modules, with the tools that come with it."""

    language = "go"
    runners = (GO_TEST,)
    checkers = (GOFMT, GO_VET)

    toolchain = GO
    registry_variables = ("GOPROXY", "GOSUMDB", "GONOSUMDB")

    async def build(
        self, installer: Installer, project: Project, built: Sequence[Environment]
    ) -> Environment:
        return await equip_go(installer, project)

    def by_hand(self, call: Call, checkout: Path) -> ByHand:
        tools = {
            GO_TEST.name: ["go test ./..."],
            GOFMT.name: ["gofmt -l ."],
            GO_VET.name: ["go vet ./..."],
        }
        return ByHand(["go mod download"] if "GOMODCACHE" in call.environment.env else [], tools)

    def library_symbols(
        self, environment: Environment, error: ErrorPlace
    ) -> Iterator[LibrarySymbol]:
        """Only the standard library's, whose paths name no host."""
        ours = f"{go_module(error.state, environment.folder)}/"
        for module, member in module_members(error):
            if "." not in module and not f"{module}/".startswith(ours):
                yield LibrarySymbol("go", f"{module}.{member}", environment.versions.get("go", ""))
