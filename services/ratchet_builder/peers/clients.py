"""The services that a run calls. None of them calls back."""

from dataclasses import dataclass

import httpx

from ratchet.contracts.jobs import Job
from ratchet.contracts.judging import Judgement
from ratchet.service.client import JobClient


@dataclass(frozen=True)
class Peers:
    judge: httpx.AsyncClient
    security: httpx.AsyncClient
    docs: httpx.AsyncClient | None = None
    learning: httpx.AsyncClient | None = None

    @property
    def judgements(self) -> JobClient[Judgement]:
        return JobClient(self.judge, "/v1/judgements", Job[Judgement])
