"""`agent doctor`: tries each thing that a run needs, and says how to mend what fails."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from ratchet.cards import SUFFIXES, TASKS_DIR, load_card
from ratchet.errors import EnvironmentFault, Fault, RatchetError
from ratchet.git.command import repository_root
from ratchet.models.discovery import default_model
from ratchet.models.embedded import weights
from ratchet.models.embedded.backend import require_runtime
from ratchet.models.served import ServedModel
from ratchet.redaction import redact, redacted
from ratchet.settings.load import Settings, checkout_config, load_settings
from ratchet.text import counted, printable
from ratchet_cli.host.tried_head import announce, tried_head
from ratchet_cli.terminal.exits import BY_FAULT, command
from ratchet_cli.terminal.options import (
    Json,
    Models,
    Repo,
    Sandbox,
    given,
)
from ratchet_cli.terminal.packages import described, is_sound, standing
from ratchet_cli.terminal.report import print_json
from ratchet_gates.overview import PackageOverview, overview
from ratchet_sandbox.selection import open_sandbox


@dataclass(frozen=True)
class Finding:
    """Whether one thing that a run needs works."""

    name: str
    ok: bool
    detail: str
    fault: Fault | None = None


@dataclass
class _Seen:
    packages: list[PackageOverview] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)


@command
def doctor(
    repo: Repo = Path(), models: Models = None, sandbox: Sandbox = None, as_json: Json = False
) -> int:
    flags = given(models=models, sandbox=sandbox)
    try:
        config = checkout_config(repository_root(repo))
    except RatchetError:
        config = None
    seen = _Seen()
    findings = asyncio.run(_examine(repo, load_settings(flags, config), seen))
    if as_json:
        checks = [asdict(finding) for finding in findings]
        packages = [package.model_dump(mode="json") for package in seen.packages]
        told = redacted({"packages": packages, "notChecked": seen.not_checked})
        print_json({"ok": all(finding.ok for finding in findings), "checks": checks, **told})
    else:
        for finding in findings:
            print(f"{'ok' if finding.ok else 'FAILED':<7}{finding.name:<12}{finding.detail}")
        for line in described(seen.packages, seen.not_checked):
            print(printable(redact(line)))
    return max((BY_FAULT[finding.fault] for finding in findings if finding.fault), default=0)


async def _examine(repo: Path, settings: Settings, seen: _Seen) -> list[Finding]:
    judges = [settings.judge_model] if settings.judge_model != "none" else []
    checks: list[tuple[str, Callable[[], Awaitable[str]]]] = [
        ("sandbox", partial(_sandbox, settings)),
        *(
            ("model", partial(_model, name, settings))
            for name in (*(settings.models or [""]), *judges)
        ),
        ("repository", partial(_repository, repo, settings, seen)),
    ]
    findings = [await _try(name, check) for name, check in checks]
    return [*findings, await _try("cards", partial(_cards, repo))] if findings[-1].ok else findings


async def _try(name: str, check: Callable[[], Awaitable[str]]) -> Finding:
    try:
        return Finding(name, True, await check())
    except RatchetError as error:
        return Finding(name, False, printable(redact(str(error))), error.fault)


async def _sandbox(settings: Settings) -> str:
    sandbox = await open_sandbox(settings, announce)
    return "none: tests will run unconfined" if sandbox.name == "none" else f"{sandbox.name} starts"


async def _model(name: str, settings: Settings) -> str:
    try:
        name = name or await default_model()
    except RatchetError as error:
        spared = "`agent verify` and `agent connect` work without one."
        raise EnvironmentFault(f"{error} {spared}") from None
    if name.partition("/")[0] == "embedded":
        path = weights.on_disk(name)
        require_runtime()
        return f"{name}, from {path}" if path else f"{name}, to be downloaded on first use"
    model = ServedModel(name, settings)
    profile = await model.open()
    await model.require_listener()
    return f"{name}, with a context of {profile.context_tokens:,} tokens"


async def _repository(repo: Path, settings: Settings, seen: _Seen) -> str:
    root = repository_root(repo)
    async with tried_head(root, settings) as (workspace, baseline):
        seen.packages += overview(baseline)
    faults = tuple(package.fault for package in seen.packages if package.fault)
    seen.not_checked += (lapse for lapse in baseline.not_checked if not lapse.endswith(faults))
    seen.not_checked += workspace.notes_beside(workspace.base)
    lines = "; ".join(
        f"{root.name if package.folder == '.' else package.folder}: {standing(package)}"
        for package in seen.packages
    )
    if not all(map(is_sound, seen.packages)):
        raise EnvironmentFault(lines)
    return lines


async def _cards(repo: Path) -> str:
    folder = repository_root(repo) / TASKS_DIR
    cards = [
        load_card(path) for path in sorted(folder.glob("*")) if path.suffix.lower() in SUFFIXES
    ]
    return f"{counted(len(cards), 'card')} in {TASKS_DIR}"
