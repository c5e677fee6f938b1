"""Upkeep's routes, on the builder's port. Its jobs share mirrors, so they take turns."""

import asyncio
from functools import partial

from fastapi import FastAPI

from ratchet.contracts import chores
from ratchet.contracts.jobs import Job
from ratchet.service.child_runs import add_parent_jobs
from ratchet.service.jobs import Hosting
from ratchet_upkeep.observer.observe import observe
from ratchet_upkeep.optimize import optimize
from ratchet_upkeep.peers import Peers
from ratchet_upkeep.threads.build import build_threads

__all__ = ["Peers", "add_routes"]


def add_routes(builder: FastAPI, hosting: Hosting, peers: Peers) -> None:
    add = partial(add_parent_jobs, builder, hosting, asyncio.Lock())
    add("threads", chores.ThreadsRequest, Job[chores.Threads], build_threads)
    add("optimizations", chores.OptimizeRequest, Job[chores.Optimization], partial(optimize, peers))
    add("observations", chores.BranchRequest, Job[chores.Observation], partial(observe, peers))
