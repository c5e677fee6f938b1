"""A private repository in real Gitea, driven through the same methods as the GitHub stand-in."""

from tests.support.github import WEBHOOK_SECRET
from tests.support.real.components import PASSWORD
from tests.support.waiting import eventually

_SHOP = "/repos/team/shop"


class Gitea:
    """Ratchet's token is `team`'s own, so Ratchet and the person share a login."""

    repository = "team/shop"

    def __init__(self, api):
        self.api, self.api_url = api, str(api.base_url).rstrip("/")
        scopes = {"name": "ratchet", "scopes": ["write:repository", "write:issue"]}
        self.token = api.post("/users/team/tokens", json=scopes).json()["sha1"]
        # For the people's part. Gitea would hash a password again for every request.
        own = api.post("/users/team/tokens", json={"name": "people", "scopes": ["all"]})
        api.auth, api.headers["Authorization"] = None, f"token {own.json()['sha1']}"
        url = api.post("/user/repos", json={"name": "shop", "private": True}).json()["clone_url"]
        self.remote = url.replace("://", f"://team:{PASSWORD}@")
        self._branches = {}
        self._labels = {
            name: api.post(f"{_SHOP}/labels", json={"name": name, "color": "#00aabb"}).json()["id"]
            for name in ("agent:run", "agent:fix", "agent:approve", "agent:check", "bug")
        }

    def add_hook(self, url, event="pull_request"):
        config = {"url": url, "content_type": "json", "secret": WEBHOOK_SECRET}
        hook = {"type": "gitea", "active": True, "events": [event], "config": config}
        return self.api.post(f"{_SHOP}/hooks", json=hook).json()["id"]

    def remove_hook(self, hook):
        self.api.delete(f"{_SHOP}/hooks/{hook}")

    def open_pull(self, checkout, branch, description="", title="A change", fork=False):
        remote, head = self.remote, branch
        if fork:
            self.api.post("/orgs", json={"username": "visitors"})
            self.api.post(f"{_SHOP}/forks", json={"organization": "visitors"})
            remote, head = remote.replace("/team/", "/visitors/"), f"visitors:{branch}"
        checkout.git("push", remote, f"HEAD:refs/heads/{branch}")
        pull = {"head": head, "base": "main", "title": title, "body": description}
        number = self.api.post(f"{_SHOP}/pulls", json=pull).json()["number"]
        self._branches[number] = branch
        return number

    def push(self, checkout, number):
        checkout.git("push", self.remote, f"+HEAD:refs/heads/{self._branches[number]}")
        eventually(lambda: self.head(number) == checkout.git("rev-parse", "HEAD").strip())

    def announce_push(self, number):
        """Gitea does this by itself."""

    def label(self, number, name):
        self.api.post(f"{_SHOP}/issues/{number}/labels", json={"labels": [name]})

    def unlabel(self, number, name):
        self.api.delete(f"{_SHOP}/issues/{number}/labels/{self._labels[name]}")

    def merge(self, number):
        eventually(lambda: self.api.get(f"{_SHOP}/pulls/{number}").json()["mergeable"])
        self.api.post(f"{_SHOP}/pulls/{number}/merge", json={"Do": "merge"})
        del self._branches[number]

    def close_pulls(self):
        for number in self._branches:
            self.api.patch(f"{_SHOP}/pulls/{number}", json={"state": "closed"})

    def add_comment(self, number, body):
        self.api.post(f"{_SHOP}/issues/{number}/comments", json={"body": body})

    def comments(self, number):
        return [item["body"] for item in self.api.get(f"{_SHOP}/issues/{number}/comments").json()]

    @property
    def issues(self):
        return self.api.get(f"{_SHOP}/issues", params={"type": "issues"}).json()

    def statuses(self, commit, context="ratchet"):
        statuses = self.api.get(f"{_SHOP}/statuses/{commit}").json()
        ours = [status for status in statuses if status["context"] == context]
        return [status["status"] for status in sorted(ours, key=lambda status: status["id"])]

    def head(self, number):
        return self.api.get(f"{_SHOP}/pulls/{number}").json()["head"]["sha"]
