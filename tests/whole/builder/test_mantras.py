"""How a mantra steers a run."""

from tests.support.repository import FIX, add_returning


def test_plain_words_show_their_card_and_the_fastest_mantra_loosens_no_gate(calc, model):
    model.says(add_returning("5 if a == 2 and b == 3 else 0"))
    ended = calc.agent("run", "quickly fix add for tests/test_calc.py", "--json")
    assert "mantra: lightning_fast" in ended.stderr
    assert (ended.verdict, len(model.requests)) == ("needs_review", 1)


def test_the_cheapest_model_settles_unclear_words_and_the_mantra_picks_the_tier(calc, model):
    model.says("That is Cautiously Precise.", FIX)
    models = "--models=openai/small,openai/large"
    report = calc.agent("run", "painstakingly fix add", models, "--candidates=1", "--json").report
    assert [request["model"] for request in model.requests] == ["small", "large"]
    assert (report["mantra"], report["usage"]["modelCalls"]) == ("cautiously_precise", 2)
