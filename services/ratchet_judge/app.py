"""The judge's routes."""

from contextlib import aclosing

from fastapi import FastAPI

from ratchet.contracts.jobs import Job
from ratchet.contracts.judging import Judgement, JudgeRequest
from ratchet.models.client import Model
from ratchet.service.app import create_service
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.service.progress import Progress
from ratchet.settings.load import load_settings
from ratchet_judge.review.model import review
from ratchet_judge.verdict import judge_by_rule


async def judge(request: JudgeRequest, progress: Progress) -> Judgement:
    by_rule = judge_by_rule(request)
    if by_rule.verdict != "accepted" or request.model is None:
        return by_rule
    await progress.stage(f"Asking the judge, {request.model}")
    async with aclosing(Model(request.model, load_settings(), progress)) as model:
        await model.open()
        return await review(request, by_rule, model)


def create_app(hosting: Hosting) -> FastAPI:
    jobs = Jobs("judge", JudgeRequest, judge, hosting)
    app = create_service("judge", hosting.token, lambda _: jobs.running())
    add_job_routes(app, "/v1/judgements", jobs, JudgeRequest, Job[Judgement])
    return app
