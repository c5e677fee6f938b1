"""The docs workflow in real n8n, in front of `agent up docs`."""

import os
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest

from benchmarks.docs_manual import configure
from tests.support.docs_site import DUMPS, DocsSite, Page, article, json_manual, misuses_json
from tests.support.real import components
from tests.support.real.stack import TOKEN
from tests.support.real.workflows import install_only
from tests.support.repository import AGENT
from tests.support.waiting import eventually, free_ports

pytestmark = pytest.mark.real(component="n8n")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("docs"), free_ports(8, below=30_000)
    n8n_url = f"http://127.0.0.1:{port}"
    with ExitStack() as exits:
        site = exits.enter_context(DocsSite())
        site.pages = json_manual("/")
        configure(folder / "home", site.origin)
        env = {
            "PATH": os.environ["PATH"],
            "AGENT_HOME": str(folder / "home"),
            "AGENT_PORT": str(port + 2),
            "AGENT_TOKEN": TOKEN,
            "AGENT_DOCS_FRESH_DAYS": "0",
            "AGENT_FORGE_API_URL": site.origin,
            "AGENT_FORGE_TOKEN": "never-used",
            "AGENT_REPOSITORIES": "team/shop",
        }
        n8n_env = {"HOME": str(folder), **components.n8n_environment(folder / "n8n", port)}
        install_only(["ratchetDocs"], folder, env, n8n_env, every_seconds=5)
        health = f"http://127.0.0.1:{port + 6}/healthz"
        authorised = {"Authorization": f"Bearer {TOKEN}"}
        http = httpx.Client(base_url=f"{n8n_url}/webhook", headers=authorised, timeout=120)
        exits.enter_context(http)

        def is_ready():
            return http.post("/ratchet-docs", json={}).status_code == 422

        def start_docs():
            command, log = [AGENT, "up", "docs"], folder / "docs.log"
            docs.enter_context(components.server(command, log, lambda: httpx.get(health), env=env))

        @contextmanager
        def without_docs():
            docs.close()
            try:
                yield
            finally:
                start_docs()

        docs = exits.enter_context(ExitStack())
        start_docs()
        exits.enter_context(
            components.server([components.N8N, "start"], folder / "n8n.log", is_ready, env=n8n_env)
        )
        yield SimpleNamespace(site=site, http=http, n8n_url=n8n_url, without_docs=without_docs)


@pytest.mark.parametrize("path", ["ratchet-docs", "ratchet-docs-refresh"])
def test_the_webhooks_need_the_token(stack, path):
    url, body = f"{stack.n8n_url}/webhook/{path}", {"url": f"{stack.site.origin}/unasked"}
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert eventually(lambda: httpx.post(url, json=body, timeout=120).status_code != 404)
        assert httpx.post(url, json=body, headers=headers, timeout=120).status_code == 403
    assert "/unasked" not in dict(stack.site.served)


def test_a_question_and_a_url_are_answered_and_stay_text(stack):
    text = '={{ 6 * 7 }} $(id) "é"'
    stack.site.pages["/odd"] = article(text)
    for lookup, start in (
        ({"question": "What does json.dumps take? {{ $env }}"}, DUMPS),
        ({"url": f"{stack.site.origin}/odd"}, text),
    ):
        found = stack.http.post("/ratchet-docs", json=lookup).raise_for_status().json()
        assert found["extracts"][0]["text"].startswith(start)


def test_a_refusal_comes_back_with_its_status_and_cause(stack, dead_url):
    stack.site.pages["/broken"] = Page(status=500)
    for url, status, cause in (
        (dead_url, 400, "allow-list"),
        (f"{stack.site.origin}/broken", 503, "500"),
    ):
        answer = stack.http.post("/ratchet-docs", json={"url": url})
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)


def test_stale_pages_are_refreshed_on_the_schedule_and_on_request(stack):
    stack.site.pages["/news"] = article("Old.")
    stack.http.post("/ratchet-docs", json={"url": f"{stack.site.origin}/news"}).raise_for_status()
    stack.site.pages["/news"] = article("Penguins.")
    eventually(lambda: stack.site.served.count(("/news", 200)) == 2, 300)
    found = stack.http.post("/ratchet-docs", json={"question": "penguins"}).json()
    assert found["extracts"][0]["text"] == "Penguins."
    assert eventually(lambda: stack.http.post("/ratchet-docs-refresh").json().get("unchanged"))


def test_a_run_looks_up_through_the_webhook(stack, repo, model, monkeypatch):
    # The run's own cache may read nothing, so any quotation came through n8n.
    settings = {
        "DOCS_SITES": "none",
        "DOCS_WEBHOOK": "on",
        "N8N_URL": stack.n8n_url,
        "TOKEN": TOKEN,
    }
    for name, value in settings.items():
        monkeypatch.setenv(f"AGENT_{name}", value)
    model.says(misuses_json(repo, "Indent it"))
    ended = repo.run()
    assert ended.verdict == "accepted", ended.reasons
    assert ended.report["citations"] == [f"{stack.site.origin}/json.html#json.dumps"]
    assert DUMPS in model.prompt(0)


def test_while_the_service_is_down_the_webhook_says_so(stack):
    question = {"question": "json.dumps"}
    with stack.without_docs():
        answer = stack.http.post("/ratchet-docs", json=question)
    assert (answer.status_code, "agent up" in answer.json()["detail"]) == (502, True)
    assert stack.http.post("/ratchet-docs", json=question).status_code == 200
