"""What a run has from its first moment to its last."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ratchet.service.progress import Progress
from ratchet_builder.attempts.replies import ReplyLog
from ratchet_builder.context.shown_lines import ShownLines
from ratchet_builder.peers.clients import Peers
from ratchet_builder.peers.judge_session import JudgeSession
from ratchet_builder.peers.learning import LearningClient
from ratchet_builder.repairs.mutation import MutantSearch
from ratchet_builder.run.model_choice import Models
from ratchet_builder.task import RunTask
from ratchet_workspace.artifacts.write import Artifacts

_ALONE = 5  # With no model waiting, mutants get this many times as long.


@dataclass(frozen=True)
class Run:
    """Its task and its clients. Each client keeps its own log, from which the run reports."""

    task: RunTask
    progress: Progress
    peers: Peers
    folder: Path
    artifacts: Artifacts
    session: JudgeSession
    learning: LearningClient
    models: Models
    mutants: MutantSearch
    replies: ReplyLog = field(default_factory=ReplyLog)
    shown_lines: ShownLines = field(default_factory=ShownLines)

    @classmethod
    def of(cls, task: RunTask, progress: Progress, peers: Peers, folder: Path) -> Self:
        replay, seconds = task.request.replay, task.settings.mutant_seconds
        seconds *= _ALONE if task.settings.own_author == "mutants" else 1
        return cls(
            task,
            progress,
            peers,
            folder,
            Artifacts(task.artifacts, task.slug, progress.job_id),
            JudgeSession(peers.judge, task.source, progress),
            LearningClient(task, progress),
            Models(task, progress),
            MutantSearch(math.inf, replay.mutants) if replay else MutantSearch(seconds),
        )
