"""Keeps a verified change of any author as experience."""

import sys
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from ratchet.concurrency import off_loop
from ratchet.contracts.card import Card
from ratchet.contracts.learning import LARGEST_PATCH, Experience, Origin, Signals, Try
from ratchet.contracts.runs import Report, RunRequest, RunResult
from ratchet.errors import RatchetError
from ratchet.git.origins import origin_of
from ratchet.render.report import evidence
from ratchet.service.outbox import THIS_MACHINE
from ratchet.settings.load import checkout_config, load_settings
from ratchet.text import clip, digest, printable
from ratchet_cli.host.services import tell_learning
from ratchet_repo.syntax.languages import family_of

_MOST_FINDINGS = 20


async def remember(
    root: Path, card: Card, result: RunResult, author: str, is_in_tree: bool
) -> None:
    """Work in the files, on one base and for one task, is one change at several tries."""
    report, author = result.report, clip(printable(author).strip().lower(), 60) or "unnamed"
    if report.verdict == "error" or report.interrupted or not report.base_commit:
        return
    try:
        settings = load_settings({}, checkout_config(root))
        is_here = urlsplit(settings.learning_url or "//localhost").hostname in THIS_MACHINE
        if settings.learning and is_here:
            origin = await off_loop(origin_of, root, report.base_commit, settings)
            body = _experience(root, origin, card, result, author, is_in_tree)
            await tell_learning(settings, "changes", body.masked())
    except RatchetError as error:
        print(f"The change is not recorded as experience. {error}", file=sys.stderr)


def _experience(
    root: Path, origin: Origin, card: Card, result: RunResult, author: str, is_in_tree: bool
) -> Experience:
    report, patch = result.report, result.diff
    same = str(root), report.base_commit, card.wording, author, is_in_tree or report.patch_sha256
    languages = Counter(filter(None, map(family_of, report.changed_files)))
    language = max(languages, key=languages.__getitem__, default="")
    this_try = Try.of(author, report)
    return Experience(
        run_id=f"change-{digest(repr(same))[:12]}",
        time=time.time(),
        origin=origin,
        case=RunRequest(repo=str(root), base=report.base_commit, card=card, slug=report.slug),
        kind=language,
        language=language,
        verdict=report.verdict,
        signals=Signals.of(report),
        attempts=1,
        errors=(len(this_try.mistakes),),
        facts=evidence(report),
        findings=_findings(report),
        usage=report.usage,
        seconds=report.seconds,
        patch=patch if len(patch) <= LARGEST_PATCH else "",
        source="working_tree" if is_in_tree else "patch",
        author=author,
        tries=(this_try,),
    )


def _findings(report: Report) -> tuple[str, ...]:
    risks = report.review.risks if report.review else ()
    texts = (*(concern.text for concern in report.concerns), *(risk.text for risk in risks))
    return tuple(dict.fromkeys(clip(text.rstrip("."), 300) for text in texts))[:_MOST_FINDINGS]
