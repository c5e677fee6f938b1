"""Plays n8n's part against dispatch, for fast tests of its decisions. The tests set the clock."""

from contextlib import AsyncExitStack
from urllib.parse import urlsplit

from ratchet.contracts.runs import Report, RunResult
from ratchet.service.client import connect
from ratchet.service.jobs import Hosting
from ratchet.settings.load import Settings
from ratchet_dispatch.app import SigningSecrets, create_app
from tests.support import slack
from tests.support.github import WEBHOOK_SECRET, GitHub
from tests.support.real.stack import CARD

BUILDERS = ("http://one.invalid", "http://two.invalid")
SECURITY, LEARNING = "http://security.invalid", "http://learning.invalid"


class Courier:
    def __init__(self, checkout, home, exits):
        self.now, self.checkout, self._home = 1_800_000_000.0, checkout, home
        self.forge = exits.enter_context(GitHub(home.parent / "forge.git", clock=lambda: self.now))
        self.slack = exits.enter_context(slack.Slack())
        self.jobs, self.faults = [], []  # Each job has its `builder` and its `request` too.
        self.decisions = []  # What learning has been told.
        self.builder_says = {}  # A builder's URL, to the reply that it gives in place of a job.
        self._hosted = exits.push_async_exit(AsyncExitStack())
        checkout.commit({"README.md": "A shop"})

    async def start(self, **changes):
        """Starts dispatch, or restarts it with other settings."""
        await self._hosted.aclose()
        usual = {
            "forge_api_url": self.forge.api_url,
            "repositories": self.forge.repository,
            "builders": BUILDERS,
            "security_url": SECURITY,
            "learning_url": LEARNING,
            "check_pulls": False,
            "review_pulls": False,
            "slack_channel": slack.CHANNEL,
            "slack_approvers": (slack.APPROVER, slack.SECOND_APPROVER),
            "slack_api_url": self.slack.url,
        }
        settings, secrets = (
            Settings(**usual | changes),
            SigningSecrets(WEBHOOK_SECRET, slack.SIGNING_SECRET),
        )
        hosting = Hosting(self._home, "token", settings.n8n_url, 1, standing=True)
        app = create_app(hosting, settings, secrets, lambda: self.now)
        self.http = await self._hosted.enter_async_context(connect(app, "token"))

    async def post(self, route, body):
        return (await self.http.post(f"/v1/{route}", json=body)).raise_for_status().json()

    def send(self, call):
        if call["to"] == "service":
            return self._as_builder(call)
        party, scheme = (self.forge, "token") if call["to"] == "forge" else (self.slack, "Bearer")
        headers = call["headers"] | {"Authorization": f"{scheme} {party.token}"}
        target = call["url"].removeprefix(party.origin)
        status, body, headers = party.exchange(call["method"], target, headers, call["body"])
        return {
            "status": status,
            "body": body,
            "headers": {k.lower(): v for k, v in headers.items()},
        }

    async def converse(self, route, state):
        while call := (state := await self.post(route, state))["call"]:
            state["reply"] = self.send(call)
        return state

    async def work(self):
        receipt = {}
        while (step := await self.post("steps", receipt))["name"] != "none":
            self.faults += filter(None, [step["fault"]])
            receipt = {"lease": step["lease"], "reply": step["call"] and self.send(step["call"])}

    async def deliver(self, delivery=None, work=True):
        response = await self.http.post("/v1/deliveries", **(delivery or self.forge.deliveries[-1]))
        if inquiry := response.raise_for_status().json()["inquiry"]:
            await self.converse("inquiries", {"inquiry": inquiry})
        if work:
            await self.work()

    async def poll(self, after=60):
        self.now += after
        state = await self.converse("polls", {})
        for inquiry in state["inquiries"]:
            await self.converse("inquiries", {"inquiry": inquiry})
        await self.work()
        return state

    def open_pull(self, description=CARD, message="Start", files=None, **more):
        branch = f"topic-{len(self.forge.pulls)}"
        self.checkout.git("checkout", "--quiet", "--detach", "main")
        self.checkout.write(files or {}).git("add", "--all")
        self.checkout.git("commit", "--allow-empty", "--message", message)
        return self.forge.open_pull(self.checkout, branch, description, **more)

    async def push(self, number, files=None):
        self.now += 1
        self.forge.push(self.checkout.commit(files or {"more.txt": str(self.now)}), number)
        await self.deliver()

    async def say(self, number, text, **more):
        self.now += 5
        self.forge.say(number, text, **more)
        await self.deliver()

    async def label(self, number, name="agent:run", work=True, **more):
        self.now += 1
        if name in self.forge.pulls[number]["labels"]:
            self.forge.unlabel(number, name)
        self.forge.label(number, name, **more)
        await self.deliver(work=work)

    async def finished_pull(self, verdict="accepted", **more):
        await self.label(number := self.open_pull(**more))
        await self.finish_run(verdict)
        return number

    async def finish_run(self, verdict="accepted", diff="+fixed\n", job=-1, **fields):
        usual = {"slug": self.jobs[job]["request"]["slug"] or "Add", "patch_sha256": "5" * 64}
        usual |= {"changed_files": ("calc.py",), "artifacts_dir": "/runs"}
        report = Report(verdict=verdict, run_id=self.jobs[job]["id"], **usual | fields)
        result = RunResult(report=report, diff=diff).model_dump(mode="json")
        await self.finish(job=job, result=result)

    async def finish(self, state="done", job=-1, **outcome):
        """A job ends, by default the newest, and its builder calls back."""
        self.jobs[job] |= {"state": state, **outcome}
        assert (await self.http.post("/v1/results", json=self.jobs[job])).status_code == 204
        await self.work()

    def message(self, number):
        return self.slack.about(f"#{number}>")[-1]

    async def click(self, button, **how):
        response = await self.http.post(
            "/v1/clicks", **slack.click(button, **{"at": self.now, **how})
        )
        if call := response.json().get("call"):
            self.send(call)
        await self.work()
        return response

    def _as_builder(self, call):
        parts = urlsplit(call["url"])
        builder = f"http://{parts.netloc}"
        if builder in self.builder_says:
            return self.builder_says[builder]
        if builder == LEARNING:
            self.decisions.append(call["body"])
            return {"status": 200, "body": {"isKnown": True}}
        own = [job for job in self.jobs if job["builder"] == builder]
        if call["method"] == "GET":
            return {
                "status": 200,
                "body": next(job for job in own if parts.path.endswith(job["id"])),
            }
        if parts.path.endswith("/cancel"):
            next(job for job in own if job["id"] in parts.path)["state"] = "cancelled"
            return {"status": 202}
        key = call["headers"]["Idempotency-Key"]
        job = next((job for job in own if job["key"] == key), None)
        if job is None:
            job = {"id": f"job-{len(self.jobs)}", "state": "queued", "builder": builder, "key": key}
            job |= {"request": call["body"], "reference": call["body"]["reference"]}
            self.jobs.append(job)
        return {"status": 202, "body": dict(job)}
