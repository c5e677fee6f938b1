import asyncio

import pytest

from ratchet.settings.load import load_settings
from ratchet_learning.models import curation, registry
from ratchet_learning.models.dataset import dataset_for
from ratchet_learning.store import open_store
from ratchet_learning.trials.chance import chance_of
from tests.support.experiences import BANK, SHOP, WRONG, experience, goals, post, sample
from tests.support.repository import FIX, agent

BASE, LEARNED = "ollama/tiny-coder:1b", "ollama/ratchet-tiny-python:v1"
SAME = "--- a/calc.py\n+++ b/calc.py\n+the same\n"
TESTS = ["tests/test_calc.py"]


@pytest.fixture(autouse=True)
def set_up(home, monkeypatch):
    for name, value in {"MODEL": BASE, "WEIGHTS": "unused", "MIN_EXAMPLES": "2"}.items():
        monkeypatch.setenv(f"AGENT_LEARN_{name}", value)


def in_store(home, work):
    async def do():
        async with open_store(home / "experience.db") as store, store.writing():
            return await work(store)

    return asyncio.run(do())


def add_version(home, state):
    """As training on the present data leaves it."""

    async def add(store):
        recipe = curation.recipe(await dataset_for(store, "python"), load_settings())
        fields = {"base": BASE, "language": "python", "dataset": recipe, "state": state}
        await registry.add(store, registry.Version(name=LEARNED, **fields))

    in_store(home, add)


def test_the_data_is_deduplicated_capped_ordered_and_held_out_by_task(home):
    (busy, hard, refused, leaking), (held,) = goals(4, held_out=False), goals(1, held_out=True)
    for reply in ("oldest", "a longer reply", "short", "short"):
        post("runs", experience(busy, sample=sample("Fix", reply)))
    post("runs", experience(hard, sample=sample("Fix", "hard"), attempts=3))
    post("runs", experience(refused, runId="refused", sample=sample("Fix", "refused")))
    post("decisions", {"runId": "refused", "choice": "rejected"})
    for goal in (leaking, held, held):
        post("runs", experience(goal, sample=sample("Fix", goal), patch=SAME))
    dataset = in_store(home, lambda store: dataset_for(store, "python"))
    assert [taught.reply for taught in dataset.samples] == ["short", "a longer reply", "hard"]
    assert [run.case.card.goals for run in dataset.held_out] == [(held,)]
    ended = agent("learn")
    assert ended.status == 0
    assert "too little data. There are 3 examples and 1 held-out task" in ended.stdout


@pytest.mark.parametrize(
    ("wins", "losses", "is_clear"),
    [(5, 0, True), (4, 0, False), (6, 1, False), (9, 2, True), (0, 0, False)],
)
def test_only_a_lopsided_result_is_more_than_chance(wins, losses, is_clear):
    assert (chance_of(wins, losses) < 0.05) == is_clear


@pytest.mark.real(component="runs")
@pytest.mark.parametrize("solver", [LEARNED, BASE])
def test_a_better_challenger_is_promoted_and_rolled_back_and_a_worse_one_refused(
    calc, model, home, monkeypatch, solver
):
    base = calc.git("rev-parse", "HEAD").strip()
    for goal in (*goals(2, False, tests=TESTS), *goals(5, True, tests=TESTS)):
        case = {"repo": str(calc.path), "base": base, "card": {"goals": goal, "tests": TESTS}}
        post("runs", experience(case=case, sample=sample(goal, "reply")))
    add_version(home, "challenger")
    monkeypatch.setenv("OLLAMA_API_BASE", model.url)
    model.known.add(LEARNED.partition("/")[2])
    model.answer = lambda request: FIX if solver.endswith(request["model"]) else "GIVE UP: no"

    def asked():
        with monkeypatch.context() as only_here:  # A trial must leave mutants out by itself.
            only_here.setenv("AGENT_MUTANT_SECONDS", "0")
            calc.run("--fresh", f"--models={BASE}")
        return f"ollama/{model.requests[-1]['model']}"

    news = agent("learn").stdout
    assert f"nothing is new since {LEARNED}" in agent("learn").stdout
    assert asked() == solver
    if solver == BASE:
        assert f"Refused {LEARNED}. It solved 0 of 5 held-out tasks, against 5" in news
        return
    assert f"Promoted {LEARNED}. It solved 5 of 5 held-out tasks, against 0" in news
    assert f"ask {BASE} again" in agent("learn", "rollback").stdout
    assert (asked(), "rolled back" in agent("learn", "models").stdout) == (BASE, True)


def test_a_champion_that_drifts_in_one_repository_gives_way_there_alone(home):
    def advice(origin):
        situation = {"kind": "k", "language": "python", "wording": "", "models": [BASE]}
        return post("advice", situation | {"origin": origin})

    add_version(home, "promoted")
    for _ in range(8):
        assert advice(SHOP)["standIns"] == {BASE: LEARNED}
        post("runs", experience(servedBy=BASE))
        post("runs", experience(servedBy=LEARNED, verdict="rejected", signals=WRONG))
    assert (advice(SHOP)["standIns"], advice(BANK)["standIns"]) == ({}, {BASE: LEARNED})
    assert "its reward is 0.38 over 8 runs, against 0.88" in advice(SHOP)["notes"][0]
