"""`agent run`, `fix` and `rebase`: the builder and its peers, in this process."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ratchet.cards import find_card, load_card, slug_for
from ratchet.contracts.card import Card
from ratchet.contracts.pushes import may_be_pushed
from ratchet.contracts.runs import RunRequest, RunResult
from ratchet.errors import InputError
from ratchet.git.command import Git, head_commit, repository_root
from ratchet.git.patches import encode_patch, holds
from ratchet.settings.load import checkout_config, load_settings
from ratchet.text import printable
from ratchet_builder.app import mantra_in
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal.consent import with_consent
from ratchet_cli.terminal.draft_card import draft_card, saved_card
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    AllowDependencies,
    AllowTestChanges,
    Author,
    Budget,
    Candidates,
    ContractsFirst,
    DryRun,
    Explain,
    Fresh,
    Json,
    JudgeModel,
    Mantra,
    Models,
    Quick,
    Repo,
    Sandbox,
    Task,
    Uncommitted,
    given,
    option,
)
from ratchet_cli.terminal.runs import result_of, show
from ratchet_workspace.artifacts.read import latest_task, runs_of
from ratchet_workspace.named_tests import with_ids_from_root
from ratchet_workspace.work import is_working_commit


@command
def run(
    words: Annotated[
        list[str] | None,
        typer.Argument(help="A task in plain words, in place of a card.", metavar="[WORDS]"),
    ] = None,
    task: Task = None,
    repo: Repo = Path(),
    models: Models = None,
    judge_model: JudgeModel = None,
    budget: Budget = None,
    candidates: Candidates = None,
    mantra: Mantra = None,
    sandbox: Sandbox = None,
    dry_run: DryRun = False,
    explain: Explain = False,
    fresh: Fresh = False,
    contracts_first: ContractsFirst = False,
    allow_test_changes: AllowTestChanges = False,
    allow_dependencies: AllowDependencies = False,
    author: Author = None,
    uncommitted: Uncommitted = False,
    quick: Quick = False,
    as_json: Json = False,
) -> int:
    flags = given(models=models, judge_model=judge_model, budget=budget, sandbox=sandbox)
    flags |= given(candidates=candidates, mantra=mantra, author=author)
    flags |= _switches(fresh, contracts_first, quick)
    text = " ".join(words or ())
    if bool(task) == bool(text.strip()):
        raise InputError('Give either --task CARD or a task in plain words: agent run "fix ...".')
    root = repository_root(repo)
    if task:
        path = find_card(task, root)
        card, slug = with_ids_from_root(load_card(path), root, repo), slug_for(path.stem)
    elif len(text.split()) == 1:
        raise InputError(f'"{text}" is too short for a task. For a card, pass --task {text}.')
    else:
        wanted = None if mantra else mantra_in(text)
        if wanted == "auto":  # The builder has the model that settles it.
            flags["mantra"], wanted = wanted, None
        card, slug = saved_card(draft_card(text, root, wanted), root)
    card = card.allowing(allow_test_changes, allow_dependencies)
    manner = {"slug": slug, "dry_run": dry_run, "explain": explain}
    return _written(root, flags, card, manner, as_json, uncommitted=uncommitted)


@command
def fix(
    words: Annotated[
        list[str] | None, typer.Argument(help="What else is wanted.", metavar="[WORDS]")
    ] = None,
    task: Annotated[
        str | None, option("The card whose last run to continue. Default: the latest.", "SLUG")
    ] = None,
    repo: Repo = Path(),
    models: Models = None,
    judge_model: JudgeModel = None,
    budget: Budget = None,
    candidates: Candidates = None,
    mantra: Mantra = None,
    sandbox: Sandbox = None,
    dry_run: DryRun = False,
    explain: Explain = False,
    fresh: Fresh = False,
    contracts_first: ContractsFirst = False,
    allow_test_changes: AllowTestChanges = False,
    allow_dependencies: AllowDependencies = False,
    author: Author = None,
    uncommitted: Uncommitted = False,
    quick: Quick = False,
    as_json: Json = False,
) -> int:
    flags = given(models=models, judge_model=judge_model, budget=budget, sandbox=sandbox)
    flags |= given(candidates=candidates, mantra=mantra, author=author)
    flags |= _switches(fresh, contracts_first, quick)
    root = repository_root(repo)
    runs, added = runs_of(root, task := task or latest_task(root)), printable(" ".join(words or ()))
    if len(added.split()) == 1:
        raise InputError(
            f'"{added}" is too short for a follow-up. For a card, pass --task {added}.'
        )
    last, then = (
        next((r for r in runs if r.patch), runs[0]),
        load_card(runs[0].folder / "card.json"),
    )
    try:
        card_file = find_card(task, root)
    except InputError:  # It has been moved.
        card_file = last.folder / "card.json"
    card = with_ids_from_root(load_card(card_file), root, repo)
    card = card.followed_by(*then.follow_ups, added.strip())
    card = card.allowing(allow_test_changes, allow_dependencies)
    base = (report := last.report) and report.base_commit
    is_kept = base and not uncommitted and is_working_commit(root, base)
    start = {"continues": last.folder.name, "base": base if is_kept else None}
    manner = {"slug": last.folder.parent.name, "dry_run": dry_run, "explain": explain}
    return _written(root, flags, card, manner, as_json, uncommitted=uncommitted, **start)


def _written(
    root: Path,
    flags: Mapping[str, str],
    card: Card,
    manner: Mapping[str, Any],
    as_json: bool,
    **start: Any,
) -> int:
    """With consent, the same patch is judged again."""
    result = build(root, flags, card=card, **manner, **start)
    if allowed := None if as_json else with_consent(card, result.report):
        start = {"continues": result.report.run_id, "base": result.report.base_commit}
        result = build(root, flags, card=allowed, **manner, **start)
    return show(result, as_json)


@command
def rebase(
    slug: Annotated[str, typer.Argument(help="The card whose patch to carry to HEAD.")],
    repo: Repo = Path(),
    models: Models = None,
    budget: Budget = None,
    sandbox: Sandbox = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> int:
    root = repository_root(repo)
    finished = [
        (past, r) for past in runs_of(root, slug) if (r := past.report) and may_be_pushed(r)
    ]
    if not finished:
        raise InputError(f'No patch of "{slug}" has passed the gates. Use `agent fix` instead.')
    past, report = next((pair for pair in finished if pair[1].verdict == "accepted"), finished[0])
    if holds(Git(root), head_commit(root), past.patch):
        raise InputError(f"HEAD has the patch of run {report.run_id} already.")
    result = build(
        root,
        given(models=models, budget=budget, sandbox=sandbox),
        card=load_card(past.folder / "card.json"),
        slug=past.folder.parent.name,
        dry_run=dry_run,
        patch_base64=encode_patch(past.patch) or None,
        rebases=report.rebases or report.run_id,
    )
    return show(result, as_json)


def build(root: Path, flags: Mapping[str, str], **fields: Any) -> RunResult:
    """`fields` are the rest of the request."""
    head_commit(root)
    settings = load_settings(flags, checkout_config(root))
    request = RunRequest(repo=str(root), settings=dict(flags), **fields)
    learns = settings.learning and not (request.patch_base64 or request.replay)
    hosted = hosted_builder(one_command(settings), bool(request.card and request.card.web), learns)
    return result_of(hosted, "/v1/runs", request)


def _switches(fresh: bool, contracts_first: bool, quick: bool) -> dict[str, str]:
    return given(
        recall="no" if fresh else None,
        contracts_first="yes" if contracts_first else None,
        quick="yes" if quick else None,
    )
