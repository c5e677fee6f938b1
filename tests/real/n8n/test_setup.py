"""The set-up page's own commands, with real n8n: on real Gitea, and as an App on a GitHub stand-in."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from ratchet_dispatch.app import LABEL_MEANINGS
from tests.support import slack
from tests.support.github_app import APP_ID, GitHubWithApp
from tests.support.osv import Osv
from tests.support.places import ROOT
from tests.support.planting import ANTHROPIC
from tests.support.real import components
from tests.support.real.gitea import Gitea
from tests.support.real.github_schemas import GitHubSchemas
from tests.support.repository import AGENT, BUGGY, FIXED, TESTS, Repository
from tests.support.waiting import eventually, free_ports
from tests.test_manual import blocks

pytestmark = pytest.mark.real(component="n8n")
_SHOP = "/repos/team/shop"


class Reader:
    """Someone who pastes from the page, on a machine where step 1 is done."""

    def __init__(self, folder, exits):
        self.folder, self.exits, self.home = folder, exits, folder / ".local/share/ratchet"
        port, osv = free_ports(8, below=30_000), exits.enter_context(Osv())
        self.n8n_url = f"http://127.0.0.1:{port}"
        self.own = {"https://n8n.example.com": self.n8n_url}
        self.env = components.n8n_environment(folder, port) | {
            "HOME": str(folder),
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "AGENT_PORT": str(port + 2),
            "AGENT_N8N_URL": self.n8n_url,
            "AGENT_OSV_URL": osv.origin,
            "AGENT_LICENSES_URL": osv.origin,
            "AGENT_DOCS_SITES": "none",
            "OLLAMA_API_BASE": os.environ["OLLAMA_API_BASE"],
        }
        self.env["PATH"] = f"{Path(AGENT).parent}:{self.env['PATH']}"
        self.checkout = Repository(folder / "checkout")
        self.checkout.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS})

    def pasted(self, *openings):
        page = blocks(ROOT / "docs/setup.md", "sh")
        script = "".join(next(code for code in page if words in code) for words in openings)
        for old, new in self.own.items():
            script = script.replace(old, new)
        assert "https://" not in script
        return script

    def run(self, script, status=0):
        options = {"cwd": self.folder, "env": self.env, "capture_output": True, "text": True}
        done = subprocess.run(["bash", "-ec", script], **options)
        print(done.stdout + done.stderr)
        assert done.returncode == status
        return done.stdout

    def start(self):
        """Step 4, in a new shell that has no token."""

        def is_ready():
            return httpx.get(f"{self.n8n_url}/webhook/ratchet-artifact").status_code == 403

        command = ["bash", "-c", self.pasted("n8n start") + "wait"]
        log = self.folder / "started.log"
        self.exits.enter_context(components.server(command, log, is_ready, env=self.env))
        eventually(lambda: self.poll().is_success)

    def poll(self):
        headers = {"Authorization": f"Bearer {(self.home / 'token').read_text()}"}
        return httpx.post(f"{self.n8n_url}/webhook/ratchet-poll", headers=headers, timeout=120)

    def open_a_correct_pull(self, forge):
        self.checkout.git("checkout", "--quiet", "-b", "adds")
        self.checkout.edit(FIXED).commit()
        return forge.open_pull(self.checkout, "adds", "`add` subtracted.", "Make add add")


@pytest.fixture
def reader(tmp_path):
    with ExitStack() as exits:
        yield Reader(tmp_path, exits)


def test_the_page_leads_to_a_first_verdict_on_gitea(reader):
    api = reader.exits.enter_context(components.gitea())
    scopes = {"name": "page", "scopes": ["write:issue", "write:repository"]}
    token = api.post("/users/team/tokens", json=scopes).json()["sha1"]
    gitea = Gitea(api)
    reader.checkout.git("push", gitea.remote, "main")
    eventually(lambda: not api.get(_SHOP).json()["empty"])  # Gitea takes a push in from a queue.
    for label in api.get(f"{_SHOP}/labels").json()[1:]:
        api.delete(f"{_SHOP}/labels/{label['id']}")
    gitea.add_hook(f"{reader.n8n_url}/webhook/ratchet-observe", "push")  # With another secret.
    reader.own |= {"https://api.github.com": gitea.api_url}
    reader.own |= {"your-forge-token": token, "your-git-token": token}

    def forge_state():
        kinds = ("labels", "hooks", "branches", "issues")
        state = {kind: api.get(f"{_SHOP}/{kind}").json() for kind in kinds}
        return state | {"hooks": {hook["id"]: set(hook["events"]) for hook in state["hooks"]}}

    printed = reader.run(reader.pasted("your-forge-token", "--public-url"))
    assert "A test event reached dispatch" in printed and token not in printed
    assert f"request_url: {reader.n8n_url}/webhook/ratchet-slack" in printed
    made = forge_state()
    assert sorted(label["name"] for label in made["labels"]) == sorted(LABEL_MEANINGS)
    assert (len(made["hooks"]), len(made["branches"]), made["issues"]) == (3, 1, [])
    units = sorted(reader.home.glob("systemd/*.service"))
    assert [unit.stem for unit in units] == ["ratchet-n8n", "ratchet"]

    reader.start()
    assert "team/shop: all there. A test event" in reader.run("agent setup")
    assert forge_state() == made
    head = gitea.head(reader.open_a_correct_pull(gitea))
    eventually(lambda: set(gitea.statuses(head)) - {"pending"}, 600, 0.5)
    assert gitea.statuses(head)[-1] == "success"

    (reader.home / "secrets/git_token").write_text("revoked-token")
    printed = reader.run("agent setup", status=3)
    assert "FAILED git" in printed and "needs AGENT_GIT_TOKEN" in printed


def test_an_app_alone_sets_up_and_n8n_renews_its_token(reader):
    folder, enter = reader.folder, reader.exits.enter_context
    github, chat = enter(GitHubWithApp(folder / "shop.git", GitHubSchemas())), enter(slack.Slack())
    reader.checkout.git("push", github.remote, "main")
    github._git("symbolic-ref", "HEAD", "refs/heads/main")
    github.remote = github.clone_url
    (folder / "private-key.pem").write_text(github.key)
    reader.own |= {"https://api.github.com": github.api_url, "123456": str(APP_ID)}
    reader.own |= {"team/shop": github.repository}
    reader.env |= {
        "AGENT_PUBLIC_URL": reader.n8n_url,
        "AGENT_SLACK_API_URL": chat.url,
        "AGENT_SLACK_TOKEN": chat.token,
        "AGENT_SLACK_SIGNING_SECRET": slack.SIGNING_SECRET,
        "AGENT_SLACK_CHANNEL": slack.CHANNEL,
        "AGENT_SLACK_APPROVERS": slack.APPROVER,
        "AGENT_REVIEW_PULLS": "false",
    }

    assert "A test event reached dispatch" in reader.run(reader.pasted("--github-app-id"))
    assert (chat.whispers, chat.messages) == ([(slack.APPROVER, "Ratchet can post here.")], {})
    assert [hook["events"] for hook in github.hooks.values()] == [
        ["pull_request", "issues", "issue_comment", "pull_request_review"],
        ["push"],
        ["push"],
    ]
    (folder / "private-key.pem").unlink()
    reader.start()

    github.expire_tokens()
    assert reader.poll().json()["problems"] == []
    issued = len(github.tokens)
    assert reader.poll().json()["problems"] == [] and len(github.tokens) == issued

    # The first write meets an expired token, and the reply to the first comment is lost.
    exchange = github.exchange

    def expire_at_the_first_write(method, target, *more):
        if method == "POST" and "/repos/" in target:
            github.exchange = exchange
            github.expire_tokens()
            github.hang_ups.append("POST .*/comments")
        return exchange(method, target, *more)

    github.exchange = expire_at_the_first_write
    reader.checkout.write({"leak.py": f'KEY = "{ANTHROPIC}"  # né\n'})
    head = github.head(number := reader.open_a_correct_pull(github))

    def has_looked_for_its_comment():
        reader.poll()
        methods = [line.split()[0] for line in github.requests if "/comments" in line]
        return "POST" in methods and "GET" in methods[methods.index("POST") :]

    eventually(has_looked_for_its_comment, 300, 2)
    eventually(lambda: "failure" in github.statuses(head, "ratchet/security"))
    assert (len(github.comments(number)), github.hang_ups) == (1, [])

    github.may_make_hooks = False
    github.permissions["checks"] = "read"
    printed = reader.run("agent setup", status=3)
    assert "They need Webhooks: write. Polling" in printed and "cannot write checks." in printed
    stored = b"".join(file.read_bytes() for file in folder.glob(".n8n/**/*") if file.is_file())
    assert github.repository.encode() in stored
    assert not [token for token in github.tokens if token.encode() in stored]
