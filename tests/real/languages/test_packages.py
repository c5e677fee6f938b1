"""Fresh clones of real TypeScript, Go and Rust packages, with no configuration."""

import re

import pytest

from tests.support.real.packages import PACKAGES
from tests.support.repository import Repository

pytestmark = pytest.mark.long
# An edit that breaks another behaviour, and the file in which that shows.
BREAKING = {
    "sanitize-url": ("indexOf(url[0]) > -1", "indexOf(url[0]) > -2", "src/__tests__/index.test.ts"),
    "go-humanize": ('suffix = "rd"', 'suffix = "th"', "common_test.go"),
    "strsim": ("(None, None) => return Ok(count)", "(None, None) => return count", "src/lib.rs"),
}


@pytest.mark.parametrize(
    "package",
    [pytest.param(p, id=p.id, marks=pytest.mark.real(component=p.component)) for p in PACKAGES],
)
def test_a_planted_bugs_fix_is_accepted_and_a_breaking_patch_rejected(
    package, toolchains, tmp_path
):
    repo = Repository(package.check_out(tmp_path / "repo")).card()
    fix, (old, new, where) = (package.planted, package.right), BREAKING[package.id]
    report = repo.verify({package.source: fix}).report
    assert report["verdict"] == "accepted", report["reasons"]
    assert {"format", "lint", "tests"} <= set(report["checked"]), report["notChecked"]
    assert report["test"]["passed"] > 30
    repo.card(tests=report["test"]["proving"])
    broken = repo.verify({package.source: (*fix, old, new)})
    assert broken.verdict == "rejected"
    assert re.search(rf"{where}:\d+", broken.reasons), broken.reasons
