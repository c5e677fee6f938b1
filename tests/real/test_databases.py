"""Real servers beside real clients. Every port here is on a sandbox's own loopback."""

import json
import os
from contextlib import closing

import docker
import psutil
import pytest

from tests.support.direct.services import served
from tests.support.places import CACHE
from tests.support.real.components import QUEUE_PROGRAMS
from tests.support.real.engine import build_servers

pytestmark = pytest.mark.anyio
DATABASES, DOCKER = (pytest.mark.real(component=name) for name in ("databases", "docker"))
EITHER = pytest.mark.parametrize(
    "images",
    [pytest.param("bwrap", marks=DATABASES), pytest.param("docker", marks=DOCKER)],
    indirect=True,
)

WORKFLOW = """jobs:
  test:
    services:
      db:
        image: IMAGES/postgres
        env: {POSTGRES_USER: shop, POSTGRES_PASSWORD: secret, POSTGRES_DB: "shop's test"}
        ports: ["5433:5432"]
      cache:
        image: IMAGES/redis
      legacy:
        image: IMAGES/mariadb
        env: {MYSQL_USER: old, MYSQL_PASSWORD: "it's $(old)", MYSQL_DATABASE: orders}
    steps:
      - run: npm ci
      - run: pnpm db:migrate
      - run: npm test
"""
STORE = """import pg from "pg";
export async function query(sql) {
  const client = new pg.Client({ host: "db", port: 5433, user: "shop", database: "shop's test" });
  await client.connect();
  return client.query(sql).finally(() => client.end());
}
export async function total() {
  return (await query("select min(price) as n from item")).rows[0].n;
}
"""
MIGRATE = """import { query } from "./store.js";
await query("create table item (price int)");
"""
SHOP_TESTS = """import assert from "node:assert";
import test from "node:test";
import Redis from "ioredis";
import mysql from "mysql2/promise";
import { query, total } from "../store.js";

test("adds up", async () => {
  await query("insert into item values (2), (3)");
  assert.equal(await total(), 5);
});
test("has an empty cache", async () => {
  const redis = new Redis(process.env.REDIS_URL);
  assert.equal(await redis.incr("visits").finally(() => redis.disconnect()), 1);
});
test("has the old orders", async () => {
  const account = { user: "old", password: "it's $(old)", database: "orders" };
  const old = await mysql.createConnection({ ...account, allowPublicKeyRetrieval: true });
  await old.query("create table once (n int)").finally(() => old.end());
});
"""
MONGO_TESTS = """import assert from "node:assert";
import test from "node:test";
import { MongoClient } from "mongodb";
import { MongoMemoryServer } from "mongodb-memory-server-core";
import { item } from "../store.js";

async function stored(url, inTransaction) {
  const client = await MongoClient.connect(url);
  const items = client.db().collection("items");
  const insert = (session) => items.insertOne(item(), { session });
  await (inTransaction ? client.withSession((s) => s.withTransaction(insert)) : insert());
  return items.countDocuments({ price: 5 }).finally(() => client.close());
}
test("in a transaction", async () => assert.equal(await stored(process.env.MONGODB_URL, true), 1));
test("in memory", async () => {
  const server = await MongoMemoryServer.create();
  assert.equal(await stored(server.getUri()).finally(() => server.stop()), 1);
});
"""


@pytest.fixture
def programs(toolchains, monkeypatch):
    folders = (QUEUE_PROGRAMS, CACHE / "mongodb/bin", CACHE / "mysql/bin")
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *map(str, folders)]))


@pytest.fixture
def images(request, programs):
    """The start of the servers' images' names."""
    if request.param == "bwrap":
        return ""
    request.getfixturevalue("in_docker")
    return build_servers(os.environ["DOCKER_HOST"])


def project(dependencies, variable, url):
    scripts = {"test": "node --test", "db:migrate": "node migrate.js"}
    manifest = {"type": "module", "scripts": scripts, "dependencies": dependencies}
    return {
        "package.json": json.dumps(manifest),
        ".agent/config.toml": f'[packages."."]\nenv = {{ {variable} = "{url}" }}\n',
    }


@EITHER
def test_cis_services_and_migrations_prove_a_fix_and_catch_a_broken_migration(images, repo, osv):
    clients = {"pg": "8", "ioredis": "5", "mysql2": "3"}
    files = {
        **project(clients, "REDIS_URL", "redis://:p%40ss@cache:6380/1"),
        ".github/workflows/ci.yml": WORKFLOW.replace("IMAGES/", images),
        "store.js": STORE,
        "migrate.js": MIGRATE,
        "test/shop.js": SHOP_TESTS,
    }
    fix = {"store.js": ("min(", "sum(")}
    ended = repo.commit(files).card().verify(fix)
    assert ended.verdict == "accepted", ended.reasons
    assert ended.report["test"]["proving"] == ["test/shop.js::adds up"]
    assert (ended.report["test"]["passed"], ended.report["test"]["failed"]) == (3, 0)
    broken = repo.verify(fix | {"migrate.js": ("create table", "create tabel")})
    assert broken.verdict == "rejected"
    assert 'A migration fails. error: syntax error at or near "tabel"' in broken.reasons


@DATABASES
def test_mongodb_has_its_user_and_replica_set_and_serves_the_memory_server(programs, repo, osv):
    url = "mongodb://shop:p%40ss@mongo:27018/shop?authSource=admin&replicaSet=rs0"
    files = {
        **project({"mongodb": "6", "mongodb-memory-server-core": "10"}, "MONGODB_URL", url),
        "store.js": "export function item() {\n  return { price: 2 - 3 };\n}\n",
        "test/shop.js": MONGO_TESTS,
    }
    ended = repo.commit(files).card().verify({"store.js": ("2 - 3", "2 + 3")})
    assert ended.verdict == "accepted", ended.reasons
    assert len(ended.report["test"]["proving"]) == 2


@EITHER
async def test_only_a_test_command_has_a_server_and_none_outlives_it(images, repo):
    compose = f"services:\n  cache:\n    image: {images}redis\n    ports: ['6391:6379']\n"
    shop = await served(repo.commit({"compose.yaml": compose, "requirements.txt": "redis\n"}))
    ping = r"exec 3<>/dev/tcp/127.0.0.1/6391 && printf 'PING\r\n' >&3 && head -c 5 <&3"
    assert (await shop.run(ping)).stdout == "+PONG"
    assert "Connection refused" in (await shop.run(ping, is_test=False)).stderr
    titles = (" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
    assert not [title for title in titles if "redis-server *:6391" in title]


@DOCKER
async def test_a_servers_container_has_only_loopback_and_leaves_nothing_behind(in_docker, repo):
    images = build_servers(os.environ["DOCKER_HOST"])
    compose = f"services:\n  db:\n    image: {images}postgres\n"
    with closing(docker.from_env()) as client:
        before = client.volumes.list(), client.containers.list(all=True)
        shop = await served(repo.commit({"compose.yaml": compose, "requirements.txt": "psycopg\n"}))
        outcome = await shop.run("exec 3<>/dev/tcp/db/$PGPORT && ls /sys/class/net")
        assert outcome.stdout == "lo\n"
        assert (client.volumes.list(), client.containers.list(all=True)) == before


@DOCKER
async def test_an_image_that_cannot_be_pulled_is_named_with_the_cure(in_docker, repo, dead_url):
    image = f"{dead_url.removeprefix('http://')}/postgres:17"
    compose = f"services:\n  db:\n    image: {image}\n"
    shop = await served(repo.commit({"compose.yaml": compose, "requirements.txt": "psycopg\n"}))
    (gap,) = shop.environment.not_checked
    assert gap.startswith("PostgreSQL: ") and gap.endswith(f"Run `docker pull {image}`.")
    assert (shop.environment.services, shop.environment.fault) == ((), "")
