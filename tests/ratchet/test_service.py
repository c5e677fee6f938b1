"""The scaffold: the token, jobs, callbacks and storage."""

import asyncio
import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ratchet.contracts import Contract
from ratchet.contracts.jobs import Job, JobRequest
from ratchet.errors import EnvironmentFault, InputError
from ratchet.redaction import redact
from ratchet.service.app import create_service
from ratchet.service.client import JobClient, connect
from ratchet.service.credentials import credential
from ratchet.service.job_routes import add_job_routes
from ratchet.service.jobs import Hosting, Jobs
from ratchet.storage import open_database

pytestmark = pytest.mark.anyio


class Echo(Contract):
    heard: str


def service(home, finishes, n8n_url="http://127.0.0.1:1", standing=True):
    async def work(request, progress):
        await progress.stage("Working")
        if not finishes:
            await asyncio.Event().wait()
        return Echo(heard=request.reference or "")

    jobs = Jobs("echo", JobRequest, work, Hosting(home, "secret", n8n_url, 1, standing))
    app = create_service("echo", "secret", lambda _: jobs.running())
    add_job_routes(app, "/v1/jobs", jobs, JobRequest, Job[Echo])
    return connect(app, "secret")


async def ended(http, job_id):
    return await JobClient(http, "/v1/jobs", Job[Echo]).follow(job_id, lambda _: asyncio.sleep(0))


async def test_everything_but_healthz_needs_the_token(home):
    async with service(home, finishes=True) as http:
        paths = ("/healthz", "/metrics", "/openapi.json", "/v1/jobs/x")
        wrong = [await http.get(path, headers={"Authorization": "Bearer no"}) for path in paths]
        right = [await http.get(path) for path in paths]
    assert [response.status_code for response in wrong] == [200, 401, 401, 401]
    assert [response.status_code for response in right] == [200, 200, 200, 404]
    assert 'route="/healthz"' in right[1].text


async def test_one_key_is_one_job_and_a_full_service_says_when_to_return(home):
    async with service(home, finishes=False) as http:
        key = {"Idempotency-Key": "k"}
        twins = await asyncio.gather(*(http.post("/v1/jobs", json={}, headers=key) for _ in "ab"))
        assert [response.status_code for response in twins] == [202, 202]
        assert len({response.json()["id"] for response in twins}) == 1
        assert (
            await http.post("/v1/jobs", json={"reference": "x"}, headers=key)
        ).status_code == 400
        full = await http.post("/v1/jobs", json={})
        assert (full.status_code, full.headers["Retry-After"]) == (429, "10")
        job_id = twins[0].json()["id"]
        await http.post(f"/v1/jobs/{job_id}/cancel")
        assert (await ended(http, job_id)).state == "cancelled"
        assert (await http.post("/v1/jobs", json={})).status_code == 202


async def test_a_server_resumes_its_own_jobs_and_not_a_commands(home):
    ids = []
    for standing in (True, False):
        async with service(home, finishes=False, standing=standing) as http:
            ids.append((await http.post("/v1/jobs", json={"reference": "r"})).json()["id"])
    async with service(home, finishes=True) as http:
        assert (await ended(http, ids[0])).result == Echo(heard="r")
        assert (await http.get(f"/v1/jobs/{ids[1]}")).json()["result"] is None


async def test_a_callback_goes_only_to_n8n_and_is_repeated_until_taken(home):
    received, taken = [], threading.Event()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if len(received) == 1 else 204)  # 200: still starting up.
            self.end_headers()
            if len(received) > 1:
                taken.set()

    with (
        HTTPServer(("127.0.0.1", 0), Receiver) as n8n,
        HTTPServer(("127.0.0.1", 0), Receiver) as other,
    ):
        threading.Thread(target=n8n.serve_forever, daemon=True).start()
        url, other_url = (f"http://127.0.0.1:{server.server_port}" for server in (n8n, other))
        async with service(home, finishes=True, n8n_url=url) as http:
            assert (await http.post("/v1/jobs", json={"callbackUrl": other_url})).status_code == 400
            await http.post("/v1/jobs", json={"callbackUrl": f"{url}/hook", "reference": "r"})
            assert await asyncio.to_thread(taken.wait, 60)
        n8n.shutdown()
    assert [job["result"] for job in received] == [{"heard": "r"}] * 2


async def test_migrations_keep_data_apply_whole_and_refuse_a_newer_file(home):
    path, first = home / "a.db", ("CREATE TABLE t (a)", "INSERT INTO t VALUES (1)")
    second = ("ALTER TABLE t ADD b DEFAULT 2",)
    async with open_database(path, [first]):
        pass
    with pytest.raises(EnvironmentFault, match="Cannot open"):
        async with open_database(path, [first, (*second, "nonsense")]):
            pass
    async with open_database(path, [first, second]):
        pass
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT * FROM t").fetchall() == [(1, 2)]
    with pytest.raises(EnvironmentFault, match="newer Ratchet"):
        async with open_database(path, [first]):
            pass


def test_a_secret_is_masked_whether_it_was_generated_or_given_in_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(InputError, match=r"AGENT_TOKEN_FILE .* cannot be read"):
        credential("token")
    (tmp_path / "token").write_text("given-in-a-file\r\n")
    assert credential("token") == "given-in-a-file"
    assert redact(f"given-in-a-file {credential('webhook_secret')}") == "[redacted] [redacted]"


async def test_a_follower_that_waits_is_answered_by_the_next_news(home):
    async with service(home, finishes=False) as http:
        job_id = (await http.post("/v1/jobs", json={})).json()["id"]
        events = f"/v1/jobs/{job_id}/events?wait=true"
        assert [event["text"] for event in (await http.get(events)).json()["events"]] == ["Working"]
        waiting = asyncio.create_task(http.get(f"{events}&after=1"))
        assert (await http.get(f"/v1/jobs/{job_id}/events?after=1")).json()["state"] == "running"
        await http.post(f"/v1/jobs/{job_id}/cancel")
        assert (await waiting).json() == {"state": "cancelled", "events": []}


async def test_a_job_shows_its_stage_until_it_ends(home):
    async with service(home, finishes=False) as http:
        job = f"/v1/jobs/{(await http.post('/v1/jobs', json={})).json()['id']}"
        await http.get(f"{job}/events?wait=true")
        assert (await http.get(job)).json()["stage"] == "Working"
        await http.post(f"{job}/cancel")
        await http.get(f"{job}/events?wait=true&after=1")
        assert "stage" not in (await http.get(job)).json()


async def test_a_result_that_cannot_be_stored_fails_its_job(home):
    async def work(request, progress):
        return Echo(heard="half of \ud83d")

    jobs = Jobs("echo", JobRequest, work, Hosting(home, "secret", "", 1, False))
    app = create_service("echo", "secret", lambda _: jobs.running())
    add_job_routes(app, "/v1/jobs", jobs, JobRequest, Job[Echo])
    async with connect(app, "secret") as http:
        job_id = (await http.post("/v1/jobs", json={})).json()["id"]
        with pytest.raises(EnvironmentFault, match="surrogates"):
            await asyncio.wait_for(ended(http, job_id), 60)
