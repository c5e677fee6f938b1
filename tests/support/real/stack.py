"""A whole installation, each part a process of its own: n8n, dispatch and builders."""

import json
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import httpx

from ratchet.settings.load import load_settings
from ratchet_cli.workflows import render
from tests.support import slack
from tests.support.github import WEBHOOK_SECRET
from tests.support.osv import Osv
from tests.support.places import ROOT
from tests.support.real import components
from tests.support.repository import AGENT, BUGGY, FIX, TESTS, Repository
from tests.support.scripted_model import ScriptedModel
from tests.support.waiting import eventually, free_ports

TOKEN = "services-token-for-tests"
_AUTHORISED = {"Authorization": f"Bearer {TOKEN}"}
CARD = "```yaml\ngoals: Add\ntests: tests/test_calc.py\n```"
RELEASED_WORKFLOWS = ROOT / "tests/released/f482850/workflows.jsonl"
N8N_SCRIPT = ("sh", ROOT / "deploy/n8n.sh")


class Stack:
    def __init__(self, folder, forge, builders, exits):
        self.folder, self.forge, self._running = folder, forge, {}
        stand_ins = ScriptedModel(), slack.Slack(), Osv()
        self.model, self.slack, self.osv = map(exits.enter_context, stand_ins)
        exits.callback(lambda: [self.kill(name) for name in reversed(list(self._running))])
        self.model.says(FIX)
        self.checkout = Repository(folder / "checkout")
        self.checkout.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS})
        self.checkout.git("push", forge.remote, "main")
        # Out of the range from which outgoing connections take theirs while a part is down.
        port = free_ports(6 * builders + 2, below=30_000)
        self._ports = [port + 2 + 6 * index for index in range(builders)]
        self.n8n_url, self.dispatch_url = (f"http://127.0.0.1:{n}" for n in (port, port + 4))
        self.learning_url = f"http://127.0.0.1:{self._ports[0] + 5}"
        self.builders = [f"http://127.0.0.1:{port}" for port in self._ports]
        self.http = exits.enter_context(
            httpx.Client(base_url=f"{self.n8n_url}/webhook", timeout=120)
        )
        self.n8n_env = {
            "HOME": str(folder),
            **components.n8n_environment(folder / "n8n", port),
        }
        self.secrets = {
            "AGENT_TOKEN": TOKEN,
            "AGENT_WEBHOOK_SECRET": WEBHOOK_SECRET,
            "AGENT_FORGE_TOKEN": forge.token,
            "AGENT_GIT_TOKEN": forge.token,
            "AGENT_SLACK_TOKEN": self.slack.token,
            "AGENT_SLACK_SIGNING_SECRET": slack.SIGNING_SECRET,
        }
        self.env = {
            **self.secrets,
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HOME": str(folder),
            "AGENT_HOME": str(folder / "dispatch"),
            "AGENT_PORT": str(self._ports[0]),
            "AGENT_N8N_URL": self.n8n_url,
            "AGENT_BUILDERS": ",".join(self.builders),
            "AGENT_MAX_RUNS": "1",
            "AGENT_RERUNS": "1",
            "AGENT_RECALL": "no",  # Every pull request has the same bug.
            "AGENT_LEARNING_URL": self.learning_url,
            "AGENT_DAILY_RUNS": "1000",
            "AGENT_CHECK_PULLS": "false",
            "AGENT_REVIEW_PULLS": "false",
            "AGENT_OSV_URL": self.osv.origin,
            "AGENT_LICENSES_URL": self.osv.origin,
            "AGENT_DOCS_SITES": "none",
            "AGENT_SANDBOX": "bwrap",
            "AGENT_MODELS": "openai/scripted",
            "AGENT_SLACK_API_URL": self.slack.url,
            "AGENT_SLACK_CHANNEL": slack.CHANNEL,
            "AGENT_SLACK_APPROVERS": f"{slack.APPROVER},{slack.SECOND_APPROVER}",
            "OPENAI_API_BASE": f"{self.model.url}/v1",
            "OLLAMA_API_BASE": self.model.url,
            **_settings_for(forge),
        }

    def agent(self, *args, **variables):
        env = self.env | self.n8n_env | variables
        return subprocess.run([AGENT, *args], env=env, capture_output=True, text=True)

    def start_dispatch(self, forge=None, **variables):
        self.kill("dispatch")
        self.forge = forge or self.forge
        env = self.env | _settings_for(self.forge) | variables
        self.start("dispatch", [AGENT, "up", "dispatch"], f"{self.dispatch_url}/healthz", 200, env)

    def start_builder(self, index=0):
        name = f"builder-{index}"
        env = self.env | {
            "AGENT_HOME": str(self.folder / name),
            "AGENT_PORT": str(self._ports[index]),
        }
        self.start(name, [AGENT, "up", "builder"], f"{self.builders[index]}/healthz", 200, env)

    def start_n8n(self):
        is_handed_over = "RATCHET_HANDOVER" in self.n8n_env
        command = [*(N8N_SCRIPT if is_handed_over else [components.N8N]), "start"]
        self.start("n8n", command, f"{self.n8n_url}/webhook/ratchet-artifact", 403, self.n8n_env)
        eventually(lambda: self.poll().is_success)

    def start_worker(self, index):
        port = free_ports(2)
        env = self.n8n_env | {
            "QUEUE_HEALTH_CHECK_ACTIVE": "true",
            "QUEUE_HEALTH_CHECK_PORT": str(port),
            "N8N_WORKER_SERVER_ADDRESS": "127.0.0.1",
            "N8N_RUNNERS_BROKER_PORT": str(port + 1),
        }
        url = f"http://127.0.0.1:{port}/healthz/readiness"
        self.start(f"worker-{index}", [*N8N_SCRIPT, "worker"], url, 200, env)

    def kill(self, name):
        if name in self._running:
            self._running.pop(name).close()

    def poll(self):
        return self.http.post("/ratchet-poll", headers=_AUTHORISED)

    def requests_to(self, route):
        """How many of them dispatch has taken."""
        metrics = self.http.get(f"{self.dispatch_url}/metrics", headers=_AUTHORISED).text
        return int(float(re.search(rf'_count.*"{route}",status="200"}} (.*)', metrics)[1]))

    def commits_run_by(self, index):
        reports = self.folder.glob(f"builder-{index}/artifacts/*/*/report.json")
        return [json.loads(report.read_text())["baseCommit"] for report in reports]

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def start(self, name, command, url, status, env):
        def is_ready():
            return httpx.get(url, timeout=120).status_code == status

        self._running[name] = running = ExitStack()
        log = self.folder / f"{name}.log"
        running.enter_context(components.server(command, log, is_ready, env=env))

    # What a person does and sees.

    def open_pull(self, branch, description=CARD, files=None, message="Start", **more):
        self.checkout.git("checkout", "--quiet", "--detach", "main")
        self.checkout.write({"NOTES.md": branch, **(files or {})}).git("add", "--all")
        self.checkout.git("commit", "--message", message)
        return self.forge.open_pull(self.checkout, branch, description, **more)

    def comments(self, number):
        return [body for body in self.forge.comments(number) if body.startswith("### Ratchet")]

    def results(self, number, count=1):
        def finished():
            done = [body for body in self.comments(number) if "will replace this" not in body]
            return len(done) >= count and done

        return eventually(finished, 600, 0.5)

    def comment_with(self, number, text):
        return eventually(lambda: [c for c in self.comments(number) if text in c], 300, 0.5)[0]

    def message(self, number):
        """The newest Slack message about a pull request."""
        name = f"|{self.forge.repository}#{number}>"
        return eventually(lambda: self.slack.about(name), 300)[-1]

    def click(self, button, **how):
        return self.http.post("/ratchet-slack", **slack.click(button, **how))


def _settings_for(forge):
    return {"AGENT_FORGE_API_URL": forge.api_url, "AGENT_REPOSITORIES": forge.repository}


@contextmanager
def one_machine(folder, forge):
    """Set up as the guide says."""
    with ExitStack() as exits:
        stack = Stack(folder, forge, 1, exits)
        stack.start_dispatch()
        stack.start_builder()
        imported = stack.agent("workflows")
        assert imported.returncode == 0, imported.stdout + imported.stderr
        stack.start_n8n()
        yield stack


@contextmanager
def as_released(folder, forge):
    """Today's services, behind the workflows that the release had."""
    with ExitStack() as exits:
        stack = Stack(folder, forge, 1, exits)
        (templates := folder / "templates").mkdir()
        for line in RELEASED_WORKFLOWS.read_text().splitlines():
            (templates / f"{json.loads(line)['id']}.json").write_text(line)
        with patch.dict(os.environ, stack.env), patch.object(render, "TEMPLATES", templates):
            render.render(load_settings()).write_to(folder / "handover")
        (folder / "handover/encryption_key").write_text(components.PASSWORD)
        stack.n8n_env |= {"RATCHET_HANDOVER": str(folder / "handover")}
        stack.start_dispatch()
        stack.start_builder()
        stack.start_n8n()
        yield stack


@contextmanager
def queue_mode(folder, forge):
    """Two workers and two builders. n8n starts through the script that compose gives it."""
    with ExitStack() as exits:
        variables = exits.enter_context(components.queue(folder / "queue.log"))
        stack = Stack(folder, forge, 2, exits)
        stack.n8n_env |= variables | {"RATCHET_HANDOVER": str(folder / "handover")}
        stack.start_dispatch()
        assert stack.agent("workflows", "--export", folder / "handover").returncode == 0
        for name in ("encryption_key", "database_password"):
            (folder / "handover" / name).write_text(components.PASSWORD)
        ready = f"{stack.n8n_url}/healthz/readiness"
        stack.start("n8n", [*N8N_SCRIPT, "start"], ready, 200, stack.n8n_env)
        for index in range(2):
            stack.start_builder(index)
            stack.start_worker(index)
        eventually(lambda: stack.agent("workflows", "--check").returncode == 0, 300)
        yield stack
