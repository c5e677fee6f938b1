"""Runners' adapters, on what the real tools printed. tests/whole runs pytest and `node --test`."""

import pytest

from tests.support.direct.adapters import results
from tests.support.projects import SAMPLES
from tests.support.snapshots import snapshot_of

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("tool", "name", "line", "passing"),
    [
        ("vitest", "typescript", 6, ["src/calc.test.ts::calc::doubles"]),
        ("jest", "jest", 5, ["calc.test.js::calc::doubles"]),
        ("go test", "go", 8, ["calc_test.go::TestDouble", "calc_test.go::TestDouble::of_four"]),
        ("cargo test", "rust", 18, ["src/lib.rs::doc double", "src/lib.rs::tests::doubles"]),
    ],
)
async def test_each_test_has_its_id_and_a_failure_its_place(tool, name, line, passing, tmp_path):
    sample = SAMPLES[name]
    state = snapshot_of(tmp_path / "repo", sample.files)
    run = await results(tool, tool, sample.language, state, tmp_path)
    assert sorted(result.id for result in run.having("passed")) == passing
    (failure,) = (result.as_diagnostic() for result in run.red)
    assert (failure.test, failure.line, "-1" in failure.message) == (sample.failing, line, True)


@pytest.mark.parametrize(("tool", "name"), [("go test", "go"), ("cargo test", "rust")])
async def test_code_that_does_not_compile_fails_its_tests(tool, name, tmp_path):
    sample = SAMPLES[name]
    state = snapshot_of(tmp_path / "repo", sample.files, {sample.source: ("a * 2", '"two"')})
    run = await results(tool, f"{tool}-compile", sample.language, state, tmp_path)
    (failure,) = run.red
    assert (failure.status, failure.frames[-1].path) == ("unimported", sample.source)
    assert run.failed(sample.failing)
