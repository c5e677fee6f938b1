"""The routes of the bench and of practice, and what `agent bench` reads of finished benches."""

import asyncio
from functools import partial

import httpx
from fastapi import FastAPI

from ratchet.contracts.benches import BenchRequest, BenchResult
from ratchet.contracts.jobs import Job
from ratchet.contracts.practice import PracticeRequest, PracticeResult
from ratchet.service.child_runs import add_parent_jobs
from ratchet.service.jobs import Hosting
from ratchet_bench import scores, store
from ratchet_bench.practice.run import practise
from ratchet_bench.run import run_bench
from ratchet_bench.suites.swe_bench import prediction

__all__ = ["add_routes", "prediction", "scores", "store"]


def add_routes(builder: FastAPI, hosting: Hosting, learning: httpx.AsyncClient | None) -> None:
    turn, job_type = asyncio.Lock(), Job[BenchResult]
    add_parent_jobs(builder, hosting, turn, "benches", BenchRequest, job_type, run_bench)
    work = partial(practise, learning=learning)
    add_parent_jobs(builder, hosting, turn, "practices", PracticeRequest, Job[PracticeResult], work)
