"""A stand-in for GitHub's API, at Enterprise Server's path, over a real git repository."""

import hmac
import itertools
import json
import re
import subprocess
import time
import uuid
from datetime import UTC, datetime
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.github_reviews import Refused, Reviews
from tests.support.stand_in import StandIn

WEBHOOK_SECRET = "webhook-secret-for-tests"
_PERMISSIONS = {"maintainer": "write", "colleague": "write", "triager": "read"}
_STATUSES = {
    ("POST", "pulls/{pull_number}/reviews"): 200,
    ("DELETE", "pulls/comments/{comment_id}"): 204,
}
_ROUTES = {
    ("GET", ""): "_repository",
    ("GET", "branches/{branch}"): "_branch",
    ("GET", "pulls"): "_list_pulls",
    ("POST", "pulls"): "_add_pull",
    ("GET", "pulls/{pull_number}/files"): "_files",
    ("GET", "pulls/{pull_number}/reviews"): "_reviews",
    ("POST", "pulls/{pull_number}/reviews"): "_add_review",
    ("PUT", "pulls/{pull_number}/reviews/{review_id}"): "_edit_review",
    ("GET", "pulls/{pull_number}/comments"): "_lines",
    ("POST", "pulls/{pull_number}/comments"): "_add_line",
    ("DELETE", "pulls/comments/{comment_id}"): "_delete_line",
    ("DELETE", "issues/{issue_number}/labels/{name}"): "_remove_label",
    ("POST", "check-runs"): "_add_check_run",
    ("GET", "pulls/{pull_number}"): "_pull",
    ("GET", "pulls/{pull_number}/commits"): "_commits",
    ("GET", "issues/{issue_number}/events"): "_events",
    ("GET", "issues/{issue_number}/comments"): "_comments",
    ("POST", "issues/{issue_number}/comments"): "add_comment",
    ("PATCH", "issues/comments/{comment_id}"): "_edit_comment",
    ("POST", "statuses/{sha}"): "_add_status",
    ("GET", "issues/{issue_number}"): "_issue",
    ("GET", "issues"): "_list_issues",
    ("POST", "issues"): "_add_issue",
    ("GET", "collaborators/{username}/permission"): "_permission",
}


class GitHub(Reviews, StandIn):
    """`hook` is given each delivery. With `schemas`, all traffic is completed and validated."""

    repository = "octo/shop"

    def __init__(self, folder, token="forge-token", schemas=None, clock=time.time):
        super().__init__(token)
        self.api_url, self.schemas, self.clock = f"{self.origin}/api/v3", schemas, clock
        self.folder, self.remote = folder, folder.as_uri()
        self.pulls, self.issues, self.deliveries = {}, [], []
        self.check_runs, self._all_reviews, self._all_lines = [], [], []
        self.hook = lambda delivery: None
        self._all_comments, self._statuses, self._ids = {}, [], itertools.count(5000)
        subprocess.run(["git", "init", "--quiet", "--bare", "--template=", folder], check=True)

    # What people do.

    def open_pull(
        self, checkout, branch, description="", title="A change", fork=False, login="maintainer"
    ):
        number = next(self._ids)
        pull = {"branch": branch, "body": description, "title": title, "fork": fork, "login": login}
        with self.lock:
            self.pulls[number] = pull | {"state": "open", "labels": [], "events": []}
            self._receive(checkout, number)
        self._deliver("opened", number, login)
        return number

    def open_issue(self, title, description="", login="maintainer"):
        number, issue = next(self._ids), {"title": title, "body": description, "login": login}
        self.pulls[number] = issue | {"branch": None, "state": "open", "labels": [], "events": []}
        self.touch(number)
        return number

    def say(self, number, text, login="maintainer"):
        comment = self.add_comment(number, text, login)
        self._deliver("created", number, login, "issue-comment", comment=dict(comment))

    def push(self, checkout, number):
        self._receive(checkout, number)
        self.announce_push(number)

    def announce_push(self, number):
        self._git("update-ref", f"refs/pull/{number}/head", self.head(number))
        self.touch(number)
        self._deliver("synchronize", number, before="0" * 40, after=self.head(number))

    def label(self, number, name, login="maintainer"):
        with self.lock:
            self.pulls[number]["labels"].append(name)
            event = {"id": next(self._ids), "event": "labeled", "created_at": self.touch(number)}
            details = {"actor": {"login": login}, "label": {"name": name}}
            self.pulls[number]["events"].append(event | details)
        self._deliver("labeled", number, login, label={"name": name})

    def unlabel(self, number, name):
        self._remove_label(number, name)

    def close(self, number, merged):
        self.pulls[number]["state"] = "closed"
        self.touch(number)
        self._deliver("closed", number, pull_request=self._pull(number) | {"merged": merged})

    def reopen(self, number):
        self.pulls[number]["state"] = "open"
        self.touch(number)
        self._deliver("reopened", number)

    def close_pulls(self):
        for pull in self.pulls.values():
            pull["state"] = "closed"

    def touch(self, number):
        self.pulls[number]["updated_at"] = self._now()
        return self._now()

    def delete_comments(self):
        self._all_comments.clear()

    # What people see.

    def comments(self, number):
        with self.lock:
            return [comment["body"] for comment in self._comments(number)]

    def statuses(self, commit, context="ratchet"):
        return [s["state"] for sha, s in self._statuses if (sha, s["context"]) == (commit, context)]

    def labels(self, number):
        return self.pulls[number]["labels"]

    def drafts(self):
        """Their numbers and descriptions."""
        return {number: pull["body"] for number, pull in self.pulls.items() if pull.get("draft")}

    def head(self, number):
        return self._git("rev-parse", self._ref(number))

    # The API.

    def answer(self, method, target, headers, body):
        if headers.get("Authorization") != f"token {self.token}":
            return 401, {"message": "Bad credentials"}, {}
        parts = urlsplit(target)
        path, query = (
            re.sub(f"^/api/v3/repos/{self.repository}(/|$)", "", parts.path),
            dict(parse_qsl(parts.query)),
        )
        for (verb, route), name in _ROUTES.items():
            found = re.fullmatch(re.sub(r"\{\w+\}", "([^/]+)", route), path)
            if verb == method and found:
                arguments = (
                    int(part) if part.isdigit() else unquote(part) for part in found.groups()
                )
                return self._serve(method, route, query, body, getattr(self, name), arguments)
        return 404, {"message": "Not Found"}, {}

    def _serve(self, method, route, query, body, handler, arguments):
        route, status, headers = (
            f"/repos/{{owner}}/{{repo}}/{route}".rstrip("/"),
            _STATUSES.get((method, route), 201 if method == "POST" else 200),
            {},
        )
        if self.schemas:
            self.schemas.check_request(method, route, query, body)
        assert len((body or {}).get("body", "")) <= 65_536
        try:
            filters = {"labels": query["labels"]} if "labels" in query else {}
            document = handler(*arguments, **(body or filters))
        except Refused as refusal:
            return 422, {"message": str(refusal)}, {}
        if document is None:
            return 404, {"message": "Not Found"}, {}
        if status == 204:
            return status, None, headers
        if isinstance(document, list):
            size, page = min(100, int(query.get("per_page", 30))), int(query.get("page", 1))
            if len(document) > size * page:
                headers["Link"] = f'<{self.api_url}/more?page={page + 1}>; rel="next"'
            document = document[size * (page - 1) : size * page]
        if self.schemas:
            document = self.schemas.reply(method, route, status, document)
        return status, document, headers

    def _pull(self, number):
        pull = self.pulls[number]
        repo = {"full_name": self.repository, "clone_url": self.remote}
        origin = {**repo, "full_name": "visitor/shop"} if pull["fork"] else repo
        return {
            **{key: pull[key] for key in ("title", "body", "state", "updated_at")},
            "number": number,
            "user": {"login": pull["login"]},
            "html_url": f"{self.origin}/{self.repository}/pull/{number}",
            "labels": [{"name": name} for name in pull["labels"]],
            "head": {"ref": pull["branch"], "sha": self.head(number), "repo": origin},
            "base": {"ref": "main", "repo": repo},
        }

    def _list_pulls(self):
        listed = (n for n, pull in self.pulls.items() if pull["state"] == "open" and pull["branch"])
        return [self._pull(number) for number in listed]

    def _add_pull(self, head, base, title, body, draft):
        if any(pull["branch"] == head for pull in self.pulls.values()):
            raise Refused("A pull request already exists")
        assert base == "main"
        number = self.open_issue(title, body)
        self.pulls[number] |= {"branch": head, "fork": False, "draft": draft}
        return self._pull(number)

    def _issue(self, number):
        issue = self.pulls[number]
        return {
            **{key: issue[key] for key in ("title", "body", "state", "updated_at")},
            **({"pull_request": {"url": self.origin}} if issue["branch"] else {}),
            "number": number,
            "user": {"login": issue["login"]},
            "html_url": f"{self.origin}/{self.repository}/issues/{number}",
            "labels": [{"name": name} for name in issue["labels"]],
        }

    def _repository(self):
        return {"full_name": self.repository, "clone_url": self.remote, "default_branch": "main"}

    def _branch(self, name):
        return {"name": name, "commit": {"sha": self._git("rev-parse", f"refs/heads/{name}")}}

    def _files(self, number):
        listed = self._git("diff", "--name-status", "--no-renames", f"main...{self._ref(number)}")
        pairs = (line.split("\t") for line in listed.splitlines())
        kinds = {"A": "added", "D": "removed", "M": "modified"}
        return [{"filename": path, "status": kinds[kind]} for kind, path in pairs]

    def _remove_label(self, number, name):
        if name not in (labels := self.pulls[number]["labels"]):
            return None
        labels.remove(name)
        self.touch(number)
        return [{"name": name} for name in labels]

    def _add_check_run(self, **run):
        assert len(run["output"]["summary"]) <= 65_535
        self.check_runs.append(run)
        return {"name": run["name"], "status": run["status"], "completed_at": self._now()}

    def _commits(self, number):
        log = self._git(
            "log", "-z", "--reverse", "--format=%H|%P|%aI|%B", f"main..{self._ref(number)}"
        )
        return [
            {
                "sha": sha,
                "parents": [{"sha": parent} for parent in parents.split()],
                "commit": {"message": message, "author": {"date": date}},
            }
            for sha, parents, date, message in (r.split("|", 3) for r in log.split("\0") if r)
        ]

    def _events(self, number):
        return self.pulls[number]["events"]

    def _comments(self, number):
        return [comment for owner, comment in self._all_comments.values() if owner == number]

    def add_comment(self, number, body, login="maintainer"):
        with self.lock:
            key, origin = next(self._ids), {"user": {"login": login}, "created_at": self._now()}
            comment = {"id": key, "html_url": f"{self.origin}/c/{key}", **origin}
            self._all_comments[key] = number, comment
            return self._edit_comment(key, body)

    def _edit_comment(self, key, body):
        if key not in self._all_comments:
            return None
        number, comment = self._all_comments[key]
        comment.update(body=body, updated_at=self.touch(number))
        return comment

    def _add_status(self, commit, **status):
        assert len(status["description"]) <= 140
        self._statuses.append((commit, status))
        return status | {"updated_at": self._now()}

    def _list_issues(self, labels=None):
        labelled = [n for n, one in self.pulls.items() if labels in one["labels"]]
        listed = (issue for issue in map(self._issue, labelled) if issue["state"] == "open")
        return list(listed) if labels else self.issues

    def _add_issue(self, **issue):
        self.issues.append(issue | {"html_url": f"{self.origin}/issues/{next(self._ids)}"})
        return self.issues[-1]

    def _permission(self, login):
        return {"permission": _PERMISSIONS[login]} if login in _PERMISSIONS else None

    def _deliver(self, action, number, login="maintainer", kind=None, **more):
        kind = kind or ("pull-request" if self.pulls[number]["branch"] else "issues")
        event = {"action": action, **({"number": number} if kind == "pull-request" else {})}
        if kind.startswith("issue"):
            event |= {"issue": self._issue(number), **more}
        else:
            event |= {"pull_request": self._pull(number), **more}
        event |= {"repository": {"full_name": self.repository}, "sender": {"login": login}}
        self.deliveries.append(signed(self.schemas.event(kind, event) if self.schemas else event))
        self.hook(self.deliveries[-1])

    def _receive(self, checkout, number):
        refs = {f"+HEAD:{self._ref(number)}", f"+HEAD:refs/pull/{number}/head"}
        self._git("fetch", "--quiet", checkout.path, "+main:refs/heads/main", *refs)
        self.touch(number)

    def _ref(self, number):
        pull = self.pulls[number]
        return f"refs/pull/{number}/head" if pull["fork"] else f"refs/heads/{pull['branch']}"

    def _git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.folder, text=True).strip()

    def _now(self):
        return f"{datetime.fromtimestamp(self.clock(), UTC):%FT%TZ}"


def signed(event, secret=WEBHOOK_SECRET):
    """The body and headers of a delivery."""
    body = json.dumps(event).encode()
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Event": "pull_request",
        "X-GitHub-Delivery": str(uuid.uuid4()),
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest(),
    }
    return {"content": body, "headers": headers}
