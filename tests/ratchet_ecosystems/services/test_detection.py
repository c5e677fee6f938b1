"""Which services and migrations are read from a repository."""

import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from ratchet.settings.overrides import Package
from ratchet_ecosystems.base.environment import Step
from ratchet_ecosystems.services.detection.migrations import migrations_of
from ratchet_ecosystems.services.detection.needs import needs_of
from ratchet_ecosystems.services.kinds.kind import Account, Need
from ratchet_repo.projects.probe import Project, probe
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.workflows import ci_jobs

CI = ".github/workflows/ci.yml"
COMPOSE = """services:
  db:
    image: postgres:${PG_VERSION:-16}-alpine
    environment: ["POSTGRES_USER=${DB_OWNER:-app}", POSTGRES_DB=shop]
    ports: ["127.0.0.1:5440:5432"]
  cache: {image: "redis:7", command: redis-server --requirepass sesame}
  admin: {image: mongo-express}
"""


def snapshot(files):
    return Snapshot(Path("/absent"), frozenset(), {p: text.encode() for p, text in files.items()})


def needs(files=None, env=None, folder="", language="", **settings):
    project = Project(folder, language, overrides=Package(**settings))
    return needs_of(snapshot(files or {}), project, env or {})


def places(*args, **kwargs):
    return [(need.kind, need.port) for need in needs(*args, **kwargs)]


def workflow(*steps, **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {CI: json.dumps({"jobs": {"test": {**job, "steps": steps}}})}


def manifest(*dependencies, **more):
    return json.dumps({"dependencies": dict.fromkeys(dependencies, "*"), **more})


def test_cis_service_gives_the_image_account_database_port_and_host():
    env = {"POSTGRES_USER": "shop", "POSTGRES_PASSWORD": "pw", "POSTGRES_DB": "shop_test"}
    services = {"db": {"image": "postgis/postgis:16", "env": env, "ports": ["5433:5432"]}}
    account, image = Account("shop", "pw"), "postgis/postgis:16"
    assert needs(workflow("npm test", services=services)) == [
        Need("postgres", 5433, (account,), ("shop_test",), ("db",), image)
    ]
    assert needs(workflow("npm run deploy", services=services)) == []


def test_a_port_that_ci_chooses_is_the_services_own():
    url = "redis://localhost:${{ job.services.redis.ports['6379'] }}"
    (job,) = ci_jobs(snapshot(workflow("npm test", env={"URL": url})))
    assert job.steps[0].env == {"URL": "redis://localhost:6379"}


def test_gitlabs_services_are_read():
    pipeline = (
        "test:\n  services: [mysql:8]\n  variables: {MYSQL_ROOT_PASSWORD: pw}\n  script: [pytest]\n"
    )
    (need,) = needs({".gitlab-ci.yml": pipeline})
    assert (need.port, need.hosts, need.accounts) == (3306, ("mysql",), (Account("root", "pw"),))


def test_an_action_or_a_step_may_start_a_service():
    mongo = {"mongodb-port": "27018", "mongodb-replica-set": "rs"}
    steps = [
        {"uses": "actions/checkout@v4"},
        {"uses": "supercharge/mongodb-github-action@1", "with": mongo},
        {"uses": "ikalnytskyi/action-setup-postgres@v7", "with": {"username": "ci"}},
        "sudo systemctl start mysql.service",
    ]
    found = needs(workflow(*steps, "npm test"))
    assert [(n.kind, n.port, n.replica_set, n.accounts) for n in found] == [
        ("mongodb", 27018, "rs", ()),
        ("postgres", 5432, "", (Account("ci"),)),
        ("mysql", 3306, "", ()),
    ]


def test_a_compose_files_service_is_wanted_only_with_a_client():
    files = {"docker-compose.yml": COMPOSE, "package.json": manifest("pg", "mongoose")}
    assert needs(files, {"DB_OWNER": "me"}) == [
        Need("postgres", 5440, (Account("me"),), ("shop",), ("db",), "postgres:16-alpine")
    ]
    (cache,) = needs({"compose.yaml": COMPOSE, "requirements.txt": "django-redis\n"})
    assert cache.accounts == (Account("", "sesame"),)


def test_a_compose_file_for_tests_wins_and_one_for_production_is_not_read():
    def on(port):
        return f"services:\n  db: {{image: postgres, ports: ['{port}:5432']}}\n"

    files = {"package.json": manifest("pg"), "compose.prod.yml": on(1)}
    assert places(files) == []
    assert places(files | {"compose.yml": on(2), "docker/compose.test.yml": on(3)}) == [
        ("postgres", 3)
    ]


def test_a_client_may_be_a_siblings_or_prismas():
    files = {
        "compose.yaml": COMPOSE,
        "api/package.json": manifest("@shop/db"),
        "ui/package.json": manifest("react"),
        "db/package.json": manifest("prisma", name="@shop/db"),
        "db/prisma/schema.prisma": 'datasource db {\n  provider = "postgresql"\n}\n',
    }
    assert (places(files, folder="api"), places(files, folder="ui")) == ([("postgres", 5440)], [])


@pytest.mark.parametrize(
    ("url", "found"),
    [
        ("postgresql+asyncpg://localhost/app", [("postgres", 5432)]),
        ("postgres:///app", [("postgres", 5432)]),
        ("mysql2://root@db:3307/app", [("mysql", 3307)]),
        ("redis://[::1]:6380/2", [("redis", 6380)]),
        ("mongodb://127.0.0.1:27017/app", [("mongodb", 27017)]),
        ("postgres://db.example.com/app", []),
        ("postgres://localhost:PORT/app", []),
        ("postgres://[", []),
        ("postgres:16", []),
        ("sqlite:///app.db", []),
        ("http://localhost:5432", []),
    ],
)
def test_a_url_on_loopback_or_at_a_containers_name_is_a_need(url, found):
    assert places(env={"URL": url}) == found


def test_a_family_of_variables_adds_to_the_one_database():
    family = {"DB_HOST": "pg", "DB_PORT": "5544", "DB_USERNAME": "me", "DB_NAME": "app"}
    assert needs(env=family) == []
    assert needs(env=family, services=["postgres"]) == [
        Need("postgres", 5544, (Account("me"),), ("app",), ("pg",), "postgres:17")
    ]


def test_djangos_settings_are_read_with_their_variables_and_defaults():
    settings = """DATABASES = {"default": {
    "ENGINE": "django.db.backends.mysql",
    "NAME": os.environ.get("SQL_NAME", "site"),
    "USER": env("SQL_USER", default="nobody"),
    "PORT": int(os.getenv("SQL_PORT") or 3310),
}}"""
    files = {"site/settings/base.py": settings, "site/settings/production.py": "DATABASES = {}"}
    (need,) = needs(files, {"SQL_USER": "me"})
    assert need == Need("mysql", 3310, (Account("me"),), ("site",), image="mysql:8.4")
    sqlite = 'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}'
    assert needs(files | {"site/settings/test.py": sqlite}) == []
    named = {"DJANGO_SETTINGS_MODULE": "site.settings.base"}
    assert places(files | {"site/settings/test.py": sqlite}, named) == [("mysql", 3310)]


def test_the_setting_replaces_what_is_found_and_keeps_its_details():
    files, env = {"compose.yaml": COMPOSE}, {"URL": "mongodb://localhost"}
    assert places(files, env, services="postgres, mysql") == [("postgres", 5440), ("mysql", 3306)]
    assert places(files, env, services=[]) == []
    (project,) = probe(snapshot({"package.json": "{}"}), {".": Package(services=["redis"])})
    assert project.overrides.services == ("redis",)
    with pytest.raises(ValidationError, match="'postgres', 'redis', 'mysql' or 'mongodb'"):
        Package(services=["oracle"])


@pytest.mark.parametrize(
    "text", ["services: [", "services: [a]", "services:\n  db: &a {image: [x], ports: *a, b: *a}"]
)
def test_a_broken_compose_file_gives_nothing(text):
    assert needs({"compose.yaml": text, "package.json": manifest("pg")}) == []


@pytest.mark.parametrize(
    ("written", "run"),
    [
        ("npx prisma migrate deploy", "npx prisma migrate deploy"),
        ("pnpm exec prisma db push --skip-generate", "npx --no -- prisma db push --skip-generate"),
        ("NODE_ENV=test yarn db:migrate", "NODE_ENV=test npm run db:migrate --"),
        ("npm run migrate:test", "npm run migrate:test"),
        ("uv run --frozen alembic upgrade head", "alembic upgrade head"),
        ("npx knex --env test migrate:latest", "npx knex --env test migrate:latest"),
        ("npx sequelize-cli db:migrate:undo", None),
        ("npm run migration:generate", None),
        ("npm run test:migrations", None),
        ("docker compose exec app alembic upgrade head", None),
        ("npx prisma migrate deploy --schema ${{ secrets.SCHEMA }}", None),
    ],
)
def test_cis_migrations_before_its_tests_are_kept(written, run):
    files = workflow("npm ci", written, "npm test", "npm run db:seed")
    files["package.json"] = manifest(scripts={"db:migrate": "knex migrate:latest"})
    assert migrations_of(snapshot(files), "", {}) == ((Step(run, ""),) if run else ())


def test_a_migration_keeps_its_folder_and_its_own_variables():
    env = {"URL": "theirs", "OWN": "a b"}
    step = {"run": "alembic upgrade head", "working-directory": "api", "env": env}
    assert migrations_of(snapshot(workflow(step, "pytest")), "", {"URL": "ours"}) == (
        Step("env 'OWN=a b' sh -c 'alembic upgrade head'", "api"),
    )
