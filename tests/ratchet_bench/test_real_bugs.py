"""The lists of real bugs. A failure here must show no more of a bug than its id."""

from ratchet_bench.suites.real_bugs import UNSEEN, real_bugs
from tests.support.real.bugs import LISTS, tasks


def test_no_bug_is_listed_twice():
    bugs = [bug for name in LISTS for bug in tasks(name)]
    ids = {bug.id for bug in bugs}
    faults = {(bug.package, bug.broken_version, bug.fail_to_pass) for bug in bugs}
    counts = len(bugs), len(ids), len(faults)
    assert counts == (46, 46, 46)


def test_no_design_is_chosen_on_a_package_of_the_unseen_bugs():
    seen = {bug.package for name in ("real", "spare") for bug in tasks(name)}
    unseen = {bug.package for bug in real_bugs(UNSEEN)}
    assert unseen and not unseen & seen


def test_every_bug_has_pinned_tools_and_a_card_whose_tests_are_laid_over_it():
    unfit = [
        bug.id
        for name in LISTS
        for bug in tasks(name)
        if not all("==" in requirement for requirement in bug.test_requirements)
        or not all(test.startswith(bug.test_paths) for test in bug.card.tests)
    ]
    assert unfit == []
