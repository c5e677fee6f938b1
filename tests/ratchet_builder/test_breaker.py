from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ratchet.contracts.findings import Stage
from ratchet_builder.attempts.breaker import Mark, best_index, next_move

SETTINGS = settings(max_examples=400, deadline=None, database=None)
MARKS = st.builds(
    Mark,
    stage=st.sampled_from(Stage),
    errors=st.integers(1, 6),
    checksum=st.none() | st.sampled_from("abcdefgh"),
    symptoms=st.frozensets(st.sampled_from("xyz")),
    hang=st.booleans(),
)


def ran(*counts):
    return [Mark(Stage.RAN, n, f"patch {i}", frozenset([str(n)])) for i, n in enumerate(counts)]


def hung(name):
    return Mark(Stage.HALTED, 1, name, frozenset([name]), hang=True)


def test_worse_rolls_back_and_a_return_to_old_errors_changes_course():
    assert next_move(ran(5, 3, 8), 9).action == "roll_back"
    assert next_move(ran(3, 8, 3), 9).action == "change_course"


def test_one_syntax_error_is_not_progress_on_thirty_failures():
    history = [*ran(30), Mark(Stage.UNPARSED, 1, "broken", frozenset("s"))]
    assert (best_index(history), next_move(history, 9).action) == (0, "roll_back")


def test_two_hangs_in_a_row_stop_but_one_does_not():
    assert next_move([hung("a")], 9).action == "refine"
    assert next_move([hung("a"), hung("b")], 9).action == "stop"


@seed(1)
@SETTINGS
@given(st.lists(MARKS, max_size=1), st.integers(2, 20))
def test_the_first_two_attempts_are_always_allowed(history, budget):
    assert next_move(history, budget).action != "stop"


@seed(2)
@SETTINGS
@given(st.lists(MARKS, min_size=1, max_size=12), st.integers(1, 12))
def test_no_attempt_follows_a_spent_budget_or_five_without_a_new_best(history, budget):
    ranks = [mark.rank if mark.checksum else (1, 0) for mark in history]
    is_stale = len(ranks) >= 5 and min(ranks[-5:]) >= min([(1, 0), *ranks[:-5]])
    if len(history) >= budget or is_stale:
        assert next_move(history, budget).action == "stop"


@seed(3)
@SETTINGS
@given(st.sets(st.integers(1, 500), min_size=1, max_size=30))
def test_a_falling_count_is_never_interrupted(counts):
    assert next_move(ran(*sorted(counts, reverse=True)), 31).action == "refine"


@seed(4)
@SETTINGS
@given(st.lists(MARKS, min_size=1, max_size=12))
def test_a_patch_worse_than_the_best_is_never_built_on(history):
    last = history[-1]
    if last.checksum and any(mark.checksum and mark.rank < last.rank for mark in history):
        assert next_move(history, 99).action != "refine"


@seed(5)
@SETTINGS
@given(st.lists(MARKS.filter(lambda mark: mark.checksum), min_size=1, max_size=6), st.data())
def test_a_repeated_patch_changes_course_or_stops(history, data):
    again = data.draw(st.sampled_from(history))
    assert next_move([*history, again], 99).action in ("change_course", "stop")
