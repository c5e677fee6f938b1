"""Real TypeScript, Go and Rust packages, each with a bug planted in it.

The code and tests belong to their authors: @braintree/sanitize-url from npm, and go-humanize and
strsim from Debian, which `scripts/components sources` fetches.
"""

import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ratchet_bench.task import commit_all
from tests.support.places import CACHE

_DEBIAN = CACHE / "sources/usr/share"


@dataclass(frozen=True)
class Package:
    id: str
    component: str  # Of scripts/tiers: the one that has its tools.
    source: str
    right: str
    planted: str  # In place of `right`.
    gates: str  # The package's own, as a person would run them.

    def check_out(self, repo: Path) -> Path:
        """A fresh clone: nothing is installed or built."""
        if self.id == "sanitize-url":
            _from_npm("@braintree/sanitize-url@7.1.2", repo)
        elif self.id == "go-humanize":
            shutil.copytree(_DEBIAN / "gocode/src/github.com/dustin/go-humanize", repo)
            (repo / "go.mod").write_text("module github.com/dustin/go-humanize\n\ngo 1.21\n")
        else:
            shutil.copytree(next(_DEBIAN.glob("cargo/registry/strsim-*")), repo)
        file = repo / self.source
        assert file.read_text().count(self.right) == 1
        file.write_text(file.read_text().replace(self.right, self.planted))
        (repo / ".gitignore").write_text("node_modules\ndist\ntarget\nCargo.lock\n")
        commit_all(repo)
        return repo


def _from_npm(name: str, repo: Path) -> None:
    with tempfile.TemporaryDirectory(dir=repo.parent) as work:
        subprocess.run(["npm", "pack", "--silent", name], cwd=work, check=True, capture_output=True)
        with tarfile.open(next(Path(work).glob("*.tgz"))) as archive:
            archive.extractall(work, filter="data")
        Path(work, "package").rename(repo)


PACKAGES = (
    Package(
        "sanitize-url",
        "node",
        "src/index.ts",
        "urlSchemeParseResults[0].toLowerCase().trim()",
        "urlSchemeParseResults[0].trim().slice(1)",
        "npx prettier --check .; npm run lint; npx tsc --noEmit; npx vitest run",
    ),
    Package(
        "go-humanize",
        "go",
        "ordinals.go",
        "if x%100 != 12 {",
        "if x%100 != 22 {",
        "gofmt -l .; go vet ./...; go test -count=1 ./...",
    ),
    Package(
        "strsim",
        "rust",
        "src/lib.rs",
        "(Some(x), Some(y)) => if x != y { count += 1 },",
        "(Some(x), Some(y)) => if x != y { count += 2 },",
        "cargo fmt --check; cargo clippy --tests; cargo test",
    ),
)
