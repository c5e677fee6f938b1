"""Plays the imported workflows' part between the services, the forge and Slack."""

import httpx

from tests.support.github import GitHub
from tests.support.stand_in import StandIn
from tests.support.waiting import eventually

FORGE_REMOTE = "file:///forge/octo/shop.git"


class Forge(GitHub):
    """Its pull requests and comments can be kept, and given to another."""

    def __init__(self, folder):
        super().__init__(folder)
        self.remote = FORGE_REMOTE

    def saved(self):
        return {"pulls": list(self.pulls.items()), "comments": list(self._all_comments.items())}

    def load(self, saved):
        self.pulls, self._all_comments = dict(saved["pulls"]), dict(saved["comments"])


class N8n(StandIn):
    http = dispatch = None

    def __init__(self, forge, slack):
        super().__init__(token=None)
        self.parties = {"forge": (forge, "token"), "slack": (slack, "Bearer")}
        self.finished_jobs, self.sent = [], []

    def answer(self, method, target, headers, body):
        assert (method, target) == ("POST", "/webhook/ratchet-finished")
        self.finished_jobs.append(body)
        return 204, None, {}

    def post(self, route, **request):
        return self.http.post(f"{self.dispatch}/v1/{route}", **request).raise_for_status()

    def deliver(self, delivery):
        state = {"inquiry": self.post("deliveries", **delivery).json()["inquiry"]}
        while call := (state := self.post("inquiries", json=state).json())["call"]:
            state["reply"] = self._send(call)

    def work_until(self, condition):
        def is_reached():
            self._work()
            return condition()

        return eventually(is_reached, seconds=300, pause=0.25)

    def _work(self):
        while self.finished_jobs:
            self.post("results", json=self.finished_jobs.pop(0))
        receipt = {}
        while (step := self.post("steps", json=receipt).json())["name"] != "none":
            assert step["fault"] is None
            receipt = {"lease": step["lease"], "reply": self._send(step["call"])}

    def _send(self, call):
        self.sent.append(call)
        request = {"method": call["method"], "url": call["url"], "json": call["body"]}
        headers = httpx.Headers(call["headers"])
        if call["to"] != "service":
            party, scheme = self.parties[call["to"]]
            headers["Authorization"] = f"{scheme} {party.token}"
        answer = self.http.request(**request, headers=headers)
        assert answer.is_success, f"{call['url']}: {answer.status_code} {answer.text}"
        return {"status": answer.status_code, "body": answer.json()}
