"""The Rust ecosystem."""

from collections.abc import Sequence
from pathlib import Path

from ratchet_ecosystems.base.by_hand import ByHand
from ratchet_ecosystems.base.checker import Call
from ratchet_ecosystems.base.ecosystem import Ecosystem
from ratchet_ecosystems.base.environment import Environment
from ratchet_ecosystems.base.install import Installer
from ratchet_ecosystems.rust.checks import CLIPPY, RUSTFMT
from ratchet_ecosystems.rust.environment import CARGO, equip_rust
from ratchet_ecosystems.rust.runner import CARGO_TEST
from ratchet_repo.projects.probe import Project


class RustEcosystem(Ecosystem):
    """Crates, built and tested by cargo."""

    language = "rust"
    runners = (CARGO_TEST,)
    checkers = (RUSTFMT, CLIPPY)

    toolchain = CARGO
    shares_builds = True
    certificate_variables = ("CARGO_HTTP_CAINFO",)

    async def build(
        self, installer: Installer, project: Project, built: Sequence[Environment]
    ) -> Environment:
        return await equip_rust(installer, project)

    def by_hand(self, call: Call, checkout: Path) -> ByHand:
        tools = {
            CARGO_TEST.name: ["cargo test --workspace"],
            RUSTFMT.name: ["cargo fmt --all --check"],
            CLIPPY.name: ["cargo clippy --workspace --tests"],
        }
        return ByHand(["cargo fetch"] if "CARGO_HOME" in call.environment.env else [], tools)
