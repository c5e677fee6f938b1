"""The services, started on a home that the release left in mid-work."""

import time
from urllib.parse import parse_qsl, urlsplit

from tests.released.support.installation import ONWARDS
from tests.released.support.losses import losses, missing_fields
from tests.support import slack


def test_the_services_carry_on_where_the_release_stopped(upgraded):
    """It is one test because the start is most of its cost."""
    upgraded.forge.load(upgraded.kept("forge"))
    upgraded.slack.messages = upgraded.kept("slack")
    upgraded.model.says(ONWARDS)
    with upgraded.up():
        finished_jobs_read_as_they_did(upgraded)
        unfinished_jobs_are_done(upgraded)
        the_judge_decides_as_it_did(upgraded)
        cached_docs_are_served_without_their_site(upgraded)
        a_run_in_flight_ends_in_its_comment(upgraded)
        signed_links_lead_to_their_files(upgraded)
        a_posted_button_pushes_its_patch(upgraded)


def finished_jobs_read_as_they_did(upgraded):
    for was in upgraded.kept("finished-jobs"):
        service, path = was["service"], f"{was['path']}/{was['job']['id']}"
        assert losses(was["job"], upgraded.ask(service, path), path) == []
        assert losses(was["events"], upgraded.ask(service, f"{path}/events"), path) == []
        again = upgraded.ask(service, was["path"], was["request"], was["key"])
        assert again["id"] == was["job"]["id"]


def unfinished_jobs_are_done(upgraded):
    for was in upgraded.kept("unfinished-jobs"):
        job = upgraded.finished(was["service"], was["path"], was["job"]["id"])
        assert (job["state"], job["error"]) == ("done", None), was["path"]
        if was["path"] == "/v1/threads":  # The mirror's state says that there is nothing to build.
            assert losses(was["job"], job) == []


def the_judge_decides_as_it_did(upgraded):
    for name, case in upgraded.kept("judgements").items():
        job = upgraded.ask("judge", "/v1/judgements", case["request"])
        was, now = case["answer"], upgraded.finished("judge", "/v1/judgements", job["id"])["result"]
        decided = {key: was[key] for key in ("decision", "verdict", "scores", "acceptance")}
        assert losses(decided, now, name) + missing_fields(was, now, name) == []


def cached_docs_are_served_without_their_site(upgraded):
    for was in upgraded.kept("lookups"):
        found = upgraded.ask("docs", "/v1/lookups", was["request"])
        assert losses(was["answer"]["extracts"][0], found["extracts"][0]) == []


def a_run_in_flight_ends_in_its_comment(upgraded):
    pull, forge = upgraded.kept("running-pull"), upgraded.forge
    upgraded.n8n.work_until(lambda: "Accepted" in forge.comments(pull["number"])[0])
    (comment,) = forge.comments(pull["number"])
    assert (pull["marker"] in comment, "a + b" in comment) == (True, True)


def signed_links_lead_to_their_files(upgraded):
    for link in upgraded.kept("waiting-pull")["links"]:
        query = dict(parse_qsl(urlsplit(link).query))
        answer = upgraded.http.post(f"{upgraded.urls['dispatch']}/v1/links", json=query)
        if time.time() > int(query["expires"]):
            assert answer.status_code == 410  # A signature that is not recognised gets 403.
        else:
            url = answer.raise_for_status().json()["call"]["url"]
            (file,) = upgraded.home.glob(f"artifacts/*/{url.split('/')[-3]}/{query['file']}")
            assert upgraded.http.get(url).content == file.read_bytes()


def a_posted_button_pushes_its_patch(upgraded):
    pull, forge = upgraded.kept("waiting-pull"), upgraded.forge
    before = forge.head(pull["number"])
    assert upgraded.n8n.post("clicks", **slack.click(pull["button"])).json()["call"] is None
    upgraded.n8n.work_until(lambda: forge.head(pull["number"]) != before)
    (message,) = upgraded.slack.about(f"#{pull['number']}>")
    assert slack.buttons(message) == {}
    upgraded.repo.git("fetch", "--quiet", forge.folder, forge.head(pull["number"]))
    assert "+    return a + b" in upgraded.repo.git("diff", before, "FETCH_HEAD")
