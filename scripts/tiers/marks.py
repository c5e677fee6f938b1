"""Sees to it, as pytest collects them, that every test is in the fast tier or in one component."""

from collections.abc import Sequence

import pytest

from scripts.tiers.components import COMPONENTS

_PLACES = {component.name: component.tests for component in COMPONENTS}


@pytest.hookimpl(tryfirst=True)  # Before -m deselects any.
def pytest_collection_modifyitems(items: Sequence[pytest.Item]) -> None:
    for item in items:
        path = item.nodeid.partition("::")[0]
        is_marked = any(map(item.get_closest_marker, ("quick", "real")))
        if path.startswith("tests/whole/") and not is_marked:
            item.add_marker(pytest.mark.real(component="runs"))
        names = [mark.kwargs.get("component", "") for mark in item.iter_markers("real")]
        is_real = names or item.get_closest_marker("long") or path.startswith("tests/real/")
        if is_real and (problem := _problem(path, names)):
            # A collection error, because xdist's workers cannot report a usage error.
            failure = f"{item.nodeid} {problem} See docs/testing.md."
            report = pytest.CollectReport(item.nodeid, "failed", failure, [])
            item.ihook.pytest_collectreport(report=report)


def _problem(path: str, names: Sequence[str]) -> str:
    if len(names) != 1 or names[0] not in _PLACES:
        return f"needs one mark `real(component=NAME)`, with a name from {', '.join(_PLACES)}."
    if not path.startswith(_PLACES[names[0]]):
        return f"is outside the tests of {names[0]}, in scripts/tiers/components.py."
    return ""
