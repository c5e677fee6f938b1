"""A private repository in real Gitea, driven through the same methods as the GitHub stand-in."""

import re

import httpx

from ratchet_dispatch.app import LABEL_MEANINGS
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
        self._branches, self._colleague = {}, {"Sudo": "colleague"}
        account = {"email": "colleague@example.invalid", "password": PASSWORD}
        api.post(
            "/admin/users", json={"username": "colleague", "must_change_password": False, **account}
        )
        api.put(f"{_SHOP}/collaborators/colleague", json={"permission": "write"})
        self._labels = {
            name: api.post(f"{_SHOP}/labels", json={"name": name, "color": "#00aabb"}).json()["id"]
            for name in (*LABEL_MEANINGS, "bug")
        }

    def add_hook(self, url, *events):
        config = {"url": url, "content_type": "json", "secret": WEBHOOK_SECRET}
        usual = "pull_request", "issues"
        hook = {"type": "gitea", "active": True, "events": events or usual, "config": config}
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

    def open_issue(self, title, description=""):
        issue = {"title": title, "body": description}
        return self.api.post(f"{_SHOP}/issues", json=issue).json()["number"]

    def say(self, number, text):
        comment = f"{_SHOP}/issues/{number}/comments"
        self.api.post(comment, json={"body": text}, headers=self._colleague)

    def review(self, number, text="", lines=()):
        comments = [
            {"path": path, "new_position": line, "body": words} for path, line, words in lines
        ]
        review = {"event": "REQUEST_CHANGES", "body": text, "comments": comments}
        self.api.post(f"{_SHOP}/pulls/{number}/reviews", json=review, headers=self._colleague)

    def reply(self, number, index, text):
        """Only the web form can answer a comment on a line."""
        parent, origin = self._lines(number)[index], self.api_url.removesuffix("/api/v1")
        with httpx.Client(base_url=origin, follow_redirects=True) as browser:

            def submit(page, path, /, **fields):
                token = re.search(r'name="_csrf" value="(.*?)"', browser.get(page).text)[1]
                browser.post(path, data={"_csrf": token, **fields}).raise_for_status()

            submit("/user/login", "/user/login", user_name="colleague", password=PASSWORD)
            page = f"/{self.repository}/pulls/{number}"
            place = {"side": "proposed", "line": parent["position"], "path": parent["path"]}
            how = {
                "origin": "timeline",
                "reply": parent["pull_request_review_id"],
                "single_review": 1,
            }
            submit(page, f"{page}/files/reviews/comments", content=text, **place, **how)

    def require_status(self, context):
        rule = {"enable_status_check": True, "status_check_contexts": [context]}
        rule |= {"rule_name": "main", "block_admin_merge_override": True}
        self.api.post(f"{_SHOP}/branch_protections", json=rule)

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

    def labels(self, number):
        return [one["name"] for one in self.api.get(f"{_SHOP}/issues/{number}/labels").json()]

    def reviews(self, number):
        """As the page shows them."""
        timeline = self.api.get(f"{_SHOP}/issues/{number}/timeline").json()
        return [entry["body"] for entry in timeline if entry["type"] == "review"]

    def line_comments(self, number):
        return [(one["path"], one["position"], one["body"]) for one in self._lines(number)]

    def drafts(self):
        pulls = self.api.get(f"{_SHOP}/pulls").json()
        return {pull["number"]: pull["body"] for pull in pulls if pull["draft"]}

    def _lines(self, number):
        reviews = f"{_SHOP}/pulls/{number}/reviews"
        lists = (
            self.api.get(f"{reviews}/{one['id']}/comments") for one in self.api.get(reviews).json()
        )
        return sorted((line for found in lists for line in found.json()), key=lambda one: one["id"])

    def head(self, number):
        return self.api.get(f"{_SHOP}/pulls/{number}").json()["head"]["sha"]
