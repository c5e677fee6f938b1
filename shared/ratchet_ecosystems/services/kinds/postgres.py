"""PostgreSQL. Every user is a superuser, and any password is right."""

import shlex
from collections.abc import Iterator

from ratchet_ecosystems.services.kinds.kind import Kind, Need, in_own_folder, seeded, serving

_OWNER = "postgres"
_INITDB = 'initdb -D "$DATA" -U postgres --auth=trust --no-sync --encoding=UTF8'
# Text sorts as it does in the official image, where this machine allows.
_LOCALES = ("en_US.UTF-8", "C --locale-provider=icu --icu-locale=en-US", "C")
_QUICK = "-c fsync=off -c synchronous_commit=off -c full_page_writes=off -c max_wal_size=128MB"


def _start(need: Need) -> str:
    create = " || ".join(f"{_INITDB} --locale={locale} >log 2>&1" for locale in _LOCALES)
    # With no client, which an installation may lack. It takes one statement a line.
    alone = f'postgres --single -D "$DATA" {_QUICK} -c exit_on_error=on template1 >/dev/null'
    statements = shlex.quote("\n".join(_statements(need)))
    server = f'postgres -D "$DATA" -p {need.port} -h "*" -k /tmp {_QUICK}'
    return "\n".join(
        [
            in_own_folder(need),
            seeded(f"{create} || {{ cat log; exit 1; }}\nprintf '%s\\n' {statements} | {alone}"),
            'chmod 700 "$DATA"',
            serving(server, "ready to accept connections"),
        ]
    )


def _statements(need: Need) -> Iterator[str]:
    users = sorted({account.user for account in need.accounts} - {"", _OWNER})
    yield from (f"CREATE ROLE {_name(user)} SUPERUSER LOGIN" for user in users)
    # A client that names no database asks for its user's.
    databases = {*need.databases, *users} - {_OWNER, "template0", "template1"}
    yield from (f"CREATE DATABASE {_name(database)}" for database in sorted(databases))


def _name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _variables(need: Need) -> dict[str, str]:
    user = next((account.user for account in need.accounts if account.user), _OWNER)
    return {"PGHOST": "127.0.0.1", "PGPORT": str(need.port), "PGUSER": user}


POSTGRES = Kind(
    name="postgres",
    title="PostgreSQL",
    port=5432,
    names=r"postgres(ql)?|postgis|pgvector|timescaledb|pg|pgsql|psql",
    clients=r"pg|pg-promise|postgres|slonik|@(vercel/postgres|prisma/adapter-pg|fastify/postgres)"
    r"|@mikro-orm/postgresql|psycopg.*|asyncpg|aiopg|pg8000|.*/(pq|pgx(/v\d+)?)|tokio-postgres",
    programs=("postgres",),
    package="`sudo apt install postgresql`",
    image="postgres:17",
    start=_start,
    variables=_variables,
)
