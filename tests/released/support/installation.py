"""A home and a repository in one folder, with a stand-in for everything around them."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx

from tests.released.support.documents import read_json, write_json
from tests.released.support.n8n import FORGE_REMOTE, Forge, N8n
from tests.support.docs_site import DocsSite
from tests.support.osv import Osv
from tests.support.repository import PYTEST, Repository
from tests.support.scripted_model import ScriptedModel
from tests.support.slack import SIGNING_SECRET, Slack
from tests.support.waiting import eventually, free_ports

AGENT = (sys.executable, "-P", "-m", "ratchet_cli")
SERVICES = ("builder", "judge", "dispatch", "security", "docs", "learning")  # In the ports' order.
# A reply that fits only the wrong first attempt, which the samples' unfinished runs hold.
ONWARDS = "calc.py\n<<<<<<< SEARCH\na * b\n=======\na + b\n>>>>>>> REPLACE"


class Installation:
    def __init__(self, root, exits):
        self.root, self.home = root, root / "home"
        self.home.mkdir(parents=True)
        self.model, self.osv, self.site, self.slack, self.forge = map(
            exits.enter_context,
            (ScriptedModel(), Osv(), DocsSite(), Slack(), Forge(root / "forge.git")),
        )
        self.n8n = exits.enter_context(N8n(self.forge, self.slack))
        self.port = free_ports(len(SERVICES))
        self.urls = {name: f"http://127.0.0.1:{self.port + n}" for n, name in enumerate(SERVICES)}

    @property
    def placeholders(self):
        return {
            "ROOT": str(self.root),
            "PYTHON": sys.executable,
            "FORGE": self.forge.origin,
            "SLACK": self.slack.origin,
            "N8N": self.n8n.origin,
            "SITE": self.site.origin,
            **{name.upper(): url for name, url in self.urls.items()},
        }

    @property
    def variables(self):
        return {
            "AGENT_HOME": str(self.home),
            "AGENT_PORT": str(self.port),
            "AGENT_OSV_URL": self.osv.origin,
            "AGENT_LICENSES_URL": self.osv.origin,
            "AGENT_DOCS_SITES": self.site.origin,
            "AGENT_SLACK_SIGNING_SECRET": SIGNING_SECRET,
            "OPENAI_API_BASE": f"{self.model.url}/v1",
            "OLLAMA_API_BASE": self.model.url,
            "GIT_CONFIG_GLOBAL": str(self.root.with_suffix(".gitconfig")),
        }

    def open_repository(self):
        self.repo = Repository(self.root / "repository").environment(*PYTEST)
        return self.repo

    def keep(self, name, document):
        write_json(self.root / f"answers/{name}.json", document)

    def kept(self, name):
        return read_json(self.root / f"answers/{name}.json")

    @contextmanager
    def up(self, *names, token=None):
        """Runs `agent up`. Its end is a crash, which leaves unfinished jobs as they are."""
        with subprocess.Popen([*AGENT, "up", *names], stdout=subprocess.PIPE, text=True) as process:
            try:
                assert any(line.startswith("Ready") for line in process.stdout), "It did not start."
                headers = {"Authorization": f"Bearer {token or (self.home / 'token').read_text()}"}
                with httpx.Client(headers=headers, timeout=60, trust_env=False) as self.http:
                    self.n8n.http, self.n8n.dispatch = self.http, self.urls["dispatch"]
                    yield
            finally:
                process.kill()

    def ask(self, service, path, body=None, key=None):
        """A POST if there is a body, or else a GET."""
        method, headers = "GET" if body is None else "POST", {"Idempotency-Key": key} if key else {}
        answer = self.http.request(method, self.urls[service] + path, json=body, headers=headers)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json()

    def finished(self, service, path, job_id):
        def ended():
            job = self.ask(service, f"{path}/{job_id}")
            return job["state"] not in ("queued", "running") and job

        return eventually(ended, seconds=300, pause=0.25)


@contextmanager
def installation(root, monkeypatch):
    with ExitStack() as exits:
        made = Installation(root, exits)
        for name, value in made.variables.items():
            monkeypatch.setenv(name, value)
        # A mirror is named for its forge's address, which must therefore be the same everywhere.
        alias = f"url.{made.forge.folder.as_uri()}.insteadOf", FORGE_REMOTE
        subprocess.run(["git", "config", "-f", os.environ["GIT_CONFIG_GLOBAL"], *alias], check=True)
        yield made
