"""compose.yaml, on a real engine that can pull no image and has no bridge."""

import json
import os
import subprocess
import tarfile
import uuid
from contextlib import closing
from io import BytesIO

import docker
import httpx
import pytest

from tests.support.places import CACHE, ROOT
from tests.support.real.components import QUEUE_PROGRAMS
from tests.support.real.engine import BASE, GATES, engine
from tests.support.repository import BUGGY, FIX, TESTS
from tests.support.waiting import eventually, free_ports

pytestmark = pytest.mark.real(component="docker")
IMAGE = "ratchet-test-services"
FILLED_IN = {"AGENT_FORGE_TOKEN": "forge-token", "AGENT_GIT_TOKEN": "git-token-for-tests"}
FILLED_IN |= {"AGENT_GITHUB_APP_KEY": "", "AWS_SECRET_ACCESS_KEY": "bucket-key-for-tests"}
TRAINER = """import huggingface_hub, ratchet_learning.training.steps
print(huggingface_hub.constants.HF_HUB_CACHE)"""


def compose(*args, **variables):
    command = [QUEUE_PROGRAMS / "docker-compose", "--env-file", "deploy/example.env", *args]
    env = {"PATH": os.environ["PATH"], **FILLED_IN, **variables}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(("profile", "builders"), [("", 1), ("queue", 2)])
def test_only_n8n_is_exposed_images_are_pinned_and_each_token_goes_to_one_place(profile, builders):
    services = json.loads(compose("config", "--format=json", COMPOSE_PROFILES=profile))["services"]

    def having(text):
        return {name for name, service in services.items() if text in json.dumps(service)}

    own = {name for name in services if name.startswith("builder")}
    assert having('"ports"') == {"n8n"}
    assert services.keys() - having('"healthcheck"') == having("forge-token") == {"setup"}
    assert having("docker.sock") == having("git-token") == own and len(own) == builders
    assert having("bucket-key") == {*own, "dispatch"}
    assert having("GITHUB_APP_KEY") == {*own, "setup"}
    assert all(service["image"].rpartition(":")[2][0].isdigit() for service in services.values())
    listed = services["dispatch"]["environment"]["AGENT_BUILDERS"].split(",")
    assert set(listed) == {f"http://{name}:8710" for name in own}
    peers = [services["setup"]["environment"][f"AGENT_{name}_URL"] for name in ("SECURITY", "DOCS")]
    assert peers == ["http://builder:8713", "http://builder:8714"]
    assert services["n8n"]["environment"]["EXECUTIONS_MODE"] == profile
    assert ({"worker", "redis", "postgres"} <= services.keys()) == bool(profile)


def test_the_gpu_goes_to_ollama_and_the_trainer_whose_pytorch_can_use_it():
    both = compose("config", "--format=json", COMPOSE_FILE="compose.yaml:compose.gpu.yaml")
    services = json.loads(both)["services"]
    with_gpus = {name for name, service in services.items() if "nvidia" in json.dumps(service)}
    assert with_gpus == {"builder", "ollama"}
    assert services["setup"]["build"]["args"] == {"TORCH_BACKEND": ""}


def build_image(client):
    """As for a GPU, but on a base that holds the wheel of PyTorch which pip chooses here."""
    recipe = f"FROM {BASE}\nCOPY torch /wheels\nENV UV_FIND_LINKS=/wheels\n".encode()
    with tarfile.open(fileobj=(context := BytesIO()), mode="w") as files:
        files.add(CACHE / "torch", "torch")
        entry = tarfile.TarInfo("Dockerfile")
        entry.size = len(recipe)
        files.addfile(entry, BytesIO(recipe))
    context.seek(0)
    options = {"network_mode": "host", "container_limits": {"memory": 2**31}, "forcerm": True}
    base, _ = client.images.build(fileobj=context, custom_context=True, **options)
    client.images.build(
        path=str(ROOT),
        dockerfile="deploy/Dockerfile",
        tag=IMAGE,
        buildargs={"BASE": base.id, "TORCH_BACKEND": ""},
        **options,
    )


def test_the_services_come_up_and_a_run_is_sandboxed_from_inside_its_container(
    repo, model, tmp_path
):
    port = free_ports(6)
    local = {
        "image": IMAGE,
        "pull_policy": "never",
        "network_mode": "host",
        "mem_limit": "2g",
        "environment": {
            "AGENT_HOST": "127.0.0.1",
            "AGENT_PORT": port,
            "AGENT_LEARNING_URL": f"http://127.0.0.1:{port + 5}",
        },
    }
    services = {
        "setup": local,
        "dispatch": local,
        "builder": {**local, "volumes": [f"{repo.path}:/shop:ro"]},
    }
    (tmp_path / "local.json").write_text(json.dumps({"services": services}))
    lookout = """import os


def test_the_builder_is_out_of_reach():
    assert not any(map(os.path.exists, ("/secrets", "/state/builder.db", "/var/run/docker.sock")))
    assert "AGENT_GIT_TOKEN" not in os.environ
"""
    repo.commit({"calc.py": BUGGY, "tests/test_calc.py": TESTS, "tests/test_reach.py": lookout})
    remote = {
        "url": "/shop",
        "ref": "main",
        "trustedRef": "main",
        "commit": repo.git("rev-parse", "HEAD").strip(),
    }
    card = {"goals": "Add", "tests": ["tests/test_calc.py", "tests/test_reach.py"]}
    unsafe = [{"path": "a.py", "after": "eval(input())"}]
    model.says(FIX)
    with engine() as host, closing(docker.DockerClient(host, timeout=900)) as client:
        build_image(client)

        def project(*args):
            return compose(
                *("-p", name, "-f", "compose.yaml", "-f", tmp_path / "local.json", *args),
                DOCKER_HOST=host,
                DOCKER_SOCKET=host.removeprefix("unix://"),
                AGENT_SANDBOX_IMAGE=GATES,
                AGENT_MODELS="openai/scripted",
                OPENAI_API_BASE=f"{model.url}/v1",
                OLLAMA_API_BASE=model.url,
                AGENT_LEARN_MODEL="ollama/tiny",
                AGENT_LEARN_WEIGHTS="/weights",
            )

        name = f"ratchet-test-{uuid.uuid4().hex[:8]}"
        try:
            project("up", "--wait", "--no-build", "dispatch", "builder")
            token = project("exec", "-T", "dispatch", "cat", "/secrets/token")
            with httpx.Client(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http:
                step = http.post(f"http://127.0.0.1:{port + 2}/v1/steps", json={})
                assert step.json()["name"] == "none"
                scan = http.post(f"http://127.0.0.1:{port + 3}/v1/scans", json={"files": unsafe})
                assert scan.json()["report"]["findings"][0]["rule"] == "B307"
                assert http.get(f"http://127.0.0.1:{port + 4}/healthz").json()["service"] == "docs"
                runs = f"http://127.0.0.1:{port}/v1/runs"
                run = (
                    f"{runs}/{http.post(runs, json={'remote': remote, 'card': card}).json()['id']}"
                )
                eventually(lambda: http.get(run).json()["state"] not in ("queued", "running"), 900)
                job = http.get(run).json()
                assert job["result"] and job["result"]["report"]["verdict"] == "accepted", str(job)
                assert http.get(f"{run}/artifacts/manifest.json").json()["sandbox"] == "docker"
                curation = http.post(f"http://127.0.0.1:{port + 5}/v1/curations")
                assert "too little data" in curation.json()["news"]
            cache = project("exec", "-T", "builder", "python", "-c", TRAINER)
            assert cache.startswith("/state/")
        finally:
            print(project("logs"))
            project("down", "--volumes", "--timeout=1")
