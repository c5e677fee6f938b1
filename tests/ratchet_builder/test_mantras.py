from typing import get_args

import pytest

from ratchet.contracts.card import Mantra
from ratchet.settings.load import Settings
from ratchet_builder.budget.effort import effort_of
from ratchet_builder.budget.presets import mantra_in, presets


@pytest.mark.parametrize("name", get_args(Mantra))
def test_each_mantra_has_a_preset_and_its_own_name_picks_it(name):
    assert name in presets()
    assert mantra_in(f"{name.replace('_', ' ')}: fix add") == name


@pytest.mark.parametrize(
    ("words", "mantra"),
    [
        ("quickly write an email validator", "lightning_fast"),
        ("Please carefully rename the column", "carefully_diligent"),
        ("quickly but carefully fix add", "quick_and_accurate"),
        ("fix the parser, and take your time", "deliberately_thorough"),
        ("fix the fast path, so that it closes safely", None),
        ("apply the discount only once", None),
        ("supply a default", None),
        ("painstakingly fix add", "auto"),
        ("boldly and cautiously fix add", "auto"),
    ],
)
def test_rules_read_the_manner_from_the_words(words, mantra):
    assert mantra_in(words) == mantra


def test_a_flag_beats_the_mantra_which_beats_the_settings():
    effort = effort_of("thoroughly_precise", Settings(budget=2, candidates=9), {"budget"})
    assert (effort.attempts, effort.candidates) == (2, presets()["thoroughly_precise"].candidates)


def test_an_unknown_mantra_is_refused_with_the_known_ones(calc):
    ended = calc.run("--mantra=lightning")
    assert (ended.status, "lightning_fast" in ended.stderr) == (2, True)
