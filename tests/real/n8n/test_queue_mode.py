"""n8n's queue mode on real PostgreSQL and Redis, with two workers and two builders."""

import re

import httpx
import pytest

from tests.support.real import components
from tests.support.real.gitea import Gitea
from tests.support.real.stack import queue_mode
from tests.support.slack import buttons

pytestmark = pytest.mark.real(component="n8n")


def test_ten_labels_delivered_twice_give_one_result_each_and_approvals_find_their_builder(tmp_path):
    with components.gitea() as api, queue_mode(tmp_path, forge := Gitea(api)) as stack:
        numbers = [stack.open_pull(f"change-{index}") for index in range(10)]
        for _ in range(2):
            forge.add_hook(f"{stack.n8n_url}/webhook/ratchet-run")
        for number in numbers:
            forge.label(number, "agent:run")
        results = {number: stack.results(number)[0] for number in numbers}
        assert {result.partition("\n")[0] for result in results.values()} == {
            "### Ratchet: Accepted"
        }

        by_commit = {forge.head(number): number for number in numbers}
        owned = [[by_commit[commit] for commit in stack.commits_run_by(n)] for n in range(2)]
        assert sorted(owned[0] + owned[1]) == numbers and all(owned)
        for number, *_ in owned:
            link = re.search(r"\[diffs.patch\]\((.*?)\)", results[number])[1]
            assert "+    return a + b" in httpx.get(link, timeout=120).text
            stack.click(buttons(stack.message(number))["Push this patch"])
            pushed = stack.comment_with(number, "Pushed as")
            assert f"Pushed as {forge.head(number)[:10]}" in pushed
        assert [len(forge.comments(number)) for number in numbers] == [1] * 10
        assert len(stack.model.requests) == 10 and stack.requests_to("/v1/deliveries") >= 20
        assert all("Worker finished execution" in stack.log(f"worker-{n}") for n in range(2))
