"""`agent verify`: the judge and the security gate in this process, and no builder."""

import base64
import sys
from pathlib import Path
from typing import Annotated

from ratchet.cards import find_card, load_card, slug_for
from ratchet.contracts.verifications import VerificationRequest
from ratchet.errors import InputError
from ratchet.git.command import head_commit, repository_root
from ratchet.settings.load import checkout_config, load_settings
from ratchet_cli.host.services import hosted_judge, one_command
from ratchet_cli.terminal.exits import command
from ratchet_cli.terminal.options import (
    AllowDependencies,
    Json,
    JudgeModel,
    Repo,
    Sandbox,
    given,
    option,
)
from ratchet_cli.terminal.runs import result_of, show
from ratchet_workspace.named_tests import with_ids_from_root


@command
def verify(
    task: Annotated[str, option("A card's file, or its name in .agent/tasks.", "CARD|SLUG")],
    patch: Annotated[str, option("A patch against HEAD, or - for standard input.", "FILE|-")],
    repo: Repo = Path(),
    judge_model: JudgeModel = None,
    sandbox: Sandbox = None,
    allow_dependencies: AllowDependencies = False,
    as_json: Json = False,
) -> int:
    root = repository_root(repo)
    path = find_card(task, root)
    card, change = with_ids_from_root(load_card(path), root, repo), _read(patch)
    card = card.model_copy(update={"allow_dependencies": True}) if allow_dependencies else card
    head_commit(root)
    # Only the flag brings in a model here; a judge_model setting does not.
    flags = given(judge_model=judge_model or "none", sandbox=sandbox)
    hosting = one_command(load_settings(flags, checkout_config(root)))
    request = VerificationRequest(
        repo=str(root),
        card=card,
        slug=slug_for(path.stem),
        settings=dict(flags),
        patch_base64=base64.b64encode(change).decode(),
    )
    return show(result_of(hosted_judge(hosting), "/v1/verifications", request), as_json)


def _read(file: str) -> bytes:
    try:
        patch = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from error
    if not patch.strip():
        raise InputError("The patch is empty. `git diff HEAD` leaves out untracked files.")
    return patch
