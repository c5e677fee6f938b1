"""Baselines for direct tests. Nothing is measured."""

from ratchet_ecosystems.base.results import Result, SuiteRun
from ratchet_gates.baseline.measure import Baseline


def baseline_of(base, environments=(), failing=()):
    tests = SuiteRun.of((Result(test, "failed") for test in failing), 0)
    return Baseline(base, environments, [], tests, frozenset(), [])
