import pytest

from ratchet.contracts.card import Card
from ratchet_repo.snapshot import Snapshot
from ratchet_workspace.commit_message import message_for_patch

CODE = "def fee(amount):\n    return 1\n"
REPORT = "When I check out with an empty basket the fee comes out wrong, and the page shows NaN"
TYPED = ["feat(cart): add tips", "fix: round fees", "Merge things"]
PLAIN = ["Add tips.", "Round fees."]


@pytest.mark.parametrize(
    ("said", "goal", "subjects", "wanted"),
    [
        ("", REPORT, TYPED, "fix: fix fee in shop.py"),
        ("", REPORT, PLAIN, "Fix fee in shop.py."),
        ("", "add a minimum fee. It is 2.", TYPED, "feat: add a minimum fee"),
        (
            "Waive the fee\n\nFor empty baskets.",
            REPORT,
            TYPED,
            "fix: Waive the fee\n\nFor empty baskets.",
        ),
        ("fix(shop): waive the fee", REPORT, TYPED, "fix(shop): waive the fee"),
        ("fix(shop): waive the fee", REPORT, PLAIN, "Waive the fee."),
        ("URLs keep their fee", REPORT, ["add tips"], "URLs keep their fee"),
    ],
)
def test_it_says_what_was_done_as_the_repository_would(tmp_path, said, goal, subjects, wanted):
    (tmp_path / "shop.py").write_text(CODE)
    state = Snapshot(tmp_path, frozenset({"shop.py"})).rewritten("shop.py", CODE.replace("1", "2"))
    assert message_for_patch(said, Card(goals=goal), state, subjects) == wanted


def test_a_long_subject_ends_at_a_word_and_is_whole_in_the_body(tmp_path):
    state = Snapshot(tmp_path, frozenset()).rewritten("shop.py", CODE)
    subject, body = message_for_patch(REPORT, Card(goals="x"), state, []).split("\n\n")
    assert (subject.endswith(" the…"), len(subject) <= 72, body) == (True, True, REPORT)
