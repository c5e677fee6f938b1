"""Jobs of every kind, and what the judge and the docs cache answered."""

from tests.released.make import judgements
from tests.released.support.installation import SERVICES
from tests.support.docs_site import article, json_manual
from tests.support.repository import FIX


def one_of_each(used, push):
    """Two lists: jobs as they ended, and a second job of each kind for the queue."""
    _ask_the_judge(used)
    _read_docs(used)
    requests, finished, again = _requests(used, push), [], []
    assert requests.keys() == set(_job_routes(used)), "Add a request for each new kind of job."
    for (service, path), request in requests.items():
        used.model.says("It subtracts: calc.py:2" if path == "/v1/questions" else FIX)
        route = {"service": service, "path": path}
        job = _done(used, service, path, request, key="first")
        events = used.ask(service, f"{path}/{job['id']}/events")
        finished.append(route | {"request": request, "key": "first", "job": job, "events": events})
        if path != "/v1/runs":  # A pull request's is left running.
            again.append(route | {"job": _done(used, service, path, request)})
    return finished, again


def _requests(used, push):
    repo, url = str(used.repo.path), used.forge.remote
    card = {"goals": "Add", "tests": "tests/test_calc.py"}
    run = {"repo": repo, "card": card, "slug": "by-route", "dryRun": True}
    pushed = {"url": url, "branch": "main", "defaultBranch": "main"}
    remote = {"url": url, "ref": "waiting", "trustedRef": "main"}
    remote["commit"] = used.forge.head(used.kept("waiting-pull")["number"])
    return {
        ("builder", "/v1/runs"): run | {"settings": {"budget": 2}, "reference": "mine"},
        ("builder", "/v1/pushes"): push,
        ("builder", "/v1/questions"): {"repo": repo, "text": "What does add do?"},
        ("builder", "/v1/threads"): {"pushed": pushed, "cards": ["thread"]},
        ("builder", "/v1/optimizations"): {"repo": repo},
        ("builder", "/v1/observations"): {"repo": repo},
        ("builder", "/v1/benches"): {"name": "first"},
        ("judge", "/v1/judgements"): judgements.REQUESTS["proven"],
        ("dispatch", "/v1/batches"): {"runs": [run]},
        ("security", "/v1/checks"): {"remote": remote},
        ("learning", "/v1/trainings"): {"language": "python"},
        ("learning", "/v1/draftings"): {},
    }


def _job_routes(used):
    for service in SERVICES:
        paths = used.ask(service, "/openapi.json")["paths"]
        yield from ((service, p.rsplit("/", 2)[0]) for p in paths if p.endswith("}/cancel"))


def _done(used, service, path, request, key=None):
    job = used.finished(service, path, used.ask(service, path, request, key)["id"])
    assert job["state"] == "done", job
    return job


def _ask_the_judge(used):
    cases = {
        name: {
            "request": request,
            "answer": _done(used, "judge", "/v1/judgements", request)["result"],
        }
        for name, request in judgements.REQUESTS.items()
    }
    assert {case["answer"]["decision"] for case in cases.values()} == {"accept", "revise", "reject"}
    used.keep("judgements", cases)


def _read_docs(used):
    used.site.pages = json_manual("/3/") | {"/guide": article("Totals are rounded to cents.")}
    lookups = (
        {"url": f"{used.site.origin}/guide"},
        {"symbol": "json.dumps", "library": "python"},
        {"url": f"{used.site.origin}/3/json.html", "question": "May commas trail?"},
    )
    found = [{"request": r, "answer": used.ask("docs", "/v1/lookups", r)} for r in lookups]
    assert all(lookup["answer"]["extracts"] for lookup in found)
    used.keep("lookups", found)
