"""The user's own cards, each graded by its tests and by any that the user has kept back."""

from pathlib import Path

from ratchet.cards import TASKS_DIR
from ratchet.contracts.benches import Plan
from ratchet.contracts.chores import BranchRequest
from ratchet.errors import InputError, did_you_mean
from ratchet.git.command import Git
from ratchet_bench.task import Case, Exam, Files
from ratchet_repo.file_names import INSTALLED
from ratchet_repo.projects.file_roles import is_test_module
from ratchet_workspace.mirrors import open_place


def own_cards(plan: Plan) -> list[Case]:
    place = open_place(BranchRequest(repo=plan.repo))
    if not (cards := place.cards()):
        raise InputError(f"There is no card in {place.git.cwd / TASKS_DIR}.")
    kept_back = _kept_back(Path(plan.hidden), place.git) if plan.hidden else {}
    for slug in kept_back.keys() - cards.keys():
        raise InputError(f"{plan.hidden}/{slug} is for no card.{did_you_mean(slug, cards)}")
    cases = []
    for slug, card in cards.items():
        hidden = kept_back.get(slug, {})
        tests = (*card.tests, *filter(is_test_module, hidden))
        exam = Exam(tests, hidden) if tests else None
        cases.append(Case(slug, place.git.cwd, card, exam, plan.commit))
    return cases


def _kept_back(folder: Path, git: Git) -> dict[str, Files]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    if folder.resolve().is_relative_to(git.cwd):
        raise InputError(f"A run could read {folder}. Move it out of the repository.")
    found: dict[str, Files] = {}
    for own in folder.glob("[!.]*/"):
        files = (file.relative_to(own) for file in sorted(own.rglob("*")) if file.is_file())
        found[own.name] = {
            str(file): (own / file).read_bytes()
            for file in files
            if INSTALLED.isdisjoint(file.parts)
        }
        if not any(map(is_test_module, found[own.name])):
            raise InputError(f"{own} holds no file that is named as a test.")
    return found
