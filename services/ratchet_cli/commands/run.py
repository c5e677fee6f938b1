"""`agent run`, `fix` and `verify`: the builder and the judge, in this process."""

import asyncio
import base64
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ratchet.cards import find_card, load_card, slug_for
from ratchet.contracts.card import Card
from ratchet.contracts.jobs import Job
from ratchet.contracts.pushes import may_be_pushed
from ratchet.contracts.runs import Report, RunRequest, RunResult
from ratchet.errors import InputError
from ratchet.git.command import Git, head_commit, repository_root
from ratchet.git.patches import holds
from ratchet.settings.load import Settings, checkout_config, load_settings
from ratchet_builder.budget.presets import mantra_in
from ratchet_cli.host.services import hosted_builder, one_command
from ratchet_cli.terminal import exits
from ratchet_cli.terminal.explanation import explained
from ratchet_cli.terminal.follow import follow
from ratchet_cli.terminal.report import print_result
from ratchet_workspace.artifacts.read import runs_of


@dataclass(frozen=True)
class Order:
    repo: Path
    flags: Mapping[str, str | None]
    dry_run: bool
    as_json: bool
    explain: bool = False


def run(order: Order, task: str | None, words: str) -> int:
    if bool(task) == bool(words.strip()):
        raise InputError('Give either --task CARD or a task in plain words: agent run "fix ...".')
    root = repository_root(order.repo)
    if task:
        path = find_card(task, root)
        return _carry_out(order, root, load_card(path), slug_for(path.stem))
    if len(words.split()) == 1:
        raise InputError(f'"{words}" is too short for a task. For a card, pass --task {words}.')
    from ratchet_cli.terminal.draft_card import draft_card, show_card

    wanted = None if order.flags["mantra"] else mantra_in(words)
    if wanted == "auto":  # The builder has the model that settles it.
        order, wanted = replace(order, flags={**order.flags, "mantra": wanted}), None
    card, slug = draft_card(words, root, wanted)
    show_card(card, slug)
    return _carry_out(order, root, card, slug)


def fix(order: Order, task: str) -> int:
    root = repository_root(order.repo)
    runs = runs_of(root, task)
    last = next((past for past in runs if past.patch), runs[0])
    try:
        card_file = find_card(task, root)
    except InputError:  # It was drafted from plain words, or has been moved.
        card_file = last.folder / "card.json"
    return _carry_out(order, root, load_card(card_file), last.folder.parent.name, last.folder.name)


def verify(order: Order, task: str, patch_file: str) -> int:
    root = repository_root(order.repo)
    path = find_card(task, root)
    card = load_card(path)
    try:
        patch = sys.stdin.buffer.read() if patch_file == "-" else Path(patch_file).read_bytes()
    except OSError as error:
        raise InputError(f"{patch_file}: cannot be read: {error.strerror}.") from error
    if not patch.strip():
        raise InputError("The patch is empty. `git diff HEAD` leaves out untracked files.")
    return _carry_out(order, root, card, slug_for(path.stem), patch=patch)


def rebase(order: Order, task: str) -> int:
    root = repository_root(order.repo)
    finished = [(run, r) for run in runs_of(root, task) if (r := run.report) and may_be_pushed(r)]
    if not finished:
        raise InputError(f'No patch of "{task}" has passed the gates. Use `agent fix` instead.')
    run, report = next((pair for pair in finished if pair[1].verdict == "accepted"), finished[0])
    if holds(Git(root), head_commit(root), run.patch):
        raise InputError(f"HEAD has the patch of run {report.run_id} already.")
    card, slug = load_card(run.folder / "card.json"), run.folder.parent.name
    first = report.rebases or report.run_id
    return _carry_out(order, root, card, slug, patch=run.patch, rebases=first)


def _carry_out(
    order: Order,
    root: Path,
    card: Card,
    slug: str,
    continues: str | None = None,
    patch: bytes = b"",
    rebases: str | None = None,
) -> int:
    head_commit(root)
    flags = {name: value for name, value in order.flags.items() if value is not None}
    settings = load_settings(flags, checkout_config(root))
    request = RunRequest(
        repo=str(root),
        card=card,
        slug=slug,
        settings=dict(flags),
        dry_run=order.dry_run,
        explain=order.explain,
        continues=continues,
        patch_base64=base64.b64encode(patch).decode() or None,
        rebases=rebases,
    )
    result = result_of(request, settings)
    print_result(result, order.as_json)
    report = result.report
    if report.explanation and not order.as_json:
        print(*explained(report.explanation), sep="\n")
    if report.interrupted:
        return exits.INTERRUPTED
    if report.fault:
        return exits.BY_FAULT[report.fault]
    return 0 if report.verdict == "accepted" else exits.NOT_ACCEPTED


def result_of(request: RunRequest, settings: Settings) -> RunResult:
    """With its progress shown, and Ctrl-C heeded."""
    learns = settings.learning and not (request.patch_base64 or request.replay)
    report = Report(verdict="rejected", interrupted=True, reasons=("The run was interrupted.",))
    hosted = hosted_builder(one_command(settings), bool(request.card and request.card.web), learns)
    result = asyncio.run(follow(hosted, "/v1/runs", Job[RunResult], request))
    return result or RunResult(report=report)
